// What the operators on images of (height, width, channels) have in common.
#pragma once

#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {

inline constexpr int kRowAxis = -3;
inline constexpr int kColumnAxis = -2;

// Each is also in MXNet's extension of NumPy.
inline void declare_image_names(Declaration& op, const std::string& name) {
  op.name(name, {"_npx_" + name});
}

inline void declare_pixels(Declaration& op) {
  op.input("data", "An image of (height, width, channels), or a batch of them.");
}

inline const Value& images(const Inputs& in) {
  require_rank(in[0].shape(), 3, 4);
  return in[0];
}

// For an operator that changes only height and width, which may be unknown.
inline void infer_new_size(ShapeFacts& shapes, int64_t height, int64_t width) {
  Shape shape = shapes.input(0);
  if (!shape.has_rank()) return;
  require_rank(shape, 3, 4);
  shape[shape.rank() + kRowAxis] = height;
  shape[shape.rank() + kColumnAxis] = width;
  shapes.set_output(0, shape);
}

inline Value flipped(const Value& x, int axis) {
  return slice_axis(x, axis, x.extent(axis) - 1, x.extent(axis), -1);
}

}  // namespace moxie
