// RNN, LSTM and GRU: the RNN operator, with a parameter for each of its matrices and biases.
#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

constexpr int kMostStacked = 1000;

struct Recurrent : BuiltinLayer {
  // The value is the number of gates.
  enum Cell : uint8_t { kPlain = 1, kGru = 3, kLstm = 4 };
  explicit Recurrent(Cell kind) : cell(kind) {}

  Cell cell;
  int hidden_size = 0;
  int num_layers = 1;
  int input_size = 0;
  std::string activation = "relu";
  std::string layout = "TNC";
  double dropout = 0;
  bool bidirectional = false;
  DType dtype = DType::kFloat32;
  static constexpr const char* kParts[] = {"i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias"};
  std::string initializers[4] = {"", "", "zeros", "zeros"};

  void declare(Schema& schema) override {
    schema.attribute("hidden_size", hidden_size, "The size of the state.").required().at_least(1);
    schema.attribute("num_layers", num_layers, "How many are stacked.").range(1, kMostStacked);
    if (cell == kPlain) {
      schema.attribute("activation", activation, "That of the state.").choices({"relu", "tanh"});
    }
    schema.attribute("layout", layout, "The order of time and batch.").choices({"NTC", "TNC"});
    schema.attribute("dropout", dropout, "The dropout between layers.").range(0, 1);
    schema.attribute("bidirectional", bidirectional, "Whether layers run both ways.");
    schema.attribute("input_size", input_size, "The number of features, if known.").at_least(0);
    schema.attribute("dtype", dtype, "That of the parameters.");
    for (int i = 0; i < 4; ++i) {
      schema.attribute(fmt::format("{}_initializer", kParts[i]), initializers[i],
                       "Those parameters' own initializer.");
    }
  }

  int directions() const { return bidirectional ? 2 : 1; }
  size_t state_count() const { return cell == kLstm ? 2 : 1; }

  void build() override {
    const int64_t units = hidden_size;
    const int64_t rows = int{cell} * units;
    for (int layer = 0; layer < num_layers; ++layer) {
      const int64_t inputs = layer == 0 ? deferred(input_size) : directions() * units;
      const Shape shapes[] = {{rows, inputs}, {rows, units}, {rows}, {rows}};
      for (const char side : std::string_view("lr", directions())) {
        // Gluon's files name these as the parameters of a stack of cells.
        const std::string inner = bidirectional ? fmt::format("{}_cell.", side) : "";
        for (int i = 0; i < 4; ++i) {
          add_parameter(fmt::format("{}{}_{}", side, layer, kParts[i]),
                        {shapes[i], dtype, initializers[i]},
                        fmt::format("_unfused.{}.{}{}", layer, inner, kParts[i]));
        }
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
    {"rnn", make_builtin<Recurrent, Recurrent::kPlain>},
    {"lstm", make_builtin<Recurrent, Recurrent::kLstm>},
    {"gru", make_builtin<Recurrent, Recurrent::kGru>},
};

}  // namespace

LayerCatalog recurrent_layers() { return kLayers; }

}  // namespace moxie::nn
