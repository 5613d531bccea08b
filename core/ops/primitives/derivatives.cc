// The derivatives of the scalar functions, and the chain rule within an expression.
#include <numbers>

#include "base/error.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

// `g` times the derivative of y = function(a, b, c) by one operand; absent if that is 0. Rules use
// y rather than the operands where they can: the next layer keeps y alive anyway.
Value chain(Function function, int operand, const Values& operands, const Value& y,
            const Value& g) {
  const Value& a = operands[0];
  const Value& b = operands[std::min<size_t>(1, operands.size() - 1)];
  const bool first = operand == 0;
  switch (function) {
    case Function::kIdentity:
    case Function::kAdd:
      return g;
    case Function::kNegate:
      return -g;
    case Function::kAbs:
      return g * sign(a);
    case Function::kRelu:
      return select(less_equal(y, 0), 0, g);
    case Function::kSqrt:
      return g * 0.5 / y;
    case Function::kCbrt:
      return g / (3 * square(y));
    case Function::kExp:
      return g * y;
    case Function::kExpm1:
      return g * (y + 1);
    case Function::kLog:
      return g / a;
    case Function::kLog1p:
      return g / (1 + a);
    case Function::kLog2:
      return g / (a * std::numbers::ln2);
    case Function::kLog10:
      return g / (a * std::numbers::ln10);
    case Function::kSin:
      return g * cos(a);
    case Function::kCos:
      return -g * sin(a);
    case Function::kTan:
      return g * (1 + square(y));
    case Function::kAsin:
      return g / sqrt((1 - a) * (1 + a));
    case Function::kAcos:
      return -g / sqrt((1 - a) * (1 + a));
    case Function::kAtan:
      return g / (1 + square(a));
    case Function::kSinh:
      return g * cosh(a);
    case Function::kCosh:
      return g * sinh(a);
    case Function::kTanh:
      return g * (1 - square(y));
    case Function::kAsinh:
      return g / hypot(a, 1);
    case Function::kAcosh:
      return g / sqrt((a - 1) * (a + 1));
    case Function::kAtanh:
      return g / ((1 - a) * (1 + a));
    case Function::kSigmoid:
      return g * y * (1 - y);
    case Function::kSoftplus:
      return g * -expm1(-y);
    case Function::kErf:
      return g * exp(-square(a)) * (2 * std::numbers::inv_sqrtpi);
    case Function::kErfinv:
      return g * exp(square(y)) * (0.5 / std::numbers::inv_sqrtpi);
    case Function::kGamma:
      return g * y * digamma(a);
    case Function::kLogGamma:
      return g * digamma(a);
    case Function::kDigamma:
      return g * map(Function::kZeta, {a, 2});
    case Function::kZeta:
      return first ? -g * b * map(Function::kZeta, {a, b + 1}) : Value();
    case Function::kSubtract:
      return first ? g : -g;
    case Function::kMultiply:
      return g * (first ? b : a);
    case Function::kDivide:
      return first ? g / b : -g * y / b;
    case Function::kModulo:
      return first ? g : -g * floor(a / b);
    case Function::kPower:
      return first ? g * b * power(a, b - 1) : g * y * log(a);
    case Function::kHypot:
      return g * (first ? a : b) / y;
    case Function::kMaximum:
      return select(first ? greater_equal(a, b) : less(a, b), g, 0);
    case Function::kMinimum:
      return select(first ? less_equal(a, b) : greater(a, b), g, 0);
    case Function::kSelect:
      return first ? Value() : operand == 1 ? select(a, g, 0) : select(a, 0, g);
    case Function::kSign:
    case Function::kTrunc:
    case Function::kFloor:
    case Function::kCeil:
    case Function::kRound:
    case Function::kEqual:
    case Function::kNotEqual:
    case Function::kLess:
    case Function::kLessEqual:
    case Function::kInput:
    case Function::kConstant:
      break;
  }
  return {};
}

Values operands_of(const Instruction& instruction, const Values& values) {
  Values operands;
  for (int i = 0; i < arity(instruction.function); ++i) {
    operands.push_back(values[instruction.operands[i]]);
  }
  return operands;
}

// The Value of every instruction, in the compute type. Compiling drops those that nothing uses.
Values replay_instructions(const Expression& expression, const Values& inputs,
                           const Values& results) {
  const DType dtype = expression.compute_type;
  Values values(expression.instructions.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (arity(expression.instructions[expression.results[i]].function) == 0) continue;
    if (results[i].dtype() == dtype) values[expression.results[i]] = results[i];
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]) continue;
    const Instruction& instruction = expression.instructions[i];
    const Function function = instruction.function;
    const Values x = operands_of(instruction, values);
    values[i] = function == Function::kInput      ? cast(inputs[instruction.operands[0]], dtype)
                : function == Function::kConstant ? full({{}, dtype}, instruction.constant)
                : x.size() == 1                   ? map(function, {x[0]})
                : x.size() == 2                   ? map(function, {x[0], x[1]})
                                                  : map(function, {x[0], x[1], x[2]});
  }
  return values;
}

}  // namespace

Values replay(const Expression& expression, const Values& inputs, const Shape& shape) {
  const Values values = replay_instructions(expression, inputs, {});
  Values results;
  for (const int result : expression.results)
    results.push_back(broadcast_to(values[result], shape));
  return results;
}

Values expression_gradient(const Expression& expression, const Backward& backward,
                           const Values& results, const Values& result_gradients) {
  const std::vector<Instruction>& instructions = expression.instructions;
  std::vector<bool> needed;
  for (const auto& [function, operands, constant] : instructions) {
    const auto is_needed = [&](int operand) -> bool { return needed[operand]; };
    needed.push_back(function == Function::kInput
                         ? backward.needed[operands[0]]
                         : std::any_of(&operands[0], operands.data() + arity(function), is_needed));
  }

  const Values values = replay_instructions(expression, backward.inputs, results);
  Values gradients(instructions.size());
  const auto accumulate = [&](int instruction, const Value& part) {
    Value& total = gradients[instruction];
    if (part) total = total ? total + part : part;
  };
  for (size_t i = 0; i < result_gradients.size(); ++i) {
    if (!result_gradients[i]) continue;
    accumulate(expression.results[i], cast(result_gradients[i], expression.compute_type));
  }

  Values input_gradients(backward.inputs.size());
  for (size_t i = instructions.size(); i-- > 0;) {
    if (!gradients[i] || !needed[i]) continue;
    const auto& [function, operands, constant] = instructions[i];
    if (function == Function::kInput) {
      const Value& input = backward.inputs[operands[0]];
      input_gradients[operands[0]] = cast(sum_to(gradients[i], input.shape()), input.dtype());
    }
    const Values operand_values = operands_of(instructions[i], values);
    for (int k = 0; k < arity(function); ++k) {
      if (!needed[operands[k]]) continue;
      accumulate(operands[k], chain(function, k, operand_values, values[i], gradients[i]));
    }
  }
  return input_gradients;
}

}  // namespace moxie
