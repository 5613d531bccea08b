// What the operators that reduce along axes share.
#pragma once

#include "ops/tensor/common.h"

namespace moxie {

struct AlongAxes : Operation {
  bool keepdims = false;

  void declare_keepdims(Declaration& op) const {
    op.attribute("keepdims", keepdims, "Keep the reduced axes, with extent 1.");
  }

  virtual Dims reduced_axes(const Shape& data) const = 0;

  virtual Shape without_keepdims(const Shape& rest) const { return or_vector(rest); }

  Shape result_shape(Shape data) const {
    const Dims axes = reduced_axes(data);
    const Shape rest = without_axes(data, axes);
    if (!keepdims) return without_keepdims(rest);
    for (const int64_t axis : axes) data[normalize_axis(axis, data.rank())] = 1;
    return data;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank()) return;
    for (size_t i = 0; i < shapes.output_count(); ++i) {
      shapes.set_output(i, result_shape(shapes.input(0)));
    }
  }
};

using Reducer = Value (*)(const Value&, const Dims&);

}  // namespace moxie
