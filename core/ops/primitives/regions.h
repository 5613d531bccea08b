// Reading images (N, H, W, C) at places that are data.
//
// The Values that describe the places broadcast together, and the result has their shape and then
// the channels. Coordinates count pixels, and have the images' dtype, which is float32 or float64.
// The index of the image may have any dtype. Where there is no such image, the result is 0.
#pragma once

#include "backend/regions.h"
#include "ops/value.h"

namespace moxie {

using prim::Border;

struct Point {
  Value y;
  Value x;
};

// Points in rows and columns, whose two steps are at right angles. No gradient passes to these.
struct Lattice {
  Value rows;
  Value columns;
  Point down;
  Point across;
};

// Bilinear interpolation.
Value interpolate(const Value& images, const Value& image, const Point& at, Border border);
// Its mean over a lattice. Points beyond the border count, as 0.
Value interpolate(const Value& images, const Value& image, const Point& first,
                  const Lattice& lattice, Border border);

struct Maximum {
  Value value;
  Value pixel;  // its index among all N * H * W, as int32
};

// Within the boxes from `begin` to before `end`. A box without pixels gives 0 and -1.
Maximum box_maximum(const Value& images, const Value& image, const Point& begin, const Point& end);

}  // namespace moxie
