#include "layers.h"

#include <nnvm/c_api.h>

#include <algorithm>

#include "reports.h"
#include "text.h"

namespace moxie::cli {
namespace {

constexpr const char* kMean = "standardize_mean";
constexpr const char* kDeviation = "standardize_deviation";

std::vector<std::string> list_names(int (*list)(SymbolHandle, uint32_t*, const char***),
                                    SymbolHandle symbol) {
  uint32_t count = 0;
  const char** names = nullptr;
  check(list(symbol, &count, &names));
  return {names, names + count};
}

// Whether the node only turns the network's scores into a result.
bool is_ending(const Summary::Node& node) {
  const std::string op = to_lower(node.op == "_onnx" ? node.attributes.at("type") : node.op);
  return op.ends_with("output") || op.find("softmax") != std::string::npos || op == "identity" ||
         node.name.starts_with("unstandardize_") || node.name == "scores0";
}

Symbol constant(const std::string& name, const Shape& shape, const std::vector<float>& values,
                std::vector<NamedArray>& weights) {
  Symbol variable = make_variable(name);
  set_attribute(variable, "__shape__", to_text(shape));
  set_attribute(variable, "__init__", name == kMean ? R"(["zero", {}])" : R"(["one", {}])");
  set_attribute(variable, "__lr_mult__", "0");  // for whoever trains it further in another language
  weights.push_back({fmt::format("arg:{}", name), make_array(shape, values)});
  return variable;
}

}  // namespace

Symbol make_variable(const std::string& name) {
  Symbol variable;
  check(MXSymbolCreateVariable(name.c_str(), variable.out()));
  return variable;
}

Symbol apply(const char* op, const std::string& name, std::vector<SymbolHandle> inputs,
             Options attributes) {
  OpHandle creator = nullptr;
  check(NNGetOpHandle(op, &creator));
  Symbol node;
  check(MXSymbolCreateAtomicSymbol(creator, attributes.size(), attributes.keys(),
                                   attributes.values(), node.out()));
  check(MXSymbolCompose(node, name.c_str(), inputs.size(), nullptr, inputs.data()));
  return node;
}

Symbol dense(const std::string& name, SymbolHandle input, int64_t units) {
  return apply("FullyConnected", name, {input}, {{"num_hidden", std::to_string(units)}});
}

std::string name_of(SymbolHandle node) {
  const char* name = nullptr;
  int has_name = 0;
  check(MXSymbolGetName(node, &name, &has_name));
  return has_name ? name : "";
}

std::string attribute_of(SymbolHandle node, const std::string& key) {
  const char* value = nullptr;
  int has_value = 0;
  check(MXSymbolGetAttr(node, key.c_str(), &value, &has_value));
  return has_value ? value : "";
}

void set_attribute(SymbolHandle node, const std::string& key, const std::string& value) {
  check(MXSymbolSetAttr(node, key.c_str(), value.c_str()));
}

std::vector<Symbol> variables_of(SymbolHandle symbol) {
  SymbolHandle* handles = nullptr;
  int count = 0;
  check(MXSymbolGetInputSymbols(symbol, &handles, &count));
  return std::vector<Symbol>(handles, handles + count);
}

std::vector<std::string> arguments_of(SymbolHandle symbol) {
  return list_names(MXSymbolListArguments, symbol);
}

Symbol output_of(SymbolHandle network, const std::string& layer) {
  Symbol internals;
  check(MXSymbolGetInternals(network, internals.out()));
  const std::vector<std::string> names = list_names(MXSymbolListOutputs, internals);
  // From the end, since names may repeat.
  for (size_t i = names.size(); i-- > 0;) {
    if (names[i] != layer && names[i] != layer + "_output" && names[i] != layer + "_output0") {
      continue;
    }
    Symbol output;
    check(MXSymbolGetOutput(internals, i, output.out()));
    return output;
  }
  fail("the model has no layer '{}'; 'moxie inspect' lists them", layer);
}

std::string feature_layer(SymbolHandle network) {
  const Summary summary = summarize(network);
  const auto input_of = [&](const Summary::Node* node) {
    return &summary.nodes.at(node->inputs.at(0).node);
  };
  const Summary::Node* node = &summary.nodes.at(summary.outputs.front().node);
  while (!node->inputs.empty() && is_ending(*node)) node = input_of(node);
  return (node->op == "FullyConnected" ? input_of(node) : node)->name;
}

void fix_batch_statistics(SymbolHandle network) {
  const Summary summary = summarize(network);
  for (const Summary::Node& node : summary.nodes) {
    if (node.op.starts_with("BatchNorm")) {
      set_attribute(output_of(network, node.name), "use_global_stats", "True");
    }
  }
}

Symbol with_standardized_input(SymbolHandle network, SymbolHandle input, const Scaling& scaling,
                               const Shape& row, std::vector<NamedArray>& weights) {
  Shape shape(row.size() + 1, 1);
  shape.at(1) = std::ssize(scaling.mean);
  Symbol net = apply("broadcast_sub", "standardize_shift",
                     {input, constant(kMean, shape, scaling.mean, weights)});
  net = apply("broadcast_div", "standardize_scale",
              {net, constant(kDeviation, shape, scaling.deviation, weights)});
  if (scaling.fills_gaps) {
    net = apply("where", "standardize_fill",
                {apply("_equal", "standardize_known", {input, input}), net,
                 apply("zeros_like", "standardize_zero", {input})});
  }
  Symbol result;
  check(MXSymbolCopy(network, result.out()));
  // A saved symbol that starts afresh has these layers, and lacks only their arrays.
  if (std::ranges::any_of(arguments_of(network), is_constant)) return result;
  const std::string name = name_of(input);
  const char* key = name.c_str();
  SymbolHandle replacement = net;
  check(MXSymbolCompose(result, nullptr, 1, &key, &replacement));
  return result;
}

bool is_constant(const std::string& name) { return name == kMean || name == kDeviation; }

Symbol with_softmax_loss(SymbolHandle network, size_t output_count) {
  const Summary summary = summarize(network);
  const Summary::Node& last = summary.nodes.at(summary.outputs.front().node);
  if (output_count == 1 && last.op == "FullyConnected" && !last.attributes.contains("flatten")) {
    return apply("SoftmaxOutput", "softmax", {network});
  }
  std::vector<Symbol> parts;
  for (size_t i = 0; i < output_count; ++i) {
    Symbol output;
    check(MXSymbolGetOutput(network, i, output.out()));
    parts.push_back(apply("Flatten", "scores" + std::to_string(i), {output}));
  }
  const Symbol scores = output_count == 1 ? std::move(parts.front())
                                          : apply("Concat", "scores", {parts.begin(), parts.end()},
                                                  {{"num_args", std::to_string(output_count)}});
  return apply("SoftmaxOutput", "softmax", {scores});
}

Symbol with_squared_loss(SymbolHandle network, const Scaling& targets) {
  const double deviation = targets.deviation.at(0);
  Symbol net = apply("_mul_scalar", "unstandardize_scale", {network},
                     {{"scalar", fmt::to_string(targets.deviation[0])}});
  net = apply("_plus_scalar", "unstandardize_shift", {net},
              {{"scalar", fmt::to_string(targets.mean.at(0))}});
  return apply("LinearRegressionOutput", "regression", {net},
               {{"grad_scale", fmt::to_string(1 / (deviation * deviation))}});
}

}  // namespace moxie::cli
