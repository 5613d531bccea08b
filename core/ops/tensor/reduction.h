// What the operators that reduce along axes share.
#pragma once

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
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

// As in NumPy, an empty list of axes reduces nothing, and the result may be a scalar.
struct NumpyAlongAxes : AlongAxes {
  std::optional<Dims> axis;

  void declare_axis(Declaration& op) const {
    op.attribute("axis", axis, "The axes to reduce. None means all.");
  }

  Dims reduced_axes(const Shape& data) const final {
    return axis.value_or(Dims::range(data.rank()));
  }
  Shape without_keepdims(const Shape& rest) const final { return rest; }
};

using Reducer = Value (*)(const Value&, const Dims&);

// The int64 index of the first maximum, minimum or NaN along an axis, or in the flattened array.
Value first_extreme(Reduction reduction, const Value& data, std::optional<int64_t> axis);

struct FindExtreme : AlongAxes {
  std::optional<int64_t> axis;

  FindExtreme(const char* name, Reduction reduction) : name_(name), reduction_(reduction) {}

  virtual bool is_numpy() const { return false; }

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("The index of the first {} element or NaN{}.",
                       reduction_ == Reduction::kMaximum ? "greatest" : "least",
                       is_numpy() ? ", as int64" : ", in the data's dtype"));
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axis to search. None means the flattened array.");
    declare_keepdims(op);
  }

  Dims reduced_axes(const Shape& data) const override {
    return axis ? Dims{*axis} : Dims::range(data.rank());
  }

  Values compute(Inputs& in) const override {
    const Value first = first_extreme(reduction_, in[0], axis);
    return {reshape(is_numpy() ? first : cast(first, in[0].dtype()), result_shape(in[0].shape()))};
  }

 private:
  const char* name_;
  Reduction reduction_;
};

}  // namespace moxie
