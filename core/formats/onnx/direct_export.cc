// The operators that are written as ONNX's own, which needs no shapes.
#include "base/text.h"
#include "base/tuple.h"
#include "formats/onnx/fragment.h"
#include "ops/eager.h"

namespace moxie::onnx_format {
namespace {

using Names = std::vector<std::string>;
using Attributes = std::vector<NodeAttribute>;

// The opsets in which operators took other attributes, or came to mean something else.
constexpr std::pair<std::string_view, int> kChanges[] = {{"Clip", 11},
                                                         {"DFT", 20},
                                                         {"Dropout", 12},
                                                         {"GridSample", 20},
                                                         {"GroupNormalization", 21},
                                                         {"HammingWindow", 29},
                                                         {"Hardmax", 13},
                                                         {"LogSoftmax", 13},
                                                         {"Pad", 11},
                                                         {"Resize", 11},
                                                         {"RoiAlign", 16},
                                                         {"Scatter", 11},
                                                         {"Slice", 10},
                                                         {"Softmax", 13},
                                                         {"Split", 13},
                                                         {"Squeeze", 13},
                                                         {"TopK", 10},
                                                         {"Unsqueeze", 13},
                                                         {"Upsample", 10},
                                                         {"BatchNormalization", 9}};

// Text does not show whether 1 is an integer.
constexpr std::string_view kRealAttributes[] = {
    "alpha",   "beta",         "bias",  "clip", "cubic_coeff_a", "epsilon",  "extrapolation_value",
    "gamma",   "high",         "lambd", "low",  "mean",          "momentum", "scale",
    "softcap", "spatial_scale"};

bool is_unchanged(const onnx_ops::Attributes& node, int target) {
  const std::string& type = node.text("type");
  const int64_t opset = node.integer("opset", onnx_ops::kNewestOpset);
  const auto* change = std::ranges::find(kChanges, type, &std::pair<std::string_view, int>::first);
  int since = change == std::end(kChanges) ? 0 : change->second;
  if (type.starts_with("Reduce") && node.has_attribute("axes"))
    since = type == "ReduceSum" ? 13 : 18;
  if (type == "Split" && opset >= 13) since = 18;
  return opset >= since || target < since;
}

NodeAttribute typed(const onnx_ops::Attributes& node, const std::string& name,
                    const std::string& text) {
  if (name == "activations") {
    Names words;
    for (const std::string_view item : tuple_items(text)) words.emplace_back(trim(item));
    return {name, words};
  }
  if (text.starts_with('(')) return {name, node.integers(name)};
  if (std::ranges::count(kRealAttributes, name) > 0 ||
      (name == "seed" && node.text("type") != "Dropout"))
    return {name, node.number(name)};
  if (const auto whole = parse_integer(text)) return {name, *whole};
  return {name, text};
}

Array listed_tensor(const Node& node) {
  AttributeMap attributes = node.operation->attributes();
  attributes["type"] = "Constant";
  attributes["operands"] = "()";
  return invoke("_onnx", {}, attributes)[0];
}

Names write_onnx_node(Fragment& fragment, const Node& node, const Names& inputs) {
  const AttributeMap& text = node.operation->attributes();
  const onnx_ops::Attributes given(text);
  if (!is_unchanged(given, fragment.opset)) return {};
  Names operands;
  auto input = inputs.begin();
  for (const std::string_view kind : tuple_items(
           given.has_attribute("operands") ? std::string_view(given.text("operands")) : "data")) {
    operands.push_back(trim(kind) == "none" ? "" : *input++);
  }
  Attributes attributes;
  if (given.has_attribute("value")) attributes.push_back({"value", listed_tensor(node)});
  for (const auto& [name, value] : text) {
    if (!given.has_attribute("value") && !is_annotation(name) && !node.op->has_attribute(name))
      attributes.push_back(typed(given, name, value));
  }
  fragment.add(given.text("type"), operands, attributes, node.output_count());
  return fragment.results();
}

// A layer's attributes, as text that its operator has checked.
struct Layer {
  const AttributeMap& all;

  std::string_view text(std::string_view name, std::string_view otherwise) const {
    const auto found = all.find(name);
    return found == all.end() || found->second == "None" ? otherwise
                                                         : std::string_view(found->second);
  }
  bool flag(std::string_view name, bool otherwise) const {
    return parse_boolean(text(name, otherwise ? "1" : "0"));
  }
  double number(std::string_view name, double otherwise) const {
    return parse_real(text(name, "")).value_or(otherwise);
  }
  bool has_channels_first() const { return text("layout", "NC").starts_with("NC"); }

  Integers per_axis(std::string_view name, int64_t otherwise) const {
    const Dims given = parse_dims(text(name, "()"));
    return given.empty() ? Integers(parse_dims(text("kernel", "()")).size(), otherwise)
                         : integers_of(given);
  }

  Attributes window() const {
    Integers pads = per_axis("pad", 0);
    std::ranges::copy(per_axis("pad", 0), std::back_inserter(pads));
    return {{"kernel_shape", per_axis("kernel", 1)},
            {"strides", per_axis("stride", 1)},
            {"pads", pads}};
  }
};

std::string write_pooling(Fragment& fragment, const Layer& layer, const Names& inputs) {
  const std::string_view kind = layer.text("pool_type", "max");
  if ((kind != "max" && kind != "avg") || !layer.has_channels_first()) return "";
  if (layer.flag("global_pool", false))
    return fragment.add(kind == "max" ? "GlobalMaxPool" : "GlobalAveragePool", inputs);
  if (layer.text("pooling_convention", "valid") != "valid") return "";
  Attributes attributes = layer.window();
  if (kind == "avg")
    attributes.push_back({"count_include_pad", int64_t{layer.flag("count_include_pad", true)}});
  return fragment.add(kind == "max" ? "MaxPool" : "AveragePool", inputs, attributes);
}

std::string write_dense(Fragment& fragment, const Layer& layer, Names inputs, const Shape& data) {
  if (data.rank() != 2 && layer.flag("flatten", true))
    inputs[0] = fragment.add("Flatten", {inputs[0]});
  if (data.rank() == 2 || layer.flag("flatten", true))
    return fragment.add("Gemm", inputs, {{"transB", int64_t{1}}});
  const std::string product =
      fragment.add("MatMul", {inputs[0], fragment.add("Transpose", {inputs[1]})});
  return inputs.size() > 2 ? fragment.add("Add", {product, inputs[2]}) : product;
}

// The name of its only visible output; empty if ONNX has no such layer.
std::string write_layer(Fragment& fragment, const Node& node, Names inputs,
                        std::span<const TensorType> types) {
  const std::string& type = node.op->name();
  const Layer layer{node.operation->attributes()};
  if (type == "Pooling") return write_pooling(fragment, layer, inputs);
  if (type == "FullyConnected") return write_dense(fragment, layer, inputs, types[0].shape);
  if (type == "Flatten") return fragment.add("Flatten", inputs);
  if (type == "Convolution" && layer.has_channels_first()) {
    Attributes attributes = layer.window();
    attributes.push_back({"dilations", layer.per_axis("dilate", 1)});
    attributes.push_back({"group", static_cast<int64_t>(layer.number("num_group", 1))});
    return fragment.add("Conv", inputs, attributes);
  }
  if (type == "BatchNorm" && layer.number("axis", 1) == 1 && types[0].dtype == types[1].dtype) {
    if (layer.flag("fix_gamma", true))
      inputs[1] = fragment.add(
          "Expand", {fragment.scalar(1, types[1].dtype), fragment.extents(types[1].shape)});
    return fragment.add(
        "BatchNormalization", inputs,
        {{"epsilon", layer.number("eps", 1e-3)}, {"momentum", layer.number("momentum", 0.9)}});
  }
  if (type == "LayerNorm" && layer.number("axis", -1) == -1)
    return fragment.add("LayerNormalization", inputs, {{"epsilon", layer.number("eps", 1e-5)}});
  const bool scores_rows = type == "SoftmaxOutput" && types[0].shape.rank() == 2;
  if (scores_rows || (type == "softmax" && inputs.size() == 1 &&
                      layer.number("temperature", 1) == 1 && layer.text("dtype", "").empty()))
    return fragment.add("Softmax", {inputs[0]},
                        {{"axis", static_cast<int64_t>(layer.number("axis", -1))}});
  if (type == "LeakyReLU" && layer.text("act_type", "leaky") == "leaky")
    return fragment.add("LeakyRelu", inputs, {{"alpha", layer.number("slope", 0.25)}});
  return "";
}

}  // namespace

Names write_directly(Fragment& fragment, const Node& node, const Names& inputs,
                     std::span<const TensorType> types) {
  if (node.op->name() == "_onnx") return write_onnx_node(fragment, node, inputs);
  if (node.visible_output_count() != 1 || inputs.empty() || !is_floating(types[0].dtype)) return {};
  Names outputs{write_layer(fragment, node, inputs, types)};
  if (outputs[0].empty()) return {};
  while (outputs.size() < node.output_count())
    outputs.push_back(fragment.refuse("its hidden outputs"));
  return outputs;
}

}  // namespace moxie::onnx_format
