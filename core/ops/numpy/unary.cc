// NumPy's functions of one array, element by element.
#include <cfloat>
#include <cmath>

#include "ops/numpy/common.h"

namespace moxie {
namespace {

struct RenamedUnary : Borrowing {
  RenamedUnary(const char* classic) : RenamedUnary({}, classic) {}
  RenamedUnary(Names names, const char* classic, const char* input = "x")
      : names_(names), classic_(classic), input_(input) {}

  void declare(Declaration& op) override {
    names_[0] ? declare_names(op, names_) : op.name(fmt::format("_npi_{}", classic_));
    op.doc(fmt::format("The same as {}.", classic_));
    op.input(input_, "Any array.");
  }

  void configure(Signature& /*signature*/) override { borrow(classic_); }

 private:
  Names names_;
  const char* classic_;
  const char* input_;
};

// clang-format off
const Register<RenamedUnary> renamed{
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "cbrt", "ceil", "cos", "cosh",
    "degrees", "exp", "expm1", "fix", "floor", "log", "log10", "log1p", "log2", "negative",
    "radians", "reciprocal", "rint", "sign", "sin", "sinh", "sqrt", "square", "tan", "tanh",
    "trunc",
    {{"_npi_absolute", "_npi_abs"}, "abs"},
    {{"_npx_relu"}, "relu", "data"},
    {{"_npx_sigmoid"}, "sigmoid", "data"},
};
// clang-format on

struct Predicate : SameShapeOperation {
  using Test = Value (*)(const Value&);

  Predicate(const char* name, const char* what, Test test)
      : name_(name), what_(what), test_(test) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("Whether each element is {}.", what_));
    op.input("x", "Any array.");
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kBool); }

  Values compute(Inputs& in) const override {
    return {fuse_one([&] { return cast(test_(widened(in[0])), DType::kBool); })};
  }

 private:
  const char* name_;
  const char* what_;
  Test test_;
};

const Register<Predicate> predicates{
    {"_npi_logical_not", "0", [](const Value& x) { return equal(x, 0); }},
    {"_npi_isnan", "NaN", [](const Value& x) { return not_equal(x, x); }},
    {"_npi_isinf", "infinite", [](const Value& x) { return equal(abs(x), HUGE_VAL); }},
    {"_npi_isposinf", "positive infinity", [](const Value& x) { return equal(x, HUGE_VAL); }},
    {"_npi_isneginf", "negative infinity", [](const Value& x) { return equal(x, -HUGE_VAL); }},
    {"_npi_isfinite", "finite", [](const Value& x) { return less(abs(x), HUGE_VAL); }},
};

struct BitwiseNot : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_npi_bitwise_not");
    op.doc("Flips every bit.");
    op.input("x", "Integers or booleans.");
  }

  void infer_types(TypeFacts& types) const override {
    types.unify();
    MOXIE_REQUIRE(!is_floating(types.input(0)), "expected integers, found {}", types.input(0));
  }

  Values compute(Inputs& in) const override {
    const DType dtype = in[0].dtype();
    return {(dtype == DType::kBool ? 1 : dtype == DType::kUInt8 ? UINT8_MAX : -1) - in[0]};
  }
};

struct Around : SameShapeOperation {
  int decimals = 0;

  void declare(Declaration& op) override {
    op.name("_npi_around");
    op.doc("Rounds to a number of decimal places. Halves go to the even neighbour.");
    op.input("x", "Any array.");
    op.attribute("decimals", decimals, "A negative count rounds to tens, hundreds and so on.")
        .range(-DBL_MAX_10_EXP, DBL_MAX_10_EXP);
  }

  Values compute(Inputs& in) const override {
    if (!is_floating(in[0].dtype()) && decimals >= 0) return {in[0]};
    const double scale = std::pow(10.0, std::abs(decimals));
    return {fuse_one([&] {
      const Value x = decimals >= 0 ? widened(in[0]) * scale : widened(in[0]) / scale;
      const Value whole = select(equal(abs(x - trunc(x)), 0.5), round(x * 0.5) * 2, round(x));
      return cast(decimals >= 0 ? whole / scale : whole * scale, in[0].dtype());
    })};
  }
};

double largest_finite(DType dtype) {
  return dtype == DType::kFloat16    ? 65504
         : dtype == DType::kBFloat16 ? 0x1.FEp127
         : dtype == DType::kFloat32  ? FLT_MAX
                                     : DBL_MAX;
}

struct NanToNumber : SameShapeOperation {
  bool copy = true;
  double nan = 0;
  std::optional<double> posinf;
  std::optional<double> neginf;

  void declare(Declaration& op) override {
    op.name("_npi_nan_to_num");
    op.doc("Replaces NaN and the infinities.");
    op.input("data", "Any array.");
    op.attribute("copy", copy, "Has no effect: give the data as the output to change it.");
    op.attribute("nan", nan, "What NaN becomes.");
    op.attribute("posinf", posinf, "What infinity becomes; by default, the largest number.");
    op.attribute("neginf", neginf, "Likewise for negative infinity.");
  }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    if (!is_floating(x.dtype())) return {x};
    const double largest = largest_finite(x.dtype());
    return {fuse_one([&] {
      const Value finite = select(equal(x, HUGE_VAL), posinf.value_or(largest),
                                  select(equal(x, -HUGE_VAL), neginf.value_or(-largest), x));
      return select(not_equal(x, x), nan, finite);
    })};
  }
};

const Register<BitwiseNot> bitwise_not;
const Register<Around> around;
const Register<NanToNumber> nan_to_number;

}  // namespace
}  // namespace moxie
