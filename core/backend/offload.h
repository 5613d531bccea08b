#pragma once

#include "backend/backend.h"

namespace moxie {

// The GPU's own back end, with the CPU's kernels for the primitives that it lacks.
const Backend& offloading_backend(const Device& gpu);

}  // namespace moxie
