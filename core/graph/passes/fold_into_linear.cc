#include <ranges>
#include <unordered_map>

#include "graph/passes/passes.h"
#include "graph/passes/rewriter.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

// A convolution or matrix product that is held back, since its one user may yet become part of it.
struct Pending {
  const prim::Linear* primitive;
  TensorType type;
  Shape seen;        // as its user has it, after any reshaping
  int channel_axis;  // of the weights
  std::string label;
  Value data;
  Value weights;
  Value bias;
  Value residual;
};

// New weights are computed by ordinary steps, which the Program moves into its prologue.
class Folder final : public Rewriter {
 public:
  explicit Folder(const Trace& trace)
      : Rewriter(trace), uses_(trace.use_counts()), is_map_input_(trace.types.size()) {
    for (const Trace::Step& step : std::views::reverse(trace.steps)) {
      const bool passes_on = step.primitive->as<prim::Reshape>() && is_map_input_[step.outputs[0]];
      if (!step.primitive->as<prim::Map>() && !passes_on) continue;
      for (const int input : step.inputs) is_map_input_[input] = true;
    }
  }

 private:
  bool rewrite(const Trace::Step& step) override {
    return hold_back(step) || look_through(step) || absorb(step);
  }

  // Emits the step that makes the value, if it was held back.
  Value value(int number) override {
    const auto entry = pending_.extract(number);
    if (!entry) return values_[number];
    const Pending& linear = entry.mapped();
    prim::Epilogue epilogue;
    Values inputs = {linear.data, linear.weights};
    epilogue.bias = static_cast<bool>(linear.bias);
    epilogue.residual = static_cast<bool>(linear.residual);
    if (epilogue.bias) inputs.push_back(linear.bias);
    if (epilogue.residual) inputs.push_back(linear.residual);
    recorder_.set_label(linear.label);
    const Value result = apply(linear.primitive->with_epilogue(epilogue), inputs, {linear.type})[0];
    return values_[number] = reshape(result, linear.seen);
  }

  void hold(int number, Pending linear) {
    pending_.emplace(number, std::move(linear));
    if (uses_[number] != 1 || !is_map_input_[number]) value(number);
  }

  bool hold_back(const Trace::Step& step) {
    const auto* linear = step.primitive->as<prim::Linear>();
    if (!linear) return false;
    const TensorType& type = trace_.types[step.outputs[0]];
    const auto axis = linear->output_channel_axis(trace_.types[step.inputs[1]].shape);
    // Folding would move the roundings of a narrow type.
    if (!axis || type.dtype != compute_type(type.dtype)) return false;
    hold(step.outputs[0], {linear, type, type.shape, *axis, step.label, value(step.inputs[0]),
                           value(step.inputs[1])});
    return true;
  }

  // A dense layer on sequences is a product of rows, reshaped.
  bool look_through(const Trace::Step& step) {
    if (!step.primitive->as<prim::Reshape>() || !pending_.contains(step.inputs[0])) return false;
    Pending linear = std::move(pending_.extract(step.inputs[0]).mapped());
    linear.seen = trace_.types[step.outputs[0]].shape;
    hold(step.outputs[0], std::move(linear));
    return true;
  }

  // Tries a step that is one function of a held-back result and something else.
  bool absorb(const Trace::Step& step) {
    const auto* map = step.primitive->as<prim::Map>();
    if (!map || step.outputs.size() != 1 || map->expression.instructions.size() != 3) return false;
    const std::vector<Instruction>& instructions = map->expression.instructions;
    const Instruction& last = instructions[2];
    if (map->expression.results[0] != 2 || arity(last.function) != 2) return false;
    const bool commutes = last.function == Function::kAdd || last.function == Function::kMultiply;
    const TensorType& type = trace_.types[step.outputs[0]];

    for (int side = commutes ? 1 : 0; side >= 0; --side) {
      const Instruction& own = instructions[last.operands[side]];
      const Instruction& other = instructions[last.operands[1 - side]];
      if (own.function != Function::kInput || &own == &other || arity(other.function) > 0) continue;
      const int source = step.inputs[own.operands[0]];
      if (!pending_.contains(source) || trace_.types[source] != type) continue;
      const Value operand = other.function == Function::kConstant
                                ? full({{}, type.dtype}, other.constant)
                                : value(step.inputs[other.operands[0]]);
      if (!pending_.contains(source)) return false;
      recorder_.set_label(step.label);
      if (!fold(pending_.at(source), last.function, operand)) continue;
      hold(step.outputs[0], std::move(pending_.extract(source).mapped()));
      return true;
    }
    return false;
  }

  // One number for each output channel, if that is all that the operand holds.
  static Value per_channel(const Value& operand, const Shape& output) {
    const int64_t count = operand.shape().count();
    const int axis = 1 - (output.rank() - operand.rank());
    if (count != 1 && (axis < 0 || operand.extent(axis) != count)) return {};
    return broadcast_to(reshape(operand, {count}), {output[1]});
  }

  static bool fold(Pending& linear, Function function, const Value& operand) {
    if (operand.dtype() != linear.type.dtype) return false;
    const Value vector =
        linear.seen == linear.type.shape ? per_channel(operand, linear.seen) : Value();
    if (vector && (function == Function::kAdd || function == Function::kSubtract)) {
      const Value shift = function == Function::kAdd ? vector : -vector;
      linear.bias = linear.bias ? linear.bias + shift : shift;
      return true;
    }
    if (linear.residual) return false;
    if (function == Function::kAdd && operand.shape() == linear.seen) {
      linear.residual = reshape(operand, linear.type.shape);
      return true;
    }
    const bool scales = function == Function::kMultiply || function == Function::kDivide;
    if (!scales || !vector || !Recorder::is_stable(vector) ||
        !Recorder::is_stable(linear.weights)) {
      return false;
    }
    const Value factor = along_axis(vector, linear.channel_axis, linear.weights.rank());
    linear.weights = map(function, {linear.weights, factor});
    if (linear.bias) linear.bias = map(function, {linear.bias, vector});
    return true;
  }

  std::vector<int> uses_;
  std::vector<bool> is_map_input_;
  std::unordered_map<int, Pending> pending_;
};

}  // namespace

void fold_into_linear(Trace& trace) { trace = Folder(trace).run(); }

}  // namespace moxie
