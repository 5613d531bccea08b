// RNN, GRU and LSTM, unrolled over time, with their usual activations.
#include <fmt/ranges.h>

#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

enum Operand { kData, kWeights, kRecurrence, kBiases, kLengths, kHidden, kMemory, kPeepholes };

// One direction of a layer.
struct Direction {
  const Call& c;
  int64_t index;

  Value own(const Value& both) const {
    return reshape(slice_axis(both, 0, index, 1), both.shape().from(1));
  }
  Value bounded(const Value& x) const {
    return c.has_attribute("clip") ? clip(x, -c.number("clip"), c.number("clip")) : x;
  }

  Value weights = flipped(own(c.real(kRecurrence)));  // of the hidden state
  Values biases = c.has(kBiases) ? split_evenly(own(c.real(kBiases)), 0, 2)
                                 : Values(2, full({{weights.extent(1)}, weights.dtype()}, 0));
};

// A state is the hidden one, and an LSTM's memory after it.
struct CellKind {
  int64_t gates;
  size_t states;
  std::string_view activations;
  Values (*step)(const Direction& layer, const Value& from_input, const Values& state);
};

Value from_hidden(const Direction& layer, const Values& state) {
  return matmul(state[0], layer.weights) + layer.biases[1];
}

Values plain_step(const Direction& layer, const Value& from_input, const Values& state) {
  return {tanh(layer.bounded(from_input + from_hidden(layer, state)))};
}

Values gru_step(const Direction& layer, const Value& from_input, const Values& state) {
  const Values x = split_evenly(from_input, 1, 3);
  const Values h = split_evenly(from_hidden(layer, state), 1, 3);
  const Value update = sigmoid(layer.bounded(x[0] + h[0]));
  const Value reset = sigmoid(layer.bounded(x[1] + h[1]));
  const Value recalled = layer.c.flag("linear_before_reset")
                             ? reset * h[2]
                             : matmul(reset * state[0], split_evenly(layer.weights, 1, 3)[2]) +
                                   split_evenly(layer.biases[1], 0, 3)[2];
  return {(1 - update) * tanh(layer.bounded(x[2] + recalled)) + update * state[0]};
}

Values lstm_step(const Direction& layer, const Value& from_input, const Values& state) {
  enum Gate { kInput, kOutput, kForget, kCandidate };
  const Values sums = split_evenly(from_input + from_hidden(layer, state), 1, 4);
  const auto gate = [&](Gate which, const Value& memory) {
    if (!layer.c.has(kPeepholes)) return sigmoid(layer.bounded(sums[which]));
    const Value peephole = split_evenly(layer.own(layer.c.real(kPeepholes)), 0, 3)[which];
    return sigmoid(layer.bounded(sums[which] + peephole * memory));
  };
  const Value input = gate(kInput, state[1]);
  const Value forget = layer.c.flag("input_forget") ? 1 - input : gate(kForget, state[1]);
  const Value memory = forget * state[1] + input * tanh(layer.bounded(sums[kCandidate]));
  return {gate(kOutput, memory) * tanh(memory), memory};
}

constexpr CellKind kPlain{1, 1, "Tanh", plain_step};
constexpr CellKind kGru{3, 1, "Sigmoid, Tanh", gru_step};
constexpr CellKind kLstm{4, 2, "Sigmoid, Tanh, Tanh", lstm_step};

Value time_first(const Call& c, const Value& x) {
  return c.flag("layout") ? swap_axes(x, 0, 1) : x;
}

// The outputs (steps, 1, batch, size), and then each last state (1, batch, size).
Values run_direction(const CellKind& kind, const Direction& layer, bool is_reversed) {
  const Call& c = layer.c;
  const Value x = time_first(c, c.real(kData));
  const int64_t steps = x.extent(0);
  const TensorType type{{x.extent(1), layer.weights.extent(0)}, x.dtype()};
  MOXIE_REQUIRE(steps > 0 && layer.weights.extent(1) == kind.gates * type.shape[1],
                "expected some steps, and weights for {} gates, found shapes {} and {}", kind.gates,
                c[kData].shape(), c[kRecurrence].shape());
  Values state;
  for (size_t i = kHidden; i < kHidden + kind.states; ++i) {
    state.push_back(c.has(i) ? broadcast_to(layer.own(time_first(c, c.real(i))), type.shape)
                             : full(type, 0));
  }
  const Value rows = reshape(x, {steps * x.extent(1), x.extent(2)});
  const Values from_inputs =
      split_evenly(matmul(rows, flipped(layer.own(c.real(kWeights)))) + layer.biases[0], 0, steps);
  Values outputs(steps);
  for (int64_t turn = 0; turn < steps; ++turn) {
    const int64_t step = is_reversed ? steps - 1 - turn : turn;
    const Values next = kind.step(layer, from_inputs[step], state);
    const Value is_valid =
        c.has(kLengths)
            ? greater(along_axis(cast(c[kLengths], type.dtype), 0, 2), static_cast<double>(step))
            : Value();
    outputs[step] = is_valid ? select(is_valid, next[0], 0) : next[0];
    for (size_t i = 0; i < state.size(); ++i)
      state[i] = is_valid ? select(is_valid, next[i], state[i]) : next[i];
  }
  Values results{reshape(concatenate(outputs, 0), {steps, 1, type.shape[0], type.shape[1]})};
  for (const Value& last : state)
    results.push_back(reshape(last, {1, type.shape[0], type.shape[1]}));
  return results;
}

template <const CellKind& kKind>
Values recur(const Call& c) {
  for (const size_t i : {kData, kWeights, kRecurrence}) require_rank(c[i].shape(), 3, 3);
  const std::string_view direction = c.choice("direction", {"forward", "reverse", "bidirectional"});
  const std::vector usual(direction == "bidirectional" ? 2 : 1, kKind.activations);
  c.choice("activations", {fmt::format("({})", fmt::join(usual, ", "))});
  Values results = run_direction(kKind, {c, 0}, direction == "reverse");
  if (direction == "bidirectional") {
    const Values back = run_direction(kKind, {c, 1}, true);
    for (size_t i = 0; i < results.size(); ++i) results[i] = concatenate({results[i], back[i]}, -3);
  }
  for (Value& result : results) result = c.flag("layout") ? move_axis(result, -2, 0) : result;
  return results;
}

const Define definitions{
    {"RNN", recur<kPlain>, "activations clip direction hidden_size layout"},
    {"GRU", recur<kGru>, "activations clip direction hidden_size layout linear_before_reset"},
    {"LSTM", recur<kLstm>, "activations clip direction hidden_size layout input_forget"},
};

}  // namespace
}  // namespace moxie::onnx_ops
