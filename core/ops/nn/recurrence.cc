#include "ops/nn/recurrence.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"

namespace moxie {
namespace {

Value flipped(const Value& matrix) { return swap_axes(matrix, 0, 1); }

// Multiplies one matrix of each step by the same transposed weights. Their gradient is then a
// single product over all steps, and not a sum of one array of their size for each step.
//
// For that, each step's product is recorded as depending on a tap: a part of an array of zeros that
// is recorded as depending on the weights, and which so collects the gradients of all products.
class SharedProduct {
 public:
  SharedProduct(const Value& weights, int64_t steps, int64_t batch)
      : weights_(weights), transposed_(flipped(weights)) {
    if (!Tracer::current().tape()) return;
    factors_ = std::make_shared<Values>(steps);
    const auto rule = [factors = factors_](const Backward& backward) {
      return Values{matmul(flipped(backward.gradient()), concatenate(*factors, 0))};
    };
    const Value zeros =
        broadcast_to(full({{}, weights.dtype()}, 0), {steps * batch, weights.extent(0)});
    taps_ = split_evenly(with_gradient({{weights}, {zeros}, rule})[0], 0, steps);
  }

  // Must be called once for each step.
  Value at(int64_t step, const Value& factor) {
    Value product = matmul(factor, transposed_);
    if (!factors_) return product;
    (*factors_)[step] = factor;
    const auto rule = [weights = weights_](const Backward& backward) {
      const Value g = backward.gradient();
      return Values{backward.needed[0] ? matmul(g, weights) : Value(), g};
    };
    return with_gradient({{factor, taps_[step]}, {product}, rule})[0];
  }

 private:
  Value weights_;
  Value transposed_;
  std::shared_ptr<Values> factors_;
  Values taps_;
};

Value clipped(const Value& memory, const std::optional<Cell::Clipping>& clipping) {
  if (!clipping) return memory;
  const auto [low, high, replaces_nan] = *clipping;
  const Value capped = select(greater(memory, high), high, memory);
  // A NaN fails every comparison.
  return replaces_nan ? select(greater_equal(memory, low), capped, low)
                      : select(less(memory, low), low, capped);
}

CellState lstm_step(const Cell& cell, const Value& gates, const Value& memory) {
  const Values gate = split_evenly(gates, 1, cell.gate_count());
  const Values next = fuse([&] {
    const Value kept = sigmoid(gate[1]) * memory + sigmoid(gate[0]) * tanh(gate[2]);
    const Value bounded = clipped(kept, cell.clipping);
    return Values{sigmoid(gate[3]) * tanh(bounded), bounded};
  });
  return {next[0], next[1]};
}

Value gru_step(const Value& from_input, const Value& from_hidden, const Value& hidden) {
  const Values x = split_evenly(from_input, 1, 3);
  const Values h = split_evenly(from_hidden, 1, 3);
  return fuse_one([&] {
    const Value candidate = tanh(x[2] + sigmoid(x[0] + h[0]) * h[2]);
    return candidate + sigmoid(x[1] + h[1]) * (hidden - candidate);
  });
}

CellState advance(const Cell& cell, const CellParameters& parameters, const Value& from_input,
                  const Value& from_hidden, const CellState& state) {
  if (cell.kind == Cell::Kind::kGru) {
    return {gru_step(from_input, from_hidden + parameters.hidden_bias, state.hidden)};
  }
  const Value gates = from_hidden + from_input;
  if (cell.kind == Cell::Kind::kLstm) return lstm_step(cell, gates, state.memory);
  return {cell.kind == Cell::Kind::kRelu ? relu(gates) : tanh(gates)};
}

// The input's share of the gates, for all steps at once.
Value input_terms(const Cell& cell, const CellParameters& parameters, const Value& rows) {
  // A GRU's reset gate scales its hidden bias. Other cells' can be added here, once.
  const Value bias = cell.kind == Cell::Kind::kGru ? parameters.input_bias
                                                   : parameters.input_bias + parameters.hidden_bias;
  return matmul(rows, flipped(parameters.input_weights)) + bias;
}

}  // namespace

Value unroll(const Cell& cell, const CellParameters& parameters, const Sequence& sequence,
             bool reversed, CellState& state) {
  const auto& [rows, steps, is_valid] = sequence;
  const int64_t batch = state.hidden.extent(0);
  // Padding may hold anything, and a NaN in it would reach the weights' gradient.
  const auto masked = [&](const Value& x) {
    return sequence.is_valid ? select(sequence.is_valid, x, 0) : x;
  };
  const Values from_input = split_evenly(input_terms(cell, parameters, masked(rows)), 0, steps);
  SharedProduct recurrent(parameters.hidden_weights, steps, batch);
  std::optional<SharedProduct> projection;
  if (parameters.projection) projection.emplace(parameters.projection, steps, batch);

  Values outputs(steps);
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t t = reversed ? steps - 1 - i : i;
    CellState next = advance(cell, parameters, from_input[t], recurrent.at(t, state.hidden), state);
    if (projection) next.hidden = projection->at(t, next.hidden);
    if (is_valid) {
      const Value moves = slice_axis(is_valid, 0, t * batch, batch);
      next.hidden = select(moves, next.hidden, state.hidden);
      if (next.memory) next.memory = select(moves, next.memory, state.memory);
    }
    state = next;
    outputs[t] = state.hidden;
  }
  return masked(concatenate(outputs, 0));
}

}  // namespace moxie
