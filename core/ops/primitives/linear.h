// Matrix products and convolutions. Operands must share a floating-point dtype.
#pragma once

#include "ops/value.h"

namespace moxie {

using prim::Window;

// (..., M, K) times (..., K, N). Leading axes broadcast.
Value matmul(const Value& a, const Value& b);

// Data (N, C, ...) and weights (K, C / groups, kernel...) give (N, K, ...). The window's padding is
// on both sides.
Value convolve(const Value& data, const Value& weights, const Window& window, int64_t groups);

// The adjoint of `convolve` for data of the given shape.
Value convolve_transposed(const Value& x, const Value& weights, const Window& window,
                          int64_t groups, const Shape& shape);

// How many whole windows fit along spatial axis `axis`. Throws if none does.
int64_t window_positions(const Window& window, int axis, int64_t extent);

}  // namespace moxie
