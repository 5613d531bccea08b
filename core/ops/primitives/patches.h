// Sliding windows that are neither convolutions nor poolings, on floating-point data.
#pragma once

#include "ops/value.h"

namespace moxie {

// What `unfold` gives for data of this shape, (N, C, ...): (N, C * taps, positions...).
Shape unfolded_shape(const Shape& data, const prim::Window& window);
// What is under each tap of the window at each position. The padding is 0, and on both sides.
Value unfold(const Value& data, const prim::Window& window);
// Its adjoint, for data of the given shape: the windows are added up where they overlap.
Value fold(const Value& unfolded, const prim::Window& window, const Shape& shape);

// Compares each pixel of `a`, (N, C, H, W), with each pixel of `b` that is under the window at that
// position, which gives (N, taps, H, W). A comparison is the sum over the channels of the products,
// or else of the absolute differences.
Value correlate(const Value& a, const Value& b, const prim::Window& window, bool multiplies);

}  // namespace moxie
