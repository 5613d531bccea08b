#include <unordered_map>

#include "graph/passes/passes.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

// A convolution or matrix product that is held back, since its one user may yet become part of it.
struct Pending {
  const prim::Linear* primitive;
  TensorType type;
  int channel_axis;  // of the weights
  std::string label;
  Value data;
  Value weights;
  Value bias;
  Value residual;
};

// Records the trace again, with the folding done. New weights are computed by ordinary steps, which
// the Program moves into its prologue.
class Folder {
 public:
  explicit Folder(const Trace& trace)
      : trace_(trace),
        uses_(trace.use_counts()),
        is_map_input_(trace.types.size()),
        values_(trace.types.size()) {
    for (const Trace::Step& step : trace.steps) {
      if (!step.primitive->as<prim::Map>()) continue;
      for (const int input : step.inputs) is_map_input_[input] = true;
    }
  }

  Trace run() && {
    const Tracer::Scope scope(recorder_);
    for (const auto& [value, is_stable] : trace_.slots) {
      values_[value] = recorder_.add_slot(trace_.types[value], is_stable);
    }
    for (int64_t i = 0; i < trace_.random_streams; ++i) {
      values_[trace_.random_key] = recorder_.random_stream().key;
    }
    for (const Trace::Step& step : trace_.steps) {
      if (!hold_back(step) && !absorb(step)) copy(step);
    }
    for (const Trace::Write& write : trace_.writes) {
      recorder_.write(write.slot, value(write.value), write.phase);
    }
    return std::move(recorder_).finish();
  }

 private:
  // Emits the step that makes the value, if it was held back.
  Value value(int number) {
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
    return values_[number] =
               apply(linear.primitive->with_epilogue(epilogue), inputs, {linear.type})[0];
  }

  void copy(const Trace::Step& step) {
    Values inputs;
    std::vector<TensorType> types;
    for (const int input : step.inputs) inputs.push_back(value(input));
    for (const int output : step.outputs) types.push_back(trace_.types[output]);
    recorder_.set_label(step.label);
    const Values outputs = recorder_.apply(step.primitive, inputs, types);
    for (size_t i = 0; i < outputs.size(); ++i) values_[step.outputs[i]] = outputs[i];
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
    hold(step.outputs[0],
         {linear, type, *axis, step.label, value(step.inputs[0]), value(step.inputs[1])});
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
      if (!pending_.contains(source) || pending_.at(source).type != type) continue;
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
    const Value vector = per_channel(operand, linear.type.shape);
    if (vector && (function == Function::kAdd || function == Function::kSubtract)) {
      const Value shift = function == Function::kAdd ? vector : -vector;
      linear.bias = linear.bias ? linear.bias + shift : shift;
      return true;
    }
    if (linear.residual) return false;
    if (function == Function::kAdd && operand.type() == linear.type) {
      linear.residual = operand;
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

  const Trace& trace_;
  std::vector<int> uses_;
  std::vector<bool> is_map_input_;
  Values values_;
  std::unordered_map<int, Pending> pending_;
  Recorder recorder_{false};
};

}  // namespace

void fold_into_linear(Trace& trace) { trace = Folder(trace).run(); }

}  // namespace moxie
