// Giving images another height and width.
#pragma once

#include "backend/primitives.h"

namespace moxie {

// Beyond an edge, the edge's pixel repeats. The first five have OpenCV's numbers and results.
enum class Interpolation {
  kNearest = 0,
  kLinear = 1,
  kCubic = 2,
  kArea = 3,
  kLanczos = 4,
  kLinearBetweenCorners,  // the first and the last pixels keep their places
  kMeanOfOverlapped,      // the plain mean of every old pixel that the new one touches
};

namespace prim {

// Images (N, C, H, W) give (N, C, H', W'). They are floating-point, or uint8, which is
// rounded and saturates.
struct Resize final : Primitive {
  Interpolation vertical = Interpolation::kLinear;
  Interpolation horizontal = Interpolation::kLinear;
  // The adjoint of resizing from the output's shape to the input's, which is its gradient.
  bool is_adjoint = false;

  std::string describe() const override {
    return fmt::format("resize{}, by methods {} and {}", is_adjoint ? " adjoint" : "",
                       static_cast<int>(vertical), static_cast<int>(horizontal));
  }
};

}  // namespace prim
}  // namespace moxie
