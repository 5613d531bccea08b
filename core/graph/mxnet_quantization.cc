#include "graph/mxnet_quantization.h"

#include "graph/building.h"
#include "graph/graph.h"

namespace moxie {
namespace {

constexpr std::string_view kRoundingOperator = "_contrib_quantize_v2";
constexpr std::string_view kQuantized = "quantized_";
constexpr std::string_view kRequantized = "requantize_";

struct Form {
  std::string_view real;
  std::string_view quantized;
  bool has_weights = false;    // that become bytes
  bool gives_sums = false;     // of int32
  bool rounds_itself = false;  // into a calibrated range
};

constexpr Form kForms[] = {
    {"Convolution", "_contrib_quantized_conv", true, true},
    {"FullyConnected", "_contrib_quantized_fully_connected", true, true},
    {"elemwise_add", "_contrib_quantized_elemwise_add", false, true},
    {"BatchNorm", "_contrib_quantized_batch_norm", false, false, true},
    {"Activation", "_contrib_quantized_act"},
    {"Pooling", "_contrib_quantized_pooling"},
    {"Flatten", "_contrib_quantized_flatten"},
    {"Concat", "_contrib_quantized_concat"},
};

bool has_one_of(const Node& node, const char* key, std::initializer_list<std::string_view> values) {
  const auto found = node.attributes.find(key);
  return found == node.attributes.end() || std::ranges::count(values, found->second) > 0;
}

// Bytes, and the two ends of their range.
using Triple = std::vector<Symbol>;

Triple parts_of(const Symbol& node) { return {node.output(0), node.output(1), node.output(2)}; }

class Quantizer {
 public:
  Quantizer(const Symbol& symbol, const QuantizationRequest& request)
      : graph_(symbol),
        request_(request),
        real_(graph_.entry_count()),
        bytes_(graph_.entry_count()),
        is_made_as_bytes_(graph_.entry_count()) {
    graph_.require_composed();
  }

  QuantizedSymbol run() && {
    for (const NodePtr& node : graph_.nodes()) {
      if (const Form* form = form_of(*node)) {
        quantize(*node, *form);
        continue;
      }
      for (Entry& input : node->inputs) input = real(input);
    }
    std::vector<Entry> outputs;
    for (const Entry& output : graph_.symbol().outputs()) outputs.push_back(real(output));
    return {Symbol(std::move(outputs)), std::move(calibrated_)};
  }

 private:
  const Form* form_of(const Node& node) const {
    if (node.is_variable() || node.visible_output_count() != 1) return nullptr;
    const Form* form = std::ranges::find(kForms, node.op->name(), &Form::real);
    if (form == std::end(kForms) || request_.excluded_nodes.contains(node.name) ||
        request_.excluded_operators.contains(node.op->name()) ||
        !has_one_of(node, "act_type", {"relu"}) || !has_one_of(node, "pool_type", {"max", "avg"})) {
      return nullptr;
    }
    const auto is_bytes = [&](const Entry& input) {
      return bool{is_made_as_bytes_[graph_.entry_id(input)]};
    };
    return form->has_weights || request_.quantizes_all || std::ranges::any_of(node.inputs, is_bytes)
               ? form
               : nullptr;
  }

  Entry real(const Entry& entry) {
    const size_t id = graph_.entry_id(entry);
    if (!is_made_as_bytes_[id]) return entry;
    if (!real_[id].node)
      real_[id] = make_node("_contrib_dequantize", entry.node->name + "_dequantize", {}, bytes_[id])
                      .outputs()[0];
    return real_[id];
  }

  const Triple& bytes(const Entry& entry, bool is_weight) {
    Triple& known = bytes_[graph_.entry_id(entry)];
    if (!known.empty()) return known;
    const std::string name = output_name(entry);
    if (is_weight && entry.node->is_variable() && request_.offline.contains(name)) {
      for (const char* part : {"", "_min", "_max"})
        known.push_back(Symbol::variable(name + "_quantize" + part));
      return known;
    }
    if (!is_weight || !name.ends_with("bias")) calibrated_.push_back(name);
    return known = parts_of(make_node(kRoundingOperator, name + "_quantize",
                                      {{"out_type", is_weight ? "int8" : request_.dtype}},
                                      {{Symbol({entry})}}));
  }

  void quantize(const Node& node, const Form& form) {
    std::vector<Symbol> inputs;
    std::vector<Symbol> ranges;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_weight = node.operation->signature().inputs[i].is_stored();
      if (is_weight && !form.has_weights) {
        inputs.push_back(Symbol({real(node.inputs[i])}));
        continue;
      }
      const Triple& parts = bytes(node.inputs[i], is_weight);
      inputs.push_back(parts[0]);
      ranges.insert(ranges.end(), parts.begin() + 1, parts.end());
    }
    inputs.insert(inputs.end(), ranges.begin(), ranges.end());
    Triple result = parts_of(
        make_node(form.quantized, std::string(kQuantized) + node.name, node.attributes, inputs));
    if (form.gives_sums)
      result = parts_of(make_node("_contrib_requantize", std::string(kRequantized) + node.name,
                                  {{"out_type", request_.dtype}}, result));
    if (form.gives_sums || form.rounds_itself) calibrated_.push_back(node.name + "_output");
    bytes_[graph_.entry_id(node)] = result;
    is_made_as_bytes_[graph_.entry_id(node)] = true;
  }

  const Graph graph_;
  const QuantizationRequest& request_;
  // Of each entry, as far as they have been made.
  std::vector<Entry> real_;
  std::vector<Triple> bytes_;
  std::vector<bool> is_made_as_bytes_;
  std::vector<std::string> calibrated_;
};

// The name of the original's output that the node rounds; empty if there is none.
std::string calibrated_name(const Node& node) {
  if (node.is_variable() || node.inputs.empty() || !node.op->has_attribute("min_calib_range"))
    return "";
  if (node.op->name() == kRoundingOperator) return output_name(node.inputs[0]);
  // A sum stays int32, for the node after it.
  const Form* form = std::ranges::find(kForms, node.op->name(), &Form::quantized);
  const std::string_view prefix =
      form != std::end(kForms) && form->rounds_itself ? kQuantized : kRequantized;
  return node.name.starts_with(prefix) ? node.name.substr(prefix.size()) + "_output" : "";
}

}  // namespace

QuantizedSymbol use_quantized_operators(const Symbol& symbol, const QuantizationRequest& request) {
  return Quantizer(symbol, request).run();
}

void set_calibration(const Symbol& symbol,
                     const std::map<std::string, std::pair<float, float>>& ranges) {
  const Graph graph(symbol);
  for (const NodePtr& node : graph.nodes()) {
    const auto found = ranges.find(calibrated_name(*node));
    if (found == ranges.end() || found->first.empty()) continue;
    node->attributes["min_calib_range"] = fmt::to_string(found->second.first);
    node->attributes["max_calib_range"] = fmt::to_string(found->second.second);
    node->configure();
  }
}

}  // namespace moxie
