#include "graph/passes/passes.h"

namespace moxie {
namespace {

using Activation = prim::Epilogue::Activation;

// A place in an expression, for matching patterns.
struct Cursor {
  const Expression& expression;
  int index;

  const Instruction& instruction() const { return expression.instructions[index]; }
  bool is(Function function) const { return instruction().function == function; }
  Cursor operator[](int operand) const { return {expression, instruction().operands[operand]}; }
  double constant() const { return instruction().constant; }
  // function(x, some constant)
  bool is_of_input_and_constant(Function function) const {
    return is(function) && (*this)[0].is(Function::kInput) && (*this)[1].is(Function::kConstant);
  }
};

// Adds the activation that a one-input expression is, if it is one.
bool match_activation(const Expression& expression, prim::Epilogue& epilogue) {
  const Cursor y{expression, expression.results[0]};
  if (y.is(Function::kRelu) && y[0].is(Function::kInput)) {
    epilogue.activation = Activation::kLeakyRelu;
  } else if (y.is(Function::kSelect) && y[0].is(Function::kLess) &&
             y[0][0].is(Function::kConstant) && y[0][0].constant() == 0 &&
             y[0][1].is(Function::kInput) && y[1].is(Function::kInput) &&
             y[2].is_of_input_and_constant(Function::kMultiply)) {
    epilogue.activation = Activation::kLeakyRelu;
    epilogue.alpha = y[2][1].constant();
  } else if (y.is(Function::kMinimum) && y[1].is(Function::kConstant) &&
             y[0].is_of_input_and_constant(Function::kMaximum) &&
             y[0][1].constant() <= y[1].constant()) {
    epilogue.activation = Activation::kClip;
    epilogue.alpha = y[0][1].constant();
    epilogue.beta = y[1].constant();
  }
  return epilogue.activation != Activation::kNone;
}

}  // namespace

void fuse_activations(Trace& trace) {
  const std::vector<int> uses = trace.use_counts();
  std::vector<const Trace::Step*> maker(trace.types.size());
  for (Trace::Step& step : trace.steps) {
    if (step.primitive->as<prim::Linear>()) maker[step.outputs[0]] = &step;
    const auto* map = step.primitive->as<prim::Map>();
    if (!map || step.inputs.size() != 1 || step.outputs.size() != 1) continue;
    const int input = step.inputs[0];
    if (!maker[input] || uses[input] != 1 || trace.types[input] != trace.types[step.outputs[0]]) {
      continue;
    }
    const auto& linear = *maker[input]->primitive->as<prim::Linear>();
    prim::Epilogue epilogue = linear.epilogue;
    if (!match_activation(map->expression, epilogue)) continue;
    step = {linear.with_epilogue(epilogue), maker[input]->inputs, step.outputs,
            maker[input]->label};
  }
}

}  // namespace moxie
