// Elementwise arithmetic on Values. Operands broadcast as in NumPy, and must share a dtype.
#pragma once

#include "base/function_ref.h"
#include "ops/value.h"

namespace moxie {

// A Value, or a number that takes the dtype of the Values beside it.
struct Term {
  Term(Value operand) : value(std::move(operand)) {}
  Term(double number) : constant(number) {}

  Value value;
  double constant = 0;
};

// At least one operand must be a Value.
Value map(Function function, std::initializer_list<Term> operands);

Value full(const TensorType& type, double number);
Value cast(const Value& x, DType dtype);

// Runs elementwise code as one primitive, so that eager calls make one pass over memory too.
// All results have the broadcast shape of the Values that were used, and intermediate results are
// not rounded to their dtype. Compiled graphs fuse single results without being told.
Values fuse(FunctionRef<Values()> body);
Value fuse_one(FunctionRef<Value()> body);

// Elementwise code, captured.
struct Formula {
  Expression expression;
  Values inputs;
  Shape shape;
  std::vector<DType> result_types;

  static Formula capture(FunctionRef<Values()> body);
};

// The expression's results, computed from `inputs` one function at a time and broadcast to `shape`.
Values replay(const Expression& expression, const Values& inputs, const Shape& shape);

// The gradients of an expression's inputs. `results` may be empty if they are not at hand.
Values expression_gradient(const Expression& expression, const Backward& backward,
                           const Values& results, const Values& result_gradients);

// Throws if the shapes do not broadcast.
Shape broadcast_shapes(const Shape& a, const Shape& b);

inline Value operator-(const Value& x) { return map(Function::kNegate, {x}); }
inline Value operator+(const Term& a, const Term& b) { return map(Function::kAdd, {a, b}); }
inline Value operator-(const Term& a, const Term& b) { return map(Function::kSubtract, {a, b}); }
inline Value operator*(const Term& a, const Term& b) { return map(Function::kMultiply, {a, b}); }
// Integer division truncates, and gives 0 for a divisor of 0.
inline Value operator/(const Term& a, const Term& b) { return map(Function::kDivide, {a, b}); }

inline Value abs(const Value& x) { return map(Function::kAbs, {x}); }
inline Value sign(const Value& x) { return map(Function::kSign, {x}); }
inline Value relu(const Value& x) { return map(Function::kRelu, {x}); }
inline Value trunc(const Value& x) { return map(Function::kTrunc, {x}); }
inline Value floor(const Value& x) { return map(Function::kFloor, {x}); }
inline Value ceil(const Value& x) { return map(Function::kCeil, {x}); }
// Halves go away from 0.
inline Value round(const Value& x) { return map(Function::kRound, {x}); }
inline Value sqrt(const Value& x) { return map(Function::kSqrt, {x}); }
inline Value cbrt(const Value& x) { return map(Function::kCbrt, {x}); }
inline Value exp(const Value& x) { return map(Function::kExp, {x}); }
inline Value expm1(const Value& x) { return map(Function::kExpm1, {x}); }
inline Value log(const Value& x) { return map(Function::kLog, {x}); }
inline Value log1p(const Value& x) { return map(Function::kLog1p, {x}); }
inline Value log2(const Value& x) { return map(Function::kLog2, {x}); }
inline Value log10(const Value& x) { return map(Function::kLog10, {x}); }
inline Value sin(const Value& x) { return map(Function::kSin, {x}); }
inline Value cos(const Value& x) { return map(Function::kCos, {x}); }
inline Value tan(const Value& x) { return map(Function::kTan, {x}); }
inline Value asin(const Value& x) { return map(Function::kAsin, {x}); }
inline Value acos(const Value& x) { return map(Function::kAcos, {x}); }
inline Value atan(const Value& x) { return map(Function::kAtan, {x}); }
inline Value sinh(const Value& x) { return map(Function::kSinh, {x}); }
inline Value cosh(const Value& x) { return map(Function::kCosh, {x}); }
inline Value tanh(const Value& x) { return map(Function::kTanh, {x}); }
inline Value asinh(const Value& x) { return map(Function::kAsinh, {x}); }
inline Value acosh(const Value& x) { return map(Function::kAcosh, {x}); }
inline Value atanh(const Value& x) { return map(Function::kAtanh, {x}); }
inline Value sigmoid(const Value& x) { return map(Function::kSigmoid, {x}); }
inline Value softplus(const Value& x) { return map(Function::kSoftplus, {x}); }
inline Value erf(const Value& x) { return map(Function::kErf, {x}); }
inline Value erfinv(const Value& x) { return map(Function::kErfinv, {x}); }
inline Value tgamma(const Value& x) { return map(Function::kGamma, {x}); }
inline Value log_gamma(const Value& x) { return map(Function::kLogGamma, {x}); }
inline Value digamma(const Value& x) { return map(Function::kDigamma, {x}); }
inline Value square(const Value& x) { return x * x; }
inline Value softsign(const Value& x) {
  return fuse_one([&] { return x / (1 + abs(x)); });
}
inline Value power(const Term& a, const Term& b) { return map(Function::kPower, {a, b}); }
inline Value hypot(const Term& a, const Term& b) { return map(Function::kHypot, {a, b}); }
// The remainder has the sign of `b`, and is 0 for a divisor of 0.
inline Value modulo(const Term& a, const Term& b) { return map(Function::kModulo, {a, b}); }

// In a tie, the gradient goes to `a`.
inline Value maximum(const Term& a, const Term& b) { return map(Function::kMaximum, {a, b}); }
inline Value minimum(const Term& a, const Term& b) { return map(Function::kMinimum, {a, b}); }

// 1 or 0, in the operands' dtype.
inline Value equal(const Term& a, const Term& b) { return map(Function::kEqual, {a, b}); }
inline Value not_equal(const Term& a, const Term& b) { return map(Function::kNotEqual, {a, b}); }
inline Value less(const Term& a, const Term& b) { return map(Function::kLess, {a, b}); }
inline Value less_equal(const Term& a, const Term& b) { return map(Function::kLessEqual, {a, b}); }
inline Value greater(const Term& a, const Term& b) { return less(b, a); }
inline Value greater_equal(const Term& a, const Term& b) { return less_equal(b, a); }

inline Value select(const Value& condition, const Term& if_true, const Term& if_false) {
  return map(Function::kSelect, {condition, if_true, if_false});
}

// Convolutions and matrix products absorb exactly these two forms, and relu.
inline Value clip(const Value& x, double low, double high) {
  return minimum(maximum(x, low), high);
}
inline Value leaky_relu(const Value& x, const Term& slope) {
  return select(greater(x, 0), x, x * slope);
}

}  // namespace moxie
