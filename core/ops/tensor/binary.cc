// Arithmetic and comparisons, between arrays of one shape, arrays that broadcast, or an array and a
// number.
#include <cmath>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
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

Term truth(const Term& x) {
  return x.value ? Term(not_equal(x, 0)) : Term(x.constant != 0 ? 1 : 0);
}

template <Function kOfTruths>
Value logical(const Term& a, const Term& b) {
  return fuse_one([&] { return map(kOfTruths, {truth(a), truth(b)}); });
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
constexpr BinaryFunction kFirst{"A copy of a", [](const Term& a, const Term&) { return a.value; }};
constexpr BinaryFunction kModulo{"The remainder of a / b, with the sign of b", modulo};
constexpr BinaryFunction kHypot{"sqrt(a * a + b * b)", hypot};
constexpr BinaryFunction kAnd{"a and b as 1 or 0", logical<Function::kMinimum>};
constexpr BinaryFunction kOr{"a or b as 1 or 0", logical<Function::kMaximum>};
constexpr BinaryFunction kXor{"a or b but not both as 1 or 0", logical<Function::kNotEqual>};

struct Binary : Operation {
  Binary(BinaryFunction function, std::vector<std::string> names)
      : function_(function), names_(std::move(names)) {}

  Values compute(Inputs& in) const override { return {function_.apply(in[0], in[1])}; }

 protected:
  void declare_for(Declaration& op, std::string_view operands) const {
    op.name(names_[0], {names_.begin() + 1, names_.end()});
    op.doc(fmt::format("{}, element by element, for {}.", function_.formula, operands));
    op.input("lhs", "The operand a.");
    op.input("rhs", "The operand b.");
  }

 private:
  BinaryFunction function_;
  std::vector<std::string> names_;
};

struct Elementwise : Binary {
  using Binary::Binary;
  void declare(Declaration& op) override { declare_for(op, "arrays of one shape"); }
  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(); }
};

const Register<Elementwise> elementwise{
    {kAdd, {"elemwise_add", "_add", "_plus", "_Plus", "_sparse_elemwise_add"}},
    {kSubtract, {"elemwise_sub", "_sub", "_minus", "_Minus", "_sparse_elemwise_sub"}},
    {kMultiply, {"elemwise_mul", "_mul", "_Mul", "_sparse_elemwise_mul"}},
    {kDivide, {"elemwise_div", "_div", "_Div", "_sparse_elemwise_div"}},
    {kPower, {"_power", "_Power"}},
    {kMaximum, {"_maximum", "_Maximum"}},
    {kMinimum, {"_minimum", "_Minimum"}},
    {kEqual, {"_equal", "_Equal"}},
    {kNotEqual, {"_not_equal", "_Not_Equal"}},
    {kGreater, {"_greater", "_Greater"}},
    {kGreaterEqual, {"_greater_equal", "_Greater_Equal"}},
    {kLess, {"_lesser", "_Lesser"}},
    {kLessEqual, {"_lesser_equal", "_Lesser_Equal"}},
    {kModulo, {"_mod", "_Mod"}},
    {kHypot, {"_hypot", "_Hypot"}},
    {kAnd, {"_logical_and", "_Logical_And"}},
    {kOr, {"_logical_or", "_Logical_Or"}},
    {kXor, {"_logical_xor", "_Logical_Xor"}},
    {kAdd, {"_grad_add"}},
    {kDivide, {"_scatter_elemwise_div"}},
    {kFirst, {"_identity_with_attr_like_rhs"}},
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
    {kAdd, {"broadcast_add", "broadcast_plus", "_sparse_broadcast_add", "_sparse_broadcast_plus"}},
    {kSubtract,
     {"broadcast_sub", "broadcast_minus", "_sparse_broadcast_minus", "_sparse_broadcast_sub"}},
    {kMultiply, {"broadcast_mul", "_sparse_broadcast_mul"}},
    {kDivide, {"broadcast_div", "_sparse_broadcast_div"}},
    {kPower, {"broadcast_power"}},
    {kMaximum, {"broadcast_maximum", "_npi_maximum"}},
    {kMinimum, {"broadcast_minimum", "_npi_minimum"}},
    {kEqual, {"broadcast_equal"}},
    {kNotEqual, {"broadcast_not_equal"}},
    {kGreater, {"broadcast_greater"}},
    {kGreaterEqual, {"broadcast_greater_equal"}},
    {kLess, {"broadcast_lesser"}},
    {kLessEqual, {"broadcast_lesser_equal"}},
    {kModulo, {"broadcast_mod"}},
    {kHypot, {"broadcast_hypot"}},
    {kAnd, {"broadcast_logical_and"}},
    {kOr, {"broadcast_logical_or"}},
    {kXor, {"broadcast_logical_xor"}},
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
    if (is_floating(data)) return data;
    if (!is_int) return DType::kFloat64;
    return data == DType::kBool ? DType::kInt64 : data;
  }

  void infer_types(TypeFacts& types) const override {
    if (is_int && types.input(0) == DType::kUnknown) types.set_input(0, types.output());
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
    {kMaximum, {"_maximum_scalar", "_MaximumScalar", "_npi_maximum_scalar"}},
    {kMinimum, {"_minimum_scalar", "_MinimumScalar", "_npi_minimum_scalar"}},
    {kEqual, {"_equal_scalar", "_EqualScalar"}},
    {kNotEqual, {"_not_equal_scalar", "_NotEqualScalar"}},
    {kGreater, {"_greater_scalar", "_GreaterScalar"}},
    {kGreaterEqual, {"_greater_equal_scalar", "_GreaterEqualScalar"}},
    {kLess, {"_lesser_scalar", "_LesserScalar"}},
    {kLessEqual, {"_lesser_equal_scalar", "_LesserEqualScalar"}},
    {kModulo, {"_mod_scalar", "_ModScalar"}},
    {kModulo, {"_rmod_scalar", "_RModScalar"}, Order::kNumberFirst},
    {kHypot, {"_hypot_scalar", "_HypotScalar", "_npi_hypot_scalar"}},
    {kAnd, {"_logical_and_scalar", "_LogicalAndScalar"}},
    {kOr, {"_logical_or_scalar", "_LogicalOrScalar"}},
    {kXor, {"_logical_xor_scalar", "_LogicalXorScalar"}},
    {kAdd, {"_scatter_plus_scalar"}},
    {kSubtract, {"_scatter_minus_scalar"}},
};

struct AddN : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("add_n", {"ElementWiseSum", "_sparse_ElementWiseSum", "_sparse_add_n"});
    op.doc("The sum of any number of arrays of one shape.");
    op.variadic_input("args", "The terms.");
  }

  Values compute(Inputs& in) const override {
    Value total = in[0];
    for (size_t i = 1; i < in.size(); ++i) total = total + in[i];
    return {total};
  }
};

struct Where : Operation {
  void declare(Declaration& op) override {
    op.name("where", {"_sparse_where"});
    op.doc("The elements of x where a condition is not 0, and those of y elsewhere.");
    op.input("condition", "An array of the shape of x, or a vector that chooses whole rows.");
    op.input("x", "Any array.");
    op.input("y", "An array of the same shape and dtype.");
  }

  template <class Fact>
  static void unify_choices(Facts<Fact>& facts) {
    for (const size_t i : {1, 2}) facts.set_output(0, facts.input(i));
    for (const size_t i : {1, 2}) facts.set_input(i, facts.output());
  }

  void infer_types(TypeFacts& types) const override { unify_choices(types); }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).is_complete()) return;  // as in MXNet
    unify_choices(shapes);
    if (!shapes.output().has_rank()) return;
    if (shapes.input(0).rank() == 1 && shapes.output().rank() > 1) {
      return shapes.set_input(0, {shapes.output()[0]});
    }
    shapes.set_input(0, shapes.output());
    shapes.unify();
  }

  Values compute(Inputs& in) const override {
    Value condition = in[0];
    const DType dtype = in[1].dtype();
    if (condition.dtype() != dtype) condition = cast(not_equal(condition, 0), dtype);
    if (condition.rank() == 1) condition = along_axis(condition, 0, in[1].rank());
    return {select(condition, in[1], in[2])};
  }
};

const Register<AddN> add_n;
const Register<Where> where;

}  // namespace
}  // namespace moxie
