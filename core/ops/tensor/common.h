// What several families of operators have in common.
#pragma once

#include <array>

#include "ops/registry.h"

namespace moxie {

// The name of an operator that is a row of a table, and then its aliases.
using Names = std::array<const char*, 4>;

inline void declare_names(Declaration& op, const Names& names) {
  op.name(names[0], {names.begin() + 1, std::ranges::find(names, nullptr)});
}

// An operator whose inputs and outputs all have one shape.
struct SameShapeOperation : Operation {
  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(); }
};

// MXNet's classic operators leave (1,) where they remove the last axis, in NumPy-shape mode too.
inline Shape or_vector(const Shape& shape) { return shape.rank() == 0 ? Shape{1} : shape; }

// `shape` without the axes, which may be negative.
inline Shape without_axes(const Shape& shape, const Dims& axes) {
  Shape rest;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!axes.contains(axis) && !axes.contains(axis - shape.rank())) rest.push_back(shape[axis]);
  }
  MOXIE_REQUIRE(rest.rank() + axes.size() == shape.rank(),
                "expected different axes of shape {}, found {}", shape, axes);
  return rest;
}

// `shape`, with nothing known about one axis.
inline Shape forget_extent(Shape shape, int axis) {
  if (shape.has_rank()) shape[normalize_axis(axis, shape.rank())] = kUnknownExtent;
  return shape;
}

inline void require_rank(const Shape& data, int least, int most = kMaxRank) {
  if (data.rank() >= least && data.rank() <= most) return;
  fail("expected data of rank {}, found shape {}",
       least == most      ? fmt::to_string(least)
       : most == kMaxRank ? fmt::format("{} or more", least)
                          : fmt::format("{} to {}", least, most),
       data);
}

// For the body of an operator whose sparse form gives a result of that storage type.
inline void require_sparse_on_host(std::string_view storage) {
  MOXIE_REQUIRE(storage == "default" || storage == "None" || Tracer::current().device().is_host(),
                ErrorKind::kNotImplemented, "sparse arrays are not implemented on GPUs");
}

inline void require_floating(const Value& data) {
  MOXIE_REQUIRE(is_floating(data.dtype()), "expected floating-point data, found {}", data.dtype());
}

}  // namespace moxie
