// RNN, LSTM and GRU, as cells that take one step and as the RNN operator on whole sequences.
#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

constexpr int kMostStacked = 1000;

// The value is the number of gates.
enum Cell : uint8_t { kPlain = 1, kGru = 3, kLstm = 4 };

struct Gated : BuiltinLayer {
  explicit Gated(Cell kind) : cell(kind) {}

  Cell cell;
  int hidden_size = 0;
  int input_size = 0;
  DType dtype = DType::kFloat32;
  static constexpr const char* kParts[] = {"i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias"};
  std::string initializers[4] = {"", "", "zeros", "zeros"};

  void declare(Schema& schema) override {
    schema.attribute("hidden_size", hidden_size, "The size of the state.").required().at_least(1);
    schema.attribute("input_size", input_size, "The number of features, if known.").at_least(0);
    schema.attribute("dtype", dtype, "That of the parameters.");
    for (int i = 0; i < 4; ++i) {
      schema.attribute(fmt::format("{}_initializer", kParts[i]), initializers[i],
                       "Those parameters' own initializer.");
    }
  }

  size_t state_count() const { return cell == kLstm ? 2 : 1; }

  void add_parts(int64_t inputs, const std::string& prefix, const std::string& saved_prefix) {
    const int64_t rows = int64_t{cell} * hidden_size;
    const Shape shapes[] = {{rows, inputs}, {rows, hidden_size}, {rows}, {rows}};
    for (int i = 0; i < 4; ++i) {
      add_parameter(prefix + kParts[i], {shapes[i], dtype, initializers[i]},
                    saved_prefix + kParts[i]);
    }
  }
};

// From an input and the states to an output and the next states.
struct Step : Gated {
  using Gated::Gated;

  std::string activation = "tanh";
  std::string recurrent_activation = "sigmoid";

  void declare(Schema& schema) override {
    Gated::declare(schema);
    if (cell != kGru) schema.attribute("activation", activation, "That of the state.");
    if (cell == kLstm) {
      schema.attribute("recurrent_activation", recurrent_activation, "That of the gates.");
    }
  }
  void build() override { add_parts(deferred(input_size), "", ""); }

  bool takes_input_count(size_t count) const override { return count == 1 + state_count(); }
  std::string_view input_names() const override {
    return cell == kLstm ? "an input and two states" : "an input and a state";
  }

  // None of these broadcasts, so that a state's batch size can be inferred from the input's.
  static Symbol add(const Symbol& x, const Symbol& y) { return call("elemwise_add", {x, y}); }
  static Symbol mul(const Symbol& x, const Symbol& y) { return call("elemwise_mul", {x, y}); }
  Symbol squash(const Symbol& x) const {
    return call("Activation", {x}, {{"act_type", activation}});
  }
  Symbol gate(const Symbol& x) const {
    return call("Activation", {x}, {{"act_type", recurrent_activation}});
  }
  Symbols split(const Symbol& x) const {
    return outputs_of(call("SliceChannel", {x}, {{"num_outputs", text(int{cell})}}));
  }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    const auto project = [&](size_t i) {
      return call("FullyConnected", {in[i], parameters[i], parameters[i + 2]},
                  {{"num_hidden", std::to_string(int64_t{cell} * hidden_size)}});
    };
    const Symbol from_input = project(0);
    const Symbol from_state = project(1);
    if (cell == kLstm) {
      const Symbols sums = split(add(from_input, from_state));
      const Symbol memory = add(mul(gate(sums[1]), in[2]), mul(gate(sums[0]), squash(sums[2])));
      const Symbol output = mul(gate(sums[3]), squash(memory));
      return Symbol::group(Symbols{output, output, memory});
    }
    const Symbol output = cell == kGru ? blend(split(from_input), split(from_state), in[1])
                                       : squash(add(from_input, from_state));
    return Symbol::group(Symbols{output, output});
  }

  // A GRU's next state.
  Symbol blend(const Symbols& from_input, const Symbols& from_state, const Symbol& state) const {
    const Symbol reset = gate(add(from_input[0], from_state[0]));
    const Symbol kept = gate(add(from_input[1], from_state[1]));
    const Symbol candidate = squash(add(from_input[2], mul(reset, from_state[2])));
    return add(candidate, mul(kept, call("elemwise_sub", {state, candidate})));
  }
};

struct Recurrent : Gated {
  using Gated::Gated;

  int num_layers = 1;
  std::string activation = "relu";
  std::string layout = "TNC";
  double dropout = 0;
  bool bidirectional = false;

  void declare(Schema& schema) override {
    Gated::declare(schema);
    schema.attribute("num_layers", num_layers, "How many are stacked.").range(1, kMostStacked);
    if (cell == kPlain) {
      schema.attribute("activation", activation, "That of the state.").choices({"relu", "tanh"});
    }
    schema.attribute("layout", layout, "The order of time and batch.").choices({"NTC", "TNC"});
    schema.attribute("dropout", dropout, "The dropout between layers.").range(0, 1);
    schema.attribute("bidirectional", bidirectional, "Whether layers run both ways.");
  }

  int directions() const { return bidirectional ? 2 : 1; }

  void build() override {
    for (int layer = 0; layer < num_layers; ++layer) {
      const int64_t inputs =
          layer == 0 ? deferred(input_size) : int64_t{directions()} * hidden_size;
      for (const char side : std::string_view("lr", directions())) {
        // Gluon's files name these as the parameters of a stack of cells.
        const std::string inner = bidirectional ? fmt::format("{}_cell.", side) : "";
        add_parts(inputs, fmt::format("{}{}_", side, layer),
                  fmt::format("_unfused.{}.{}", layer, inner));
      }
    }
  }

  bool takes_input_count(size_t count) const override {
    return count == 1 || count == 1 + state_count();
  }
  std::string_view input_names() const override {
    return cell == kLstm ? "a sequence, alone or with two states"
                         : "a sequence, alone or with a state";
  }

  // All matrices, and then all biases.
  static Symbol packed(const Symbols& parameters) {
    Symbols parts;
    for (const bool is_bias : {false, true}) {
      for (size_t i = 0; i < parameters.size(); ++i) {
        if ((i % 4 >= 2) != is_bias) continue;
        parts.push_back(call("Reshape", {parameters[i]}, {{"shape", "(-1,)"}}));
      }
    }
    return call("_rnn_param_concat", parts, {{"dim", "0"}});
  }

  // Made from the sequence, so that it follows the batch size.
  Symbol zero_state(const Symbol& sequence) const {
    const Symbol column =
        call("slice", {sequence}, {{"begin", "(0, None, 0)"}, {"end", "(1, None, 1)"}});
    return call("broadcast_axis", {call("zeros_like", {column})},
                {{"axis", "(0, 2)"}, {"size", text(Dims{num_layers * directions(), hidden_size})}});
  }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    const auto swapped = [&](const Symbol& x) { return layout == "TNC" ? x : swap_axes(x, 0, 1); };
    const bool has_states = in.size() > 1;
    Symbols operands{swapped(in[0]), packed(parameters)};
    operands.insert(operands.end(), in.begin() + 1, in.end());
    if (!has_states) operands.resize(2 + state_count(), zero_state(operands[0]));
    const std::string mode = cell == kLstm ? "lstm" : cell == kGru ? "gru" : "rnn_" + activation;
    Symbols outputs = outputs_of(call("RNN", operands,
                                      {{"mode", mode},
                                       {"state_size", text(hidden_size)},
                                       {"num_layers", text(num_layers)},
                                       {"bidirectional", text(bidirectional)},
                                       {"p", text(dropout)},
                                       {"state_outputs", text(has_states)}}));
    outputs[0] = swapped(outputs[0]);
    return Symbol::group(outputs);
  }
};

constexpr CatalogEntry<Layer> kLayers[] = {
    {"rnn", make_builtin<Recurrent, kPlain>}, {"lstm", make_builtin<Recurrent, kLstm>},
    {"gru", make_builtin<Recurrent, kGru>},   {"rnncell", make_builtin<Step, kPlain>},
    {"lstmcell", make_builtin<Step, kLstm>},  {"grucell", make_builtin<Step, kGru>},
};

}  // namespace

LayerCatalog recurrent_layers() { return kLayers; }

}  // namespace moxie::nn
