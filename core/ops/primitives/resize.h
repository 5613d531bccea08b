#pragma once

#include "backend/resize.h"
#include "ops/value.h"

namespace moxie {

// Images (N, C, H, W) at a new size (height, width). Integers are rounded, and saturate.
Value resize(const Value& images, const Dims& size, Interpolation vertical,
             Interpolation horizontal);

}  // namespace moxie
