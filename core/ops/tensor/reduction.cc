// Sums, extremes and their positions along axes.
#include "ops/tensor/reduction.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

Dims listed_or_all(const std::optional<Dims>& axes, const Shape& data) {
  return axes && !axes->empty() ? *axes : Dims::range(data.rank());
}

template <Reduction kReduction>
Value reduce_by(const Value& x, const Dims& axes) {
  return reduce(kReduction, x, axes);
}

template <Reduction kReduction>
Value extreme(const Value& x, const Dims& axes) {
  MOXIE_REQUIRE(x.shape().count() > 0, "expected at least one element, found shape {}", x.shape());
  return reduce(kReduction, x, axes);
}

template <Reduction kReduction>
Value reduce_without_nan(const Value& x, const Dims& axes) {
  const Value numbers = fuse_one([&] { return select(equal(x, x), x, identity_of(kReduction)); });
  return reduce(kReduction, numbers, axes);
}

Value sum_of_squares(const Value& x, const Dims& axes) { return sum(square(x), axes); }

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
    {{"sum", "sum_axis", "_sparse_sum"}, "sum", sum},
    {{"mean", "_sparse_mean"}, "mean", mean},
    {{"_square_sum"}, "sum of the squares", sum_of_squares},
    {{"prod"}, "product", reduce_by<Reduction::kProduct>},
    {{"max", "max_axis"}, "greatest", extreme<Reduction::kMaximum>},
    {{"min", "min_axis"}, "least", extreme<Reduction::kMinimum>},
    {{"nansum"}, "sum, without any NaN,", reduce_without_nan<Reduction::kSum>},
    {{"nanprod"}, "product, without any NaN,", reduce_without_nan<Reduction::kProduct>},
};

// The largest absolute value along the axes, or 1 where that cannot serve as a divisor.
Value magnitude(const Value& x, const Dims& axes) {
  const Value largest = reduce(Reduction::kMaximum, abs(stop_gradient(x)), axes);
  return fuse_one([&] { return select(equal(largest / largest, 1), largest, 1); });
}

struct Norm : AlongAxes {
  int ord = 2;
  std::optional<Dims> axis;
  DType out_dtype = DType::kUnknown;

  void declare(Declaration& op) override {
    op.name("norm", {"_sparse_norm"});
    op.doc("The length of the elements along some axes, taken as one vector.");
    op.input("data", "Any array.");
    op.attribute("ord", ord, "1: the sum of absolute values. 2: the Euclidean length.").range(1, 2);
    op.attribute("axis", axis, "The axes to reduce. None or () means all.");
    op.attribute("out_dtype", out_dtype, "The type of the result; by default, the data's.")
        .choices({"None", "float16", "float32", "float64", "int32", "int64", "int8"});
    declare_keepdims(op);
  }

  Dims reduced_axes(const Shape& data) const override { return listed_or_all(axis, data); }

  void infer_types(TypeFacts& types) const override {
    if (out_dtype == DType::kUnknown) return types.unify();
    types.set_output(0, out_dtype);
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const Dims axes = reduced_axes(data);
    // The square of any narrower number fits in float64.
    const bool rescales = ord == 2 && in[0].dtype() == DType::kFloat64;
    const Term unit = rescales ? Term(magnitude(in[0], axes)) : Term(1);
    const Value total = fused_sums(axes, [&] {
      const Value x = cast(in[0], DType::kFloat64);
      return Values{ord == 1 ? abs(x) : square(rescales ? x / unit : x)};
    })[0];
    const Value length = fuse_one([&] {
      // Keeping 0 away from the root gives a zero vector the gradient 0 rather than NaN.
      const Value wide = ord == 1 ? total : select(total, sqrt(select(total, total, 1)), 0);
      return cast(wide * unit, out_dtype == DType::kUnknown ? in[0].dtype() : out_dtype);
    });
    return {reshape(length, result_shape(data))};
  }
};

struct Moments : AlongAxes {
  std::optional<Dims> axes;

  void declare(Declaration& op) override {
    op.name("moments");
    op.doc("The mean and the variance of the elements along some axes.");
    op.input("data", "Any array.");
    op.outputs({"output0", "output1"});
    op.attribute("axes", axes, "The axes to reduce. None or () means all.");
    declare_keepdims(op);
  }

  Dims reduced_axes(const Shape& data) const override { return listed_or_all(axes, data); }

  Values compute(Inputs& in) const override {
    const Value x = cast(in[0], compute_type(in[0].dtype()));
    const Dims along = reduced_axes(x.shape());
    const Value centre = mean(x, along);
    Values results{centre, mean(fuse_one([&] { return square(x - centre); }), along)};
    for (Value& y : results) y = reshape(cast(y, in[0].dtype()), result_shape(x.shape()));
    return results;
  }
};

const Register<Norm> norm;
const Register<Moments> moments;

const Register<FindExtreme> find_extreme{{"argmax", Reduction::kMaximum},
                                         {"argmin", Reduction::kMinimum}};

struct ArgmaxChannel : FindExtreme {
  ArgmaxChannel() : FindExtreme("argmax_channel", Reduction::kMaximum) { axis = 1; }

  void declare(Declaration& op) override {
    op.name("argmax_channel");
    op.doc("The same as argmax along axis 1.");
    op.input("data", "A batch of scores.");
  }
};

const Register<ArgmaxChannel> argmax_channel;

}  // namespace

Value first_extreme(Reduction reduction, const Value& data, std::optional<int64_t> axis) {
  const Value x = stop_gradient(axis ? data : reshape(data, {data.shape().count()}));
  const int at = normalize_axis(axis.value_or(0), x.rank());
  const int64_t count = x.extent(at);
  MOXIE_REQUIRE(count > 0, "expected at least one element to search, found shape {}", data.shape());
  const Value best = reduce(reduction, x, {at});
  const Value is_found =
      fuse_one([&] { return cast(equal(x, best) + not_equal(x, x), DType::kInt64); });
  const Value positions = along_axis(iota(count, DType::kInt64), at, x.rank());
  const Value candidates = select(is_found, positions, static_cast<double>(count));
  return reduce(Reduction::kMinimum, candidates, {at});
}

}  // namespace moxie
