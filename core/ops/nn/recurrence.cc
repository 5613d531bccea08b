#include "ops/nn/recurrence.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/shortcut.h"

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

using Layer = prim::RecurrentLayer;

// What prim::Recurrent computes.
Values unroll_layer(const Cell& cell, const Values& in) {
  const Shape data = in[Layer::kData].shape();
  const int64_t directions = in[Layer::kHidden].extent(0);
  const int64_t units = in[Layer::kHidden].extent(2);
  const int64_t gates = cell.gate_count() * units;
  const Sequence sequence{reshape(in[Layer::kData], {data[0] * data[1], data[2]}), data[0]};
  const Values matrices = split_evenly(in[Layer::kMatrices], 0, directions);
  const Values biases = split_evenly(in[Layer::kBiases], 0, 2 * directions);
  const auto by_direction = [&](size_t input) {
    if (input >= in.size()) return Values(directions);
    return split_evenly(reshape(in[input], {directions * data[1], units}), 0, directions);
  };
  Values hidden = by_direction(Layer::kHidden);
  Values memory = by_direction(Layer::kHidden + 1);
  Values outputs;
  for (int64_t i = 0; i < directions; ++i) {
    const Values pair = split(matrices[i], 0, {gates * data[2], gates * units});
    const CellParameters parameters{reshape(pair[0], {gates, data[2]}),
                                    reshape(pair[1], {gates, units}),
                                    {},
                                    biases[2 * i],
                                    biases[2 * i + 1]};
    CellState state{hidden[i], memory[i]};
    outputs.push_back(unroll(cell, parameters, sequence, i > 0, state));
    hidden[i] = state.hidden;
    memory[i] = state.memory;
  }
  Values results{reshape(concatenate(outputs, 1), {data[0], data[1], directions * units})};
  for (const Values& last : {hidden, memory}) {
    if (last[0]) results.push_back(reshape(concatenate(last, 0), in[Layer::kHidden].shape()));
  }
  return results;
}

Values layer_gradient(Cell::Kind kind, const Backward& backward) {
  prim::RecurrentGradient primitive;
  primitive.cell = kind;
  primitive.of_parameters = backward.needed[Layer::kMatrices] || backward.needed[Layer::kBiases];
  Values operands = backward.inputs;
  operands.insert(operands.end(), {backward.outputs.front(), backward.outputs.back()});
  for (int i = 0; i <= primitive.state_count(); ++i) operands.push_back(backward.gradient(i));
  std::vector<TensorType> types;
  for (const Value& input : backward.inputs) types.push_back(input.type());
  types.push_back(record_type());
  Values gradients = apply(share(primitive), operands, types);
  gradients.pop_back();
  return gradients;
}

}  // namespace

Values run_layer_at_once(Cell::Kind kind, const Values& operands) {
  prim::Recurrent primitive;
  primitive.cell = kind;
  primitive.keeps_record = Tracer::current().tape() != nullptr;
  const Value& data = operands[Layer::kData];
  const TensorType& state = operands[Layer::kHidden].type();
  std::vector<TensorType> types(1 + primitive.state_count(), state);
  types[0].shape = {data.extent(0), data.extent(1), state.shape[0] * state.shape[2]};
  if (primitive.keeps_record) types.push_back(record_type());
  Values results = apply(
      share(primitive), operands, types,
      first_order_only([kind](const Backward& backward) { return layer_gradient(kind, backward); },
                       [kind](const Values& in) { return unroll_layer({kind}, in); }));
  results.resize(1 + primitive.state_count());
  return results;
}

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
