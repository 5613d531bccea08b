// Arithmetic and comparisons, between arrays of one shape, arrays that broadcast, or an array and a
// number.
#include <cmath>

#include "ops/primitives/elementwise.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct BinaryFunction {
  const char* formula;  // in a and b
  Value (*apply)(const Term& a, const Term& b);
};

// Squares are by far the most common power, and much cheaper than the general case.
Value raise(const Term& a, const Term& b) {
  return !b.value && b.constant == 2 ? square(a.value) : power(a, b);
}

constexpr BinaryFunction kAdd{"a + b", operator+ };
constexpr BinaryFunction kSubtract{"a - b", operator- };
constexpr BinaryFunction kMultiply{"a * b", operator* };
constexpr BinaryFunction kDivide{"a / b", operator/ };
constexpr BinaryFunction kPower{"a to the power b", raise};
constexpr BinaryFunction kMaximum{"The greater of a and b", maximum};
constexpr BinaryFunction kMinimum{"The lesser of a and b", minimum};
constexpr BinaryFunction kEqual{"a == b as 1 or 0", equal};
constexpr BinaryFunction kNotEqual{"a != b as 1 or 0", not_equal};
constexpr BinaryFunction kGreater{"a > b as 1 or 0", greater};
constexpr BinaryFunction kGreaterEqual{"a >= b as 1 or 0", greater_equal};
constexpr BinaryFunction kLess{"a < b as 1 or 0", less};
constexpr BinaryFunction kLessEqual{"a <= b as 1 or 0", less_equal};

struct Binary : Operation {
  Binary(BinaryFunction function, Names names) : function_(function), names_(names) {}

  Values compute(Inputs& in) const override { return {function_.apply(in[0], in[1])}; }

 protected:
  void declare_for(Declaration& op, std::string_view operands) const {
    declare_names(op, names_);
    op.doc(fmt::format("{}, element by element, for {}.", function_.formula, operands));
    op.input("lhs", "The operand a.");
    op.input("rhs", "The operand b.");
  }

 private:
  BinaryFunction function_;
  Names names_;
};

struct Elementwise : Binary {
  using Binary::Binary;
  void declare(Declaration& op) override { declare_for(op, "arrays of one shape"); }
  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(); }
};

const Register<Elementwise> elementwise{
    {kAdd, {"elemwise_add", "_add", "_plus", "_Plus"}},
    {kSubtract, {"elemwise_sub", "_sub", "_minus", "_Minus"}},
    {kMultiply, {"elemwise_mul", "_mul", "_Mul"}},
    {kDivide, {"elemwise_div", "_div", "_Div"}},
    {kPower, {"_power", "_Power"}},
    {kMaximum, {"_maximum", "_Maximum"}},
    {kMinimum, {"_minimum", "_Minimum"}},
    {kEqual, {"_equal", "_Equal"}},
    {kNotEqual, {"_not_equal", "_Not_Equal"}},
    {kGreater, {"_greater", "_Greater"}},
    {kGreaterEqual, {"_greater_equal", "_Greater_Equal"}},
    {kLess, {"_lesser", "_Lesser"}},
    {kLessEqual, {"_lesser_equal", "_Lesser_Equal"}},
};

struct Broadcasting : Binary {
  using Binary::Binary;
  void declare(Declaration& op) override { declare_for(op, "arrays that broadcast together"); }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape a = shapes.input(0);
    Shape b = shapes.input(1);
    if (!a.has_rank() || !b.has_rank()) return;
    // An unknown extent gives way to any but 1.
    for (int i = 1; i <= std::min(a.rank(), b.rank()); ++i) {
      int64_t& first = a[a.rank() - i];
      int64_t& second = b[b.rank() - i];
      if (first == kUnknownExtent && second != 1) first = second;
      if (second == kUnknownExtent && first != 1) second = first;
    }
    shapes.set_output(0, broadcast_shapes(a, b));
  }
};

const Register<Broadcasting> broadcasting{
    {kAdd, {"broadcast_add", "broadcast_plus"}},
    {kSubtract, {"broadcast_sub", "broadcast_minus"}},
    {kMultiply, {"broadcast_mul"}},
    {kDivide, {"broadcast_div"}},
    {kPower, {"broadcast_power"}},
    {kMaximum, {"broadcast_maximum"}},
    {kMinimum, {"broadcast_minimum"}},
    {kEqual, {"broadcast_equal"}},
    {kNotEqual, {"broadcast_not_equal"}},
    {kGreater, {"broadcast_greater"}},
    {kGreaterEqual, {"broadcast_greater_equal"}},
    {kLess, {"broadcast_lesser"}},
    {kLessEqual, {"broadcast_lesser_equal"}},
};

enum class Order { kArrayFirst, kNumberFirst };

struct WithScalar : SameShapeOperation {
  double scalar = 1;
  bool is_int = true;

  WithScalar(BinaryFunction function, Names names, Order order = Order::kArrayFirst)
      : function_(function), names_(names), is_reversed_(order == Order::kNumberFirst) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(fmt::format("{}, for an array and a number.", function_.formula));
    op.input("data", is_reversed_ ? "The operand b." : "The operand a.");
    op.attribute("scalar", scalar, is_reversed_ ? "The operand a." : "The operand b.");
    op.attribute("is_int", is_int,
                 "For integer data, cut the number to an integer. Otherwise such data gives "
                 "float64.");
  }

  DType result_type(DType data) const {
    return is_int || is_floating(data) ? data : DType::kFloat64;
  }

  void infer_types(TypeFacts& types) const override {
    if (is_int) return types.unify();
    if (types.input(0) != DType::kUnknown) types.set_output(0, result_type(types.input(0)));
  }

  Values compute(Inputs& in) const override {
    const Value x = cast(in[0], result_type(in[0].dtype()));
    const double number = is_floating(x.dtype()) ? scalar : std::trunc(scalar);
    return {is_reversed_ ? function_.apply(number, x) : function_.apply(x, number)};
  }

 private:
  BinaryFunction function_;
  Names names_;
  bool is_reversed_;
};

const Register<WithScalar> with_scalar{
    {kAdd, {"_plus_scalar", "_PlusScalar"}},
    {kSubtract, {"_minus_scalar", "_MinusScalar"}},
    {kSubtract, {"_rminus_scalar", "_RMinusScalar"}, Order::kNumberFirst},
    {kMultiply, {"_mul_scalar", "_MulScalar"}},
    {kDivide, {"_div_scalar", "_DivScalar"}},
    {kDivide, {"_rdiv_scalar", "_RDivScalar"}, Order::kNumberFirst},
    {kPower, {"_power_scalar", "_PowerScalar"}},
    {kPower, {"_rpower_scalar", "_RPowerScalar"}, Order::kNumberFirst},
    {kMaximum, {"_maximum_scalar", "_MaximumScalar"}},
    {kMinimum, {"_minimum_scalar", "_MinimumScalar"}},
    {kEqual, {"_equal_scalar", "_EqualScalar"}},
    {kNotEqual, {"_not_equal_scalar", "_NotEqualScalar"}},
    {kGreater, {"_greater_scalar", "_GreaterScalar"}},
    {kGreaterEqual, {"_greater_equal_scalar", "_GreaterEqualScalar"}},
    {kLess, {"_lesser_scalar", "_LesserScalar"}},
    {kLessEqual, {"_lesser_equal_scalar", "_LesserEqualScalar"}},
};

struct AddN : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("add_n", {"ElementWiseSum"});
    op.doc("The sum of any number of arrays of one shape.");
    op.variadic_input("args", "The terms.");
  }

  Values compute(Inputs& in) const override {
    Value total = in[0];
    for (size_t i = 1; i < in.size(); ++i) total = total + in[i];
    return {total};
  }
};

const Register<AddN> add_n;

}  // namespace
}  // namespace moxie
