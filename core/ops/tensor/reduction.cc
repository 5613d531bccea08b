// Sums, extremes and their positions along axes.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct AlongAxes : Operation {
  bool keepdims = false;

  void declare_keepdims(Declaration& op) const {
    op.attribute("keepdims", keepdims, "Keep the reduced axes, with extent 1.");
  }

  virtual Dims reduced_axes(const Shape& data) const = 0;

  Shape result_shape(Shape data) const {
    const Dims axes = reduced_axes(data);
    const Shape rest = without_axes(data, axes);
    if (!keepdims) return or_vector(rest);
    for (const int64_t axis : axes) data[normalize_axis(axis, data.rank())] = 1;
    return data;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (shapes.input(0).has_rank()) shapes.set_output(0, result_shape(shapes.input(0)));
  }
};

using Reducer = Value (*)(const Value&, const Dims&);

template <Reduction kReduction>
Value reduce_by(const Value& x, const Dims& axes) {
  return reduce(kReduction, x, axes);
}

struct Reduce : AlongAxes {
  std::optional<Dims> axis;
  bool exclude = false;

  Reduce(Names names, const char* result, Reducer reducer)
      : names_(names), result_(result), reducer_(reducer) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(fmt::format("The {} of the elements along some axes.", result_));
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axes to reduce. None or () means all.");
    declare_keepdims(op);
    op.attribute("exclude", exclude, "Reduce the axes that are not listed instead.");
  }

  Dims reduced_axes(const Shape& data) const override {
    if (!axis || axis->empty()) return Dims::range(data.rank());
    return exclude ? other_axes(*axis, data.rank()) : *axis;
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    return {reshape(reducer_(in[0], reduced_axes(data)), result_shape(data))};
  }

 private:
  Names names_;
  const char* result_;
  Reducer reducer_;
};

const Register<Reduce> reductions{
    {{"sum", "sum_axis"}, "sum", sum},
    {{"mean"}, "mean", mean},
    {{"prod"}, "product", reduce_by<Reduction::kProduct>},
    {{"max", "max_axis"}, "greatest", reduce_by<Reduction::kMaximum>},
    {{"min", "min_axis"}, "least", reduce_by<Reduction::kMinimum>},
};

struct FindExtreme : AlongAxes {
  std::optional<int64_t> axis;

  FindExtreme(const char* name, Reduction reduction) : name_(name), reduction_(reduction) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("The index of the first {} element or NaN, in the data's dtype.",
                       reduction_ == Reduction::kMaximum ? "greatest" : "least"));
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axis to search. None means the flattened array.");
    declare_keepdims(op);
  }

  Dims reduced_axes(const Shape& data) const override {
    return axis ? Dims{*axis} : Dims::range(data.rank());
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const Value x = stop_gradient(axis ? in[0] : reshape(in[0], {data.count()}));
    const int at = normalize_axis(axis.value_or(0), x.rank());
    const int64_t count = x.extent(at);
    MOXIE_REQUIRE(count > 0, "expected at least one element to search, found shape {}", data);
    const Value extreme = reduce(reduction_, x, {at});
    const Value is_found =
        fuse_one([&] { return cast(equal(x, extreme) + not_equal(x, x), DType::kInt64); });
    const Value positions = along_axis(iota(count, DType::kInt64), at, x.rank());
    const Value candidates = select(is_found, positions, static_cast<double>(count));
    const Value first = reduce(Reduction::kMinimum, candidates, {at});
    return {reshape(cast(first, x.dtype()), result_shape(data))};
  }

 private:
  const char* name_;
  Reduction reduction_;
};

const Register<FindExtreme> find_extreme{{"argmax", Reduction::kMaximum},
                                         {"argmin", Reduction::kMinimum}};

}  // namespace
}  // namespace moxie
