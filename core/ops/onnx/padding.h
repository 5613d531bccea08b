#pragma once

#include "ops/value.h"

namespace moxie::onnx_ops {

// With so many elements of `value` before and after each axis. A negative count cuts some off.
Value padded(const Value& x, const Dims& before, const Dims& after, double value = 0);

}  // namespace moxie::onnx_ops
