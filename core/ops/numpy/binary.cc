// NumPy's functions of two arrays that broadcast together, or of an array and a number.
#include <cmath>
#include <numbers>

#include "backend/integer_function.h"
#include "ops/numpy/common.h"

namespace moxie {
namespace {

using std::numbers::pi;

// Unlike NumPy, MXNet lets any floating-point type win over any integer type.
DType promote(DType a, DType b) {
  if (a == b || b == DType::kBool) return a;
  if (a == DType::kBool) return b;
  if (is_floating(a) != is_floating(b)) return is_floating(a) ? a : b;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  return is_floating(a) ? DType::kFloat32 : DType::kInt32;
}

enum class Kind {
  kArithmetic,
  kQuotient,    // gives floating-point numbers, whatever it takes
  kReal,        // computes with floating-point numbers, and cuts the result to the operands' dtype
  kInteger,     // takes only integers
  kComparison,  // gives booleans
};

struct BinaryFunction {
  const char* name;
  const char* formula;  // in a and b
  Kind kind;
  Value (*apply)(const Value& a, const Value& b);
  const char* first = "lhs";
  const char* second = "rhs";

  DType result_type(DType operands) const {
    MOXIE_REQUIRE(kind != Kind::kInteger || !is_floating(operands), "expected integers, found {}",
                  operands);
    return kind == Kind::kComparison ? DType::kBool
           : kind == Kind::kQuotient ? real_type(operands)
                                     : operands;
  }

  // `operands` gives a and b in the dtype that it is told.
  Value compute(DType common, FunctionRef<Values(DType)> operands) const {
    const bool needs_reals = kind == Kind::kQuotient || kind == Kind::kReal;
    const auto body = [&] {
      const Values x = operands(needs_reals && !is_floating(common) ? DType::kFloat64 : common);
      const Value y = apply(x[0], x[1]);
      return kind == Kind::kInteger ? y : cast(y, result_type(common));
    };
    if (kind == Kind::kInteger) return cast(body(), common);
    // Fused code computes in one type, which for floats and booleans would be float64.
    return kind == Kind::kComparison ? body() : fuse_one(body);
  }
};

template <Function kFunction>
Value plain(const Value& a, const Value& b) {
  return map(kFunction, {a, b});
}

template <Function kFunction>
Value swapped(const Value& a, const Value& b) {
  return map(kFunction, {b, a});
}

// True for -0 too.
Value is_negative(const Value& x) { return maximum(less(x, 0), less(1 / x, 0)); }

// The ratio never exceeds 1, which keeps the gradient finite on both axes.
Value arctangent(const Value& y, const Value& x) {
  const Value is_steep = greater(abs(y), abs(x));
  const Value larger = select(is_steep, y, x);
  const Value smaller = select(is_steep, x, y);
  const Value are_infinite = equal(abs(smaller), HUGE_VAL);
  const Value angle =
      atan(select(are_infinite, sign(x) * sign(y), smaller / select(larger, larger, 1)));
  const Value half_turn = select(is_negative(y), -pi, pi);
  return select(is_steep, half_turn * 0.5 - angle, angle + is_negative(x) * half_turn);
}

Value with_sign(const Value& a, const Value& b) { return select(less(b, 0), -abs(a), abs(a)); }
Value times_power_of_two(const Value& a, const Value& b) { return a * power(2, b); }

template <prim::IntegerFunction::Kind kKind>
Value of_integers(const Value& a, const Value& b) {
  const TensorType type{broadcast_shapes(a.shape(), b.shape()), DType::kInt64};
  prim::IntegerFunction primitive;
  primitive.kind = kKind;
  const auto spread = [&](const Value& x) { return broadcast_to(cast(x, type.dtype), type.shape); };
  return apply(share(primitive), {spread(a), spread(b)}, {type})[0];
}

using Integers = prim::IntegerFunction::Kind;

// clang-format off
constexpr BinaryFunction
    kAdd{"add", "a + b", Kind::kArithmetic, plain<Function::kAdd>},
    kSubtract{"subtract", "a - b", Kind::kArithmetic, plain<Function::kSubtract>},
    kMultiply{"multiply", "a * b", Kind::kArithmetic, plain<Function::kMultiply>},
    kDivide{"true_divide", "a / b", Kind::kQuotient, plain<Function::kDivide>},
    kModulo{"mod", "The remainder of a / b, with the sign of b", Kind::kArithmetic,
            plain<Function::kModulo>},
    kPower{"power", "a to the power b", Kind::kArithmetic, plain<Function::kPower>},
    kHypot{"hypot", "sqrt(a * a + b * b)", Kind::kReal, plain<Function::kHypot>, "x1", "x2"},
    kArctan2{"arctan2", "The angle of the point (b, a)", Kind::kReal, arctangent, "x1", "x2"},
    kCopySign{"copysign", "abs(a), with the sign of b", Kind::kArithmetic, with_sign},
    kLdexp{"ldexp", "a times 2 to the power b", Kind::kReal, times_power_of_two},
    kAnd{"bitwise_and", "The bits of both a and b", Kind::kInteger, of_integers<Integers::kAnd>},
    kOr{"bitwise_or", "The bits of a or b", Kind::kInteger, of_integers<Integers::kOr>},
    kXor{"bitwise_xor", "The bits in which a and b differ", Kind::kInteger,
         of_integers<Integers::kXor>},
    kLcm{"lcm", "The least common multiple of a and b", Kind::kInteger,
         of_integers<Integers::kLeastCommonMultiple>},
    kEqual{"equal", "a == b", Kind::kComparison, plain<Function::kEqual>},
    kNotEqual{"not_equal", "a != b", Kind::kComparison, plain<Function::kNotEqual>},
    kLess{"less", "a < b", Kind::kComparison, plain<Function::kLess>},
    kLessEqual{"less_equal", "a <= b", Kind::kComparison, plain<Function::kLessEqual>},
    kGreater{"greater", "a > b", Kind::kComparison, swapped<Function::kLess>},
    kGreaterEqual{"greater_equal", "a >= b", Kind::kComparison, swapped<Function::kLessEqual>};
// clang-format on

struct OfArrays : Borrowing {
  OfArrays(const BinaryFunction& function) : function_(&function) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_npi_{}", function_->name));
    op.doc(fmt::format("{}, for arrays that broadcast together. Their dtypes may differ.",
                       function_->formula));
    op.input(function_->first, "The operand a.");
    op.input(function_->second, "The operand b.");
  }

  // For its rule of shapes.
  void configure(Signature& /*signature*/) override { borrow("broadcast_add"); }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) == DType::kUnknown || types.input(1) == DType::kUnknown) {
      if (function_->kind == Kind::kQuotient) return;
      types.unify(2, function_->kind == Kind::kComparison ? 0 : 1);
    }
    types.set_output(0, function_->result_type(promote(types.input(0), types.input(1))));
  }

  Values compute(Inputs& in) const override {
    // Shapes are inferred with float32.
    if (function_->kind == Kind::kInteger && is_floating(in[0].dtype())) return {in[0] + in[1]};
    return {function_->compute(promote(in[0].dtype(), in[1].dtype()), [&](DType dtype) {
      return Values{cast(in[0], dtype), cast(in[1], dtype)};
    })};
  }

 private:
  const BinaryFunction* function_;
};

const Register<OfArrays> of_arrays{kAdd,      kSubtract, kMultiply,  kDivide,   kModulo,
                                   kPower,    kHypot,    kArctan2,   kCopySign, kLdexp,
                                   kAnd,      kOr,       kXor,       kLcm,      kEqual,
                                   kNotEqual, kLess,     kLessEqual, kGreater,  kGreaterEqual};

constexpr bool kNumberFirst = true;

struct WithNumber : SameShapeOperation {
  double scalar = 1;
  bool is_int = true;

  WithNumber(const BinaryFunction& function, bool is_reversed = false)
      : function_(&function), is_reversed_(is_reversed) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_npi_{}{}_scalar", is_reversed_ ? "r" : "", function_->name));
    op.doc(fmt::format("{}, for an array and a number.", function_->formula));
    op.input("data", is_reversed_ ? "The operand b." : "The operand a.");
    op.attribute("scalar", scalar, is_reversed_ ? "The operand a." : "The operand b.");
    op.attribute("is_int", is_int,
                 "In arithmetic on integers, cut the number to an integer. Otherwise they give "
                 "float64.");
  }

  DType operand_type(DType data) const {
    const Kind kind = function_->kind;
    if (is_floating(data) || kind == Kind::kInteger || kind == Kind::kQuotient) return data;
    if (kind == Kind::kComparison) {
      return scalar == std::trunc(scalar) && std::abs(scalar) < 0x1p63 ? DType::kInt64
                                                                       : DType::kFloat64;
    }
    return !is_int ? DType::kFloat64 : data == DType::kBool ? DType::kInt64 : data;
  }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) == DType::kUnknown && is_floating(types.output())) {
      types.set_input(0, types.output());
    }
    if (types.input(0) == DType::kUnknown) return;
    types.set_output(0, function_->result_type(operand_type(types.input(0))));
  }

  Values compute(Inputs& in) const override {
    // Shapes are inferred with float32.
    if (function_->kind == Kind::kInteger && is_floating(in[0].dtype())) return {in[0]};
    const DType common = operand_type(in[0].dtype());
    const bool is_whole = !is_floating(common) && function_->kind != Kind::kQuotient;
    if (function_ == &kPower && !is_reversed_ && scalar == 2) return {square(cast(in[0], common))};
    return {function_->compute(common, [&](DType dtype) {
      const Value x = cast(in[0], dtype);
      const Value number = full({{}, dtype}, is_whole ? std::trunc(scalar) : scalar);
      return is_reversed_ ? Values{number, x} : Values{x, number};
    })};
  }

 private:
  const BinaryFunction* function_;
  bool is_reversed_;
};

// clang-format off
const Register<WithNumber> with_number{
    kAdd, kSubtract, kMultiply, kDivide, kModulo, kPower, kArctan2, kCopySign, kLdexp, kAnd, kOr,
    kXor, kLcm, kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual,
    {kSubtract, kNumberFirst}, {kDivide, kNumberFirst}, {kModulo, kNumberFirst},
    {kPower, kNumberFirst}, {kArctan2, kNumberFirst}, {kCopySign, kNumberFirst},
    {kLdexp, kNumberFirst}};
// clang-format on

// Each of the two choices is an input or an attribute.
struct Where : ShapedByBody {
  double if_true = 0;
  double if_false = 0;

  Where(const char* name, bool true_is_array, bool false_is_array)
      : name_(name), true_is_array_(true_is_array), false_is_array_(false_is_array) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc("One choice where a condition is not 0, and another elsewhere. All arrays broadcast.");
    op.input("condition", "Any array.");
    const bool is_mixed = true_is_array_ != false_is_array_;
    constexpr const char* kTrue = "The choice where the condition holds.";
    constexpr const char* kFalse = "The choice elsewhere.";
    if (true_is_array_) op.input(is_mixed ? "y" : "x", kTrue);
    if (false_is_array_) op.input(is_mixed ? "x" : "y", kFalse);
    if (!true_is_array_) op.attribute(is_mixed ? "scalar" : "x", if_true, kTrue);
    if (!false_is_array_) op.attribute(is_mixed ? "scalar" : "y", if_false, kFalse);
  }

  void infer_types(TypeFacts& types) const override {
    if (types.input_count() == 1) types.set_output(0, DType::kFloat32);
    for (size_t i = 1; i < types.input_count(); ++i) types.set_output(0, types.input(i));
    for (size_t i = 1; i < types.input_count(); ++i) types.set_input(i, types.output());
  }

  Values compute(Inputs& in) const override {
    const DType dtype = in.size() > 1 ? in[1].dtype() : DType::kFloat32;
    return {select(truths_as(stop_gradient(in[0]), dtype), true_is_array_ ? Term(in[1]) : if_true,
                   false_is_array_ ? Term(in.back()) : if_false)};
  }

 private:
  const char* name_;
  bool true_is_array_;
  bool false_is_array_;
};

const Register<Where> where{{"_npi_where", true, true},
                            {"_npi_where_lscalar", false, true},
                            {"_npi_where_rscalar", true, false},
                            {"_npi_where_scalar2", false, false}};

}  // namespace
}  // namespace moxie
