// Reading images at places that are data. Images are (N, H, W, C), float32 or float64. Input 1 is
// the int64 image of each of M places, and the inputs after it are vectors of M numbers of the
// images' dtype. A place whose image does not exist, or whose coordinates are NaN, gives 0.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// What lies beyond the pixels 0 to n - 1 of an axis. Past the given range, it is 0.
enum class Border {
  kZeros,         // pixels of 0
  kRepeatOne,     // the edge, in [-1, n]
  kRepeatHalf,    // the edge, in [-0.5, n - 0.5]
  kRepeatBehind,  // the edge, in [0, n)
};

// Bilinear interpolation at the points (y, x), which gives (M, C).
//
// Six more inputs make each point the first of a lattice, whose mean is taken: the numbers of its
// rows and its columns, the step (y, x) to the next row, and that to the next column. The two steps
// must be at right angles.
struct Interpolate final : Primitive {
  Border border = Border::kZeros;
  // The derivative by y or x, in place of the value.
  bool by_y = false;
  bool by_x = false;
  // Input 0 is then (M, C), and is spread over images.
  bool is_adjoint = false;

  std::string describe() const override {
    return fmt::format("interpolate{}{}{}, border {}", is_adjoint ? " adjoint" : "",
                       by_y ? " by y" : "", by_x ? " by x" : "", static_cast<int>(border));
  }
};

// The maxima (M, C) within boxes (top, left, bottom, right), which exclude their ends, and the
// int32 index among all pixels of the first that has each. An empty box gives 0 and -1.
struct BoxMaximum final : Primitive {
  std::string describe() const override { return "box maximum"; }
};

}  // namespace moxie::prim
