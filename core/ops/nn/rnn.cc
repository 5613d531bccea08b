// A stack of recurrent layers whose parameters are packed into one vector.
#include <limits>

#include "ops/nn/dropout.h"
#include "ops/nn/recurrence.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Rnn : Operation {
  // Time steps times layers times directions. Each is a few kernels of the compiled program.
  static constexpr int64_t kMaxUnrolledSteps = 1 << 18;
  static constexpr size_t kData = 0;
  static constexpr size_t kParameters = 1;
  static constexpr size_t kFirstState = 2;

  int state_size = 0;
  int num_layers = 0;
  bool bidirectional = false;
  std::string mode;
  double p = 0;
  bool state_outputs = false;
  std::optional<int64_t> projection_size;
  std::optional<double> lstm_state_clip_min;
  std::optional<double> lstm_state_clip_max;
  bool lstm_state_clip_nan = false;
  bool use_sequence_length = false;

  Cell cell;

  void declare(Declaration& op) override {
    op.name("RNN", {"_npx_rnn"});
    op.doc(
        "Runs recurrent layers over a sequence. Steps times layers times directions may be at most "
        "262144.");
    op.input("data", "The sequence: (steps, batch, features).");
    op.input("parameters",
             "For each layer and direction the input, hidden and projection weights; then for each "
             "the input and hidden biases.",
             InputRole::kWeight);
    op.input("state", "The first hidden state: (layers * directions, batch, size).");
    op.input("state_cell",
             "The first memory of an LSTM: (layers * directions, batch, state_size).");
    op.input("sequence_length", "The number of steps of each example.");
    op.attribute("state_size", state_size, "The number of units in a layer.")
        .required()
        .at_least(1);
    op.attribute("num_layers", num_layers, "The number of layers.").required().at_least(1);
    op.attribute("bidirectional", bidirectional, "Run each layer backward in time as well.");
    op.attribute("mode", mode, "The kind of cell.")
        .required()
        .choices({"rnn_relu", "rnn_tanh", "lstm", "gru"});
    op.attribute("p", p, "The dropout between layers, in training.").range(0, 1);
    op.attribute("state_outputs", state_outputs, "Also output the last states.");
    op.attribute("projection_size", projection_size,
                 "The size that an LSTM's hidden state is projected to.")
        .at_least(1);
    op.attribute("lstm_state_clip_min", lstm_state_clip_min,
                 "The lower bound on an LSTM's memory.");
    op.attribute("lstm_state_clip_max", lstm_state_clip_max,
                 "The upper bound on an LSTM's memory.");
    op.attribute("lstm_state_clip_nan", lstm_state_clip_nan,
                 "Where there are bounds, replace NaN by the lower one.");
    op.attribute("use_sequence_length", use_sequence_length,
                 "End each example at its own length. Later outputs are 0.");
  }

  void configure(Signature& signature) override {
    cell.kind = mode == "lstm"       ? Cell::Kind::kLstm
                : mode == "gru"      ? Cell::Kind::kGru
                : mode == "rnn_relu" ? Cell::Kind::kRelu
                                     : Cell::Kind::kTanh;
    if (lstm_state_clip_min || lstm_state_clip_max) {
      MOXIE_REQUIRE(lstm_state_clip_min && lstm_state_clip_min <= lstm_state_clip_max,
                    "expected both lstm_state_clip_min and lstm_state_clip_max, in rising order");
      cell.clipping = {lstm_state_clip_min.value_or(0), lstm_state_clip_max.value_or(0),
                       lstm_state_clip_nan};
    }
    MOXIE_REQUIRE(is_lstm() || (!projection_size && !cell.clipping),
                  "expected mode 'lstm' for projection or clipping, found '{}'", mode);
    if (!is_lstm()) signature.drop_input("state_cell");
    if (!use_sequence_length) signature.drop_input("sequence_length");
    if (state_outputs) signature.outputs.emplace_back("state_output");
    if (state_outputs && is_lstm()) signature.outputs.emplace_back("statecell_output");
  }

  bool is_lstm() const { return cell.kind == Cell::Kind::kLstm; }
  size_t state_count() const { return is_lstm() ? 2 : 1; }
  size_t length_input() const { return kFirstState + state_count(); }
  int64_t directions() const { return bidirectional ? 2 : 1; }
  int64_t cell_count() const { return num_layers * directions(); }
  int64_t gate_size() const { return cell.gate_count() * state_size; }
  int64_t hidden_size() const { return projection_size.value_or(state_size); }
  int64_t output_size() const { return checked_multiply(directions(), hidden_size()); }

  int64_t parameter_count(int64_t features) const {
    const int64_t inputs = checked_add(features, checked_multiply(num_layers - 1, output_size()));
    const int64_t columns =
        checked_add(checked_multiply(directions(), inputs),
                    checked_multiply(cell_count(), checked_add(hidden_size(), 2)));
    const int64_t projections =
        Dims{cell_count(), projection_size.value_or(0), state_size}.product();
    return checked_add(checked_multiply(gate_size(), columns), projections);
  }

  // Unknown if no number of features gives that many parameters.
  int64_t features_for(int64_t parameters) const {
    const int64_t rest = parameters - parameter_count(0);
    const int64_t each = directions() * gate_size();
    return rest > 0 && rest % each == 0 ? rest / each : kUnknownExtent;
  }

  // What the rest says about the data. Contradictions are left for the way forward to report.
  Shape data_shape(const ShapeFacts& shapes) const {
    Shape data = shapes.input(kData);
    const auto learn = [&](int axis, const Shape& other, int rank, int other_axis) {
      if (data[axis] == kUnknownExtent && other.rank() == rank) data[axis] = other[other_axis];
    };
    learn(0, shapes.output(), 3, 0);
    for (size_t i = 0; i < shapes.output_count(); ++i) learn(1, shapes.output(i), 3, 1);
    for (size_t i = 0; i < state_count(); ++i) learn(1, shapes.input(kFirstState + i), 3, 1);
    if (use_sequence_length) learn(1, shapes.input(length_input()), 1, 0);
    const Shape& parameters = shapes.input(kParameters);
    if (parameters.is_complete()) learn(2, {features_for(parameters.count())}, 1, 0);
    return data;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(kData, Shape::of_rank(3));
    const Shape data = data_shape(shapes);
    shapes.set_input(kData, data);
    if (data[2] != kUnknownExtent) shapes.set_input(kParameters, {parameter_count(data[2])});
    shapes.set_output(0, {data[0], data[1], output_size()});
    for (size_t i = 0; i < state_count(); ++i) {
      const Shape state{cell_count(), data[1], i == 0 ? hidden_size() : state_size};
      shapes.set_input(kFirstState + i, state);
      if (state_outputs) shapes.set_output(1 + i, state);
    }
    if (use_sequence_length) shapes.set_input(length_input(), {data[1]});
  }

  // Lengths may have a dtype of their own.
  void infer_types(TypeFacts& types) const override {
    types.unify(length_input());
    if (use_sequence_length && types.input(length_input()) == DType::kUnknown) {
      types.set_input(length_input(), types.input(kData));
    }
  }

  std::vector<CellParameters> unpack(const Value& packed, int64_t features) const {
    std::vector<CellParameters> cells(cell_count());
    std::vector<std::pair<Value*, Shape>> places;
    for (int64_t i = 0; i < cell_count(); ++i) {
      const int64_t inputs = i < directions() ? features : output_size();
      places.emplace_back(&cells[i].input_weights, Shape{gate_size(), inputs});
      places.emplace_back(&cells[i].hidden_weights, Shape{gate_size(), hidden_size()});
      if (projection_size)
        places.emplace_back(&cells[i].projection, Shape{hidden_size(), state_size});
    }
    for (CellParameters& each : cells) {
      places.emplace_back(&each.input_bias, Shape{gate_size()});
      places.emplace_back(&each.hidden_bias, Shape{gate_size()});
    }
    std::vector<int64_t> counts;
    for (const auto& [place, shape] : places) counts.push_back(shape.count());
    const Values parts = split(packed, 0, counts);
    for (size_t i = 0; i < parts.size(); ++i)
      *places[i].first = reshape(parts[i], places[i].second);
    return cells;
  }

  static Value valid_rows(const Value& lengths, int64_t steps, DType dtype) {
    const Value time = along_axis(iota(steps, DType::kInt64), 0, 2);
    const Value is_valid = less(time, cast(stop_gradient(lengths), DType::kInt64));
    return reshape(cast(is_valid, dtype), {is_valid.shape().count(), 1});
  }

  // The output, and the last states.
  Values run_layers(const Inputs& in) const {
    const DType wide = compute_type(in[kData].dtype());
    const auto as_rows = [&](const Value& x) {
      return reshape(cast(x, wide), {x.shape().slice(0, 2).product(), x.extent(2)});
    };
    Sequence sequence{as_rows(in[kData]), in[kData].extent(0)};
    if (use_sequence_length)
      sequence.is_valid = valid_rows(in[length_input()], sequence.steps, wide);
    const auto parameters = unpack(cast(in[kParameters], wide), in[kData].extent(2));
    Values hidden = split_evenly(as_rows(in[kFirstState]), 0, cell_count());
    Values memory = is_lstm() ? split_evenly(as_rows(in[kFirstState + 1]), 0, cell_count())
                              : Values(cell_count());

    for (int64_t first = 0; first < cell_count(); first += directions()) {
      if (first > 0 && p > 0 && is_training()) {
        sequence.rows = sequence.rows * dropout_mask(sequence.rows.type(), p);
      }
      Values outputs;
      for (int64_t i = first; i < first + directions(); ++i) {
        CellState state{hidden[i], memory[i]};
        outputs.push_back(unroll(cell, parameters[i], sequence, i > first, state));
        hidden[i] = state.hidden;
        memory[i] = state.memory;
      }
      sequence.rows = concatenate(outputs, 1);
    }
    Values results{sequence.rows};
    if (state_outputs) results.push_back(concatenate(hidden, 0));
    if (state_outputs && is_lstm()) results.push_back(concatenate(memory, 0));
    return results;
  }

  // cuDNN counts in 32 bits, takes lengths only from the host, and treats NaN otherwise in
  // clipping.
  bool has_primitive(const Inputs& in) const {
    const Shape& data = in[kData].shape();
    const int64_t widest = std::max(data[2], directions() * gate_size());
    const int64_t largest =
        std::max(Dims{data[0], data[1], widest}.product(), in[kParameters].shape().count());
    return !Tracer::current().device().is_host() && !use_sequence_length && !projection_size &&
           !cell.clipping && data[2] > 0 && largest <= std::numeric_limits<int>::max();
  }

  // As `run_layers`, with a primitive for each layer.
  Values run_layers_at_once(const Inputs& in) const {
    const DType wide = compute_type(in[kData].dtype());
    std::vector<int64_t> counts;
    for (int layer = 0; layer < num_layers; ++layer) {
      const int64_t features = layer == 0 ? in[kData].extent(2) : output_size();
      counts.push_back(directions() * gate_size() * (features + state_size));
    }
    counts.insert(counts.end(), num_layers, directions() * gate_size() * 2);
    const Values parameters = split(cast(in[kParameters], wide), 0, counts);
    std::vector<Values> states;
    for (size_t i = 0; i < state_count(); ++i) {
      states.push_back(split_evenly(cast(in[kFirstState + i], wide), 0, num_layers));
    }

    Value sequence = cast(in[kData], wide);
    for (int layer = 0; layer < num_layers; ++layer) {
      if (layer > 0 && p > 0 && is_training())
        sequence = sequence * dropout_mask(sequence.type(), p);
      Values operands{sequence, parameters[layer], parameters[num_layers + layer]};
      for (const Values& state : states) operands.push_back(state[layer]);
      const Values results = run_layer_at_once(cell.kind, operands);
      sequence = results[0];
      for (size_t i = 0; i < states.size(); ++i) states[i][layer] = results[1 + i];
    }
    Values results{sequence};
    for (size_t i = 0; state_outputs && i < states.size(); ++i) {
      results.push_back(concatenate(states[i], 0));
    }
    return results;
  }

  Values compute(Inputs& in) const override {
    const Value& data = in[kData];
    require_floating(data);
    MOXIE_REQUIRE(std::max<int64_t>(data.extent(0), 1) <= kMaxUnrolledSteps / cell_count(),
                  "expected at most {} steps in all layers and directions, found {} in each of {}",
                  kMaxUnrolledSteps, data.extent(0), cell_count());
    const Shape output{data.extent(0), data.extent(1), output_size()};
    Values results;
    if (output.contains(0)) {
      results = {full({output, data.dtype()}, 0)};
      for (size_t i = 0; state_outputs && i < state_count(); ++i)
        results.push_back(in[kFirstState + i]);
      return results;
    }
    results = has_primitive(in) ? run_layers_at_once(in) : run_layers(in);
    for (size_t i = 0; i < results.size(); ++i) {
      const Shape& shape = i == 0 ? output : in[kFirstState + i - 1].shape();
      results[i] = reshape(cast(results[i], data.dtype()), shape);
    }
    return results;
  }
};

const Register<Rnn> rnn;

}  // namespace
}  // namespace moxie
