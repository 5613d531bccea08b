// NumPy's means, spreads, quantiles and differences.
#include "ops/numpy/common.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/reduction.h"

namespace moxie {
namespace {

double count_along(const Value& x, const Dims& axes) {
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(x.extent(axis));
  return count;
}

struct Mean : NumpyAlongAxes {
  DType dtype = DType::kUnknown;
  std::optional<double> initial;

  void declare(Declaration& op) override {
    op.name("_npi_mean");
    op.doc("The mean of the elements along some axes, as in NumPy.");
    op.input("a", "Any array.");
    declare_axis(op);
    op.attribute("dtype", dtype, "The type of the result; by default the data's, or float32.")
        .choices({"None", "bool", "float16", "float32", "float64", "int32", "int64", "int8"});
    declare_keepdims(op);
    op.attribute("initial", initial, "Must be None.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(!initial, "attribute 'initial': expected None, found {}", *initial);
  }

  DType result_type(DType data) const { return dtype == DType::kUnknown ? real_type(data) : dtype; }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, result_type(types.input(0)));
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const Value x = dtype == DType::kFloat64 ? cast(in[0], dtype) : widened(in[0]);
    const Value y = cast(mean(x, reduced_axes(data)), result_type(in[0].dtype()));
    return {reshape(y, result_shape(data))};
  }
};

struct Spread : NumpyAlongAxes {
  DType dtype = DType::kUnknown;
  int ddof = 0;

  explicit Spread(bool takes_root) : takes_root_(takes_root) {}

  void declare(Declaration& op) override {
    const std::string name = takes_root_ ? "std" : "var";
    op.name("_npi_" + name);
    op.doc(fmt::format("The {} of the elements along some axes.",
                       takes_root_ ? "standard deviation" : "variance"));
    op.input("a", "Any array.");
    op.outputs({name});
    declare_axis(op);
    op.attribute("dtype", dtype, "The type of the result; by default, the data's.")
        .choices({"None", "float16", "float32", "float64", "int32", "int64", "int8"});
    op.attribute("ddof", ddof, "The divisor is the count of elements minus this.");
    declare_keepdims(op);
  }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, dtype == DType::kUnknown ? types.input(0) : dtype);
  }

  Values compute(Inputs& in) const override {
    const Value x = dtype == DType::kFloat64 ? cast(in[0], dtype) : widened(in[0]);
    const Dims axes = reduced_axes(x.shape());
    const Value centre = mean(x, axes);
    const Value variance = fused_sums(axes, [&] { return Values{square(x - centre)}; })[0] /
                           std::max(count_along(x, axes) - ddof, 0.0);
    const Value y = takes_root_ ? sqrt(variance) : variance;
    return {reshape(cast(y, dtype == DType::kUnknown ? in[0].dtype() : dtype),
                    result_shape(x.shape()))};
  }

 private:
  bool takes_root_;
};

struct Average : ShapedByBody {
  std::optional<Dims> axis;
  bool returned = false;
  bool weighted = true;

  void declare(Declaration& op) override {
    op.name("_npi_average");
    op.doc("The weighted mean along some axes, and the sum of the weights.");
    op.input("a", "Any array.");
    op.input("weights", "An array of the same shape, or a vector along the one axis.");
    op.outputs({"output0", "output1"});
    op.attribute("axis", axis, "The axes to reduce. None means all.");
    op.attribute("returned", returned, "Show the second output.");
    op.attribute("weighted", weighted, "Whether there are weights.");
  }

  void configure(Signature& signature) override {
    if (!weighted) signature.drop_input("weights");
    signature.hidden_outputs = returned ? 0 : 1;
  }

  Values compute(Inputs& in) const override {
    const Value x = widened(in[0]);
    const DType dtype = in[0].dtype();
    const Dims axes = axis.value_or(Dims::range(x.rank()));
    const Shape shape = without_axes(x.shape(), axes);
    if (!weighted) {
      return {reshape(cast(mean(x, axes), dtype), shape), full({{}, dtype}, count_along(x, axes))};
    }
    const bool is_shared = in[1].shape() != x.shape();
    MOXIE_REQUIRE(!is_shared || (axes.size() == 1 && in[1].shape() == Shape{x.extent(axes[0])}),
                  "expected weights of shape {}, or a vector along one axis, found shape {}",
                  x.shape(), in[1].shape());
    const Value weights = widened(is_shared ? along_axis(in[1], axes[0], x.rank()) : in[1]);
    const Value total = sum(weights, axes);
    return {reshape(cast(sum(x * weights, axes) / total, dtype), shape),
            reshape(cast(total, dtype), is_shared ? Shape{} : shape)};
  }
};

struct Percentile : NumpyAlongAxes {
  std::string interpolation = "linear";
  std::optional<double> q_scalar;

  void declare(Declaration& op) override {
    op.name("_npi_percentile");
    op.doc("The numbers below which given percentages of the elements along some axes lie.");
    op.input("a", "Any array.");
    op.input("q", "Percentages, whose axes come first in the result. Left out if q_scalar is set.");
    declare_axis(op);
    op.attribute("interpolation", interpolation, "What lies between two neighbouring elements.")
        .choices({"higher", "linear", "lower", "midpoint", "nearest"});
    declare_keepdims(op);
    op.attribute("q_scalar", q_scalar, "One percentage.").range(0, 100);
  }

  void configure(Signature& signature) override {
    if (q_scalar) signature.drop_input("q");
  }

  static DType result_type(DType data) { return data == DType::kFloat64 ? data : DType::kFloat32; }

  void infer_shapes(ShapeFacts& shapes) const override { infer_with_stand_ins(*this, shapes); }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) != DType::kUnknown) types.set_output(0, result_type(types.input(0)));
  }

  // Among `count` sorted elements, and perhaps between two.
  Value places_of(const Value& percentages, int64_t count) const {
    const Value exact = flattened(percentages) * static_cast<double>(count - 1) / 100;
    return interpolation == "lower"      ? floor(exact)
           : interpolation == "higher"   ? ceil(exact)
           : interpolation == "nearest"  ? round(exact)
           : interpolation == "midpoint" ? (floor(exact) + ceil(exact)) * 0.5
                                         : exact;
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const Shape each = result_shape(data);
    const Dims axes = reduced_axes(data);
    const Dims order = joined(axes, other_axes(axes, data.rank()));
    const Value grouped = transpose(cast(in[0], result_type(in[0].dtype())), order);
    const int64_t count = grouped.shape().slice(0, axes.size()).product();
    MOXIE_REQUIRE(count > 0, "expected elements along axes {}, found shape {}", axes, data);
    const Value columns = reshape(grouped, {count, each.count()});
    const Value sorted = gather(columns, sorting_indices(columns, 0, Order::kAscending), 0);

    const Value q = q_scalar ? full({{}, DType::kFloat64}, *q_scalar)
                             : checked(cast(stop_gradient(in[1]), DType::kFloat64), 0, 100,
                                       "_npi_percentile: expected percentages from 0 to 100",
                                       ErrorKind::kValue);
    const Value places = places_of(q, count);
    const Value share = cast(along_axis(places - floor(places), 0, 2), sorted.dtype());
    const Value low = take(sorted, floor(places), 0);
    const Value high = take(sorted, ceil(places), 0);
    const Value greatest = slice_axis(sorted, 0, count - 1, 1);  // NaN, if there is one
    const Value y = fuse_one([&] {
      const Value between = select(equal(low, high), low, low + (high - low) * share);
      return select(equal(greatest, greatest), between, greatest);
    });
    return {reshape(y, joined(q.shape(), each))};
  }
};

struct NumpyFindExtreme : FindExtreme {
  using FindExtreme::FindExtreme;

  bool is_numpy() const override { return true; }
  Shape without_keepdims(const Shape& rest) const override { return rest; }
  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }
};

Value differences(const Value& x, int64_t axis) {
  const int64_t count = x.extent(axis) - 1;
  if (count <= 0) return slice_axis(x, axis, 0, 0);
  const Value later = slice_axis(x, axis, 1, count);
  const Value earlier = slice_axis(x, axis, 0, count);
  return x.dtype() == DType::kBool ? not_equal(later, earlier) : later - earlier;
}

struct Difference : ShapedByBody {
  static constexpr int kMaxOrder = 1000;

  int n = 1;
  int axis = -1;

  void declare(Declaration& op) override {
    op.name("_npi_diff");
    op.doc("Each element minus the one before it along an axis.");
    op.input("a", "Any array.");
    op.attribute("n", n, "How many times to do that.").range(0, kMaxOrder);
    op.attribute("axis", axis, "The axis.");
  }

  Values compute(Inputs& in) const override {
    Value y = in[0];
    for (int i = 0; y.extent(axis) > 0 && i < n; ++i) y = differences(y, axis);
    return {y};
  }
};

struct FlatDifference : ShapedByBody {
  bool has_front_array = false;
  bool has_back_array = false;
  std::optional<double> front;
  std::optional<double> back;

  void declare(Declaration& op) override {
    op.name("_npi_ediff1d");
    op.doc("The differences of neighbours in the flattened array, between other numbers.");
    op.input("input1", "Any array.");
    op.input("input2", "The first of the arrays that go before and after them.");
    op.input("input3", "The second.");
    op.attribute("to_begin_arr_given", has_front_array, "Whether an array goes before them.");
    op.attribute("to_end_arr_given", has_back_array, "Whether an array goes after them.");
    op.attribute("to_begin_scalar", front, "A number that goes before them.");
    op.attribute("to_end_scalar", back, "A number that goes after them.");
  }

  void configure(Signature& signature) override {
    signature.inputs.resize(1 + has_front_array + has_back_array);
  }

  Values compute(Inputs& in) const override {
    const auto end = [&](bool is_array, const Value& array, const std::optional<double>& number) {
      if (is_array) return flattened(array);
      return full({{number ? 1 : 0}, in[0].dtype()}, number.value_or(0));
    };
    return {concatenate({end(has_front_array, in[has_front_array], front),
                         differences(flattened(in[0]), 0), end(has_back_array, in.back(), back)},
                        0)};
  }
};

const Register<Mean> mean_operator;
const Register<Spread> spreads{Spread(true), Spread(false)};
const Register<Average> average;
const Register<Percentile> percentile;
const Register<NumpyFindExtreme> find_extreme{{"_npi_argmax", Reduction::kMaximum},
                                              {"_npi_argmin", Reduction::kMinimum}};
const Register<Difference> difference;
const Register<FlatDifference> flat_difference;

}  // namespace
}  // namespace moxie
