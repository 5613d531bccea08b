// Reductions by NumPy's rules.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/reduction.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// 1 where `x` is nowhere 0 along the axes.
Value all(const Value& x, const Dims& axes) {
  const Value truths = fuse_one([&] { return cast(not_equal(x, 0), DType::kBool); });
  return reduce(Reduction::kMinimum, truths, axes);
}

Value any(const Value& x, const Dims& axes) { return equal(all(equal(x, 0), axes), 0); }

DType total_type(DType data, DType requested) {
  if (requested != DType::kUnknown) return requested;
  return data == DType::kBool ? DType::kInt64 : data;
}

struct NumpyReduce : NumpyAlongAxes {
  DType dtype = DType::kUnknown;
  std::optional<double> initial;

  NumpyReduce(Names names, const char* result, Reduction reduction, Function of_two)
      : names_(names), result_(result), reduction_(reduction), of_two_(of_two) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(fmt::format("The {} of the elements along some axes, as in NumPy.", result_));
    op.input("a", "Any array.");
    declare_axis(op);
    if (accumulates()) {
      op.attribute("dtype", dtype,
                   "The type of the result; by default the data's, or int64 for bool.")
          .choices({"None", "bool", "float16", "float32", "float64", "int32", "int64", "int8"});
    }
    declare_keepdims(op);
    op.attribute("initial", initial, "One more number that takes part.");
  }

  bool accumulates() const {
    return reduction_ == Reduction::kSum || reduction_ == Reduction::kProduct;
  }

  DType result_type(DType data) const { return accumulates() ? total_type(data, dtype) : data; }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, result_type(types.input(0)));
  }

  Values compute(Inputs& in) const override {
    Value x = in[0];
    const Dims axes = reduced_axes(x.shape());
    const auto is_empty = [&](int64_t listed) { return x.extent(listed) == 0; };
    MOXIE_REQUIRE(accumulates() || initial || std::ranges::none_of(axes, is_empty),
                  "expected elements along axes {}, found shape {}", axes, x.shape());
    const DType result = result_type(x.dtype());
    if (result != x.dtype()) x = cast(x, compute_type(x.dtype(), result));
    Value y = reduce(reduction_, x, axes);
    if (initial) y = map(of_two_, {y, *initial});
    return {reshape(cast(y, result), result_shape(x.shape()))};
  }

 private:
  Names names_;
  const char* result_;
  Reduction reduction_;
  Function of_two_;
};

const Register<NumpyReduce> numpy_reductions{
    {{"_np_sum"}, "sum", Reduction::kSum, Function::kAdd},
    {{"_np_prod", "_np_product"}, "product", Reduction::kProduct, Function::kMultiply},
    {{"_np_max", "_np_amax"}, "greatest", Reduction::kMaximum, Function::kMaximum},
    {{"_np_min", "_np_amin"}, "least", Reduction::kMinimum, Function::kMinimum},
};

struct NumpyTruth : NumpyAlongAxes {
  NumpyTruth(Names names, const char* doc, Reducer reducer)
      : names_(names), doc_(doc), reducer_(reducer) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(doc_);
    op.input("data", "Any array.");
    declare_axis(op);
    declare_keepdims(op);
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kBool); }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    return {reshape(reducer_(in[0], reduced_axes(data)), result_shape(data))};
  }

 private:
  Names names_;
  const char* doc_;
  Reducer reducer_;
};

const Register<NumpyTruth> numpy_truths{
    {{"_np_all"}, "Whether no element along some axes is 0.", all},
    {{"_np_any", "_np_sometrue"}, "Whether any element along some axes is not 0.", any},
};

struct CumulativeSum : ShapedByBody {
  std::optional<int64_t> axis;
  DType dtype = DType::kUnknown;

  void declare(Declaration& op) override {
    op.name("_np_cumsum", {"cumsum"});
    op.doc("Each element plus all before it along an axis.");
    op.input("a", "Any array.");
    op.attribute("axis", axis, "The axis. None means the flattened array.");
    op.attribute("dtype", dtype,
                 "The type of the terms and the result; by default the data's, or int64 for bool.")
        .choices({"None", "float16", "float32", "float64", "int32", "int64", "int8"});
  }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, total_type(types.input(0), dtype));
  }

  Values compute(Inputs& in) const override {
    const Value x = cast(in[0], total_type(in[0].dtype(), dtype));
    return {cumulative_sum(axis ? x : reshape(x, {x.shape().count()}), axis.value_or(0))};
  }
};

const Register<CumulativeSum> cumsum;

}  // namespace
}  // namespace moxie
