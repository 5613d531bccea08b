// A step becomes a layer only where the two compute the same for every input.
#include <unordered_map>

#include "formats/onnx/outline.h"
#include "ops/eager.h"

namespace moxie::onnx_format {
namespace {

using onnx_ops::dims_of;
using onnx_ops::Integers;

// As MXNet's windows spell it, if the padding is the same on both sides.
std::optional<AttributeMap> plain_window(const Step& step, const Dims& kernel) {
  const onnx_ops::Attributes node = step.typed();
  const int rank = kernel.size();
  const Dims pads = dims_of(node.integers("pads", Integers(size_t{2} * rank)));
  if (rank < 1 || rank > 3 || pads.size() != 2 * rank || pads.slice(0, rank) != pads.from(rank))
    return {};
  if (node.has_attribute("auto_pad") && node.text("auto_pad").starts_with("SAME")) return {};
  return AttributeMap{{"kernel", format_as(kernel)},
                      {"pad", format_as(pads.from(rank))},
                      {"stride", format_as(dims_of(node.integers("strides", Integers(rank, 1))))}};
}

class Translator {
 public:
  explicit Translator(Outline& graph) : graph_(graph) {
    for (const std::string& name : graph.outputs) ++uses_[name];
    for (const Step& step : graph.steps) {
      for (const std::string& name : names_read_by(step)) ++uses_[name];
    }
  }

  void run() {
    for (Step& step : graph_.steps) {
      if (step.outputs.size() != 1 || step.inputs.empty()) continue;
      translate(step);
      if (step.opset == 0) layers_[step.outputs[0]] = &step;
    }
  }

 private:
  static void become(Step& step, std::string type, AttributeMap attributes = {}) {
    step.type = std::move(type);
    step.attributes = std::move(attributes);
    step.opset = 0;
  }

  // Unknown unless that operand is a weight with elements.
  Shape weight_shape(const Step& step, size_t i) const {
    const Tensor* tensor = i < step.inputs.size() ? graph_.tensor(step.inputs[i]) : nullptr;
    return tensor && tensor->is_weight && tensor->array.shape().count() > 0 ? tensor->array.shape()
                                                                            : Shape::unknown();
  }

  bool has_bias_or_none(const Step& step, int64_t count) const {
    return step.inputs.size() == 2 ||
           (step.inputs.size() == 3 && weight_shape(step, 2) == Shape{count});
  }

  // Whether the operands from the second on are so many vectors of one length and dtype.
  bool has_vectors(const Step& step, size_t count) const {
    const Shape shape = weight_shape(step, 1);
    if (step.inputs.size() != count + 1 || shape.rank() != 1 || shape[0] == 1) return false;
    return std::all_of(step.inputs.begin() + 1, step.inputs.end(), [&](const std::string& name) {
      const Tensor* tensor = graph_.tensor(name);
      return tensor && tensor->is_weight &&
             tensor->array.type() == TensorType{shape, DType::kFloat32};
    });
  }

  // Lets the step change an operand without changing it for others.
  Tensor& own_copy(Step& step, size_t i) {
    std::string& name = step.inputs[i];
    if (uses_[name] > 1) {
      const Tensor copy{graph_.tensor(name)->array.clone({}), true};
      for (--uses_[name], name += "_" + std::to_string(uses_[name]);
           uses_.contains(name) || graph_.tensor(name);)
        name += "_";
      graph_.tensors[name] = copy;
    }
    return graph_.tensors[name];
  }

  void translate(Step& step) {
    const onnx_ops::Attributes node = step.typed();
    const auto eps = [&] { return fmt::to_string(node.number("epsilon", 1e-5F)); };
    const auto is_on_last_axis = [&] { return node.integer("axis", -1) == -1; };
    if (step.is("Conv")) return convolution(step);
    if (step.is("Gemm") || step.is("MatMul")) return dense(step);
    if (step.is("MaxPool") || step.is("AveragePool")) return pooling(step);
    if (step.is("Add") && step.inputs.size() == 2) return sum(step);
    if (step.is("BatchNormalization") && has_vectors(step, 4) && !node.flag("training_mode")) {
      for (const size_t statistic : {3, 4}) own_copy(step, statistic);
      return become(step, "BatchNorm",
                    {{"eps", eps()},
                     {"fix_gamma", "False"},
                     {"momentum", fmt::to_string(node.number("momentum", 0.9))}});
    }
    if (step.is("LayerNormalization") && has_vectors(step, 2) && is_on_last_axis())
      return become(step, "LayerNorm", {{"eps", eps()}});
    if (step.is("RMSNormalization") && has_vectors(step, 1) && is_on_last_axis())
      return become(step, "RMSNorm", {{"eps", eps()}});
    // The rest need a rank above 0 and real numbers, which the results of layers have.
    if (step.inputs.size() != 1 || !layers_.contains(step.inputs[0])) return;
    if (step.is("Relu")) return become(step, "Activation", {{"act_type", "relu"}});
    if (step.is("Gelu") && node.choice("approximate", {"none", "tanh"}) == "none")
      return become(step, "LeakyReLU", {{"act_type", "gelu"}});
    if (step.is("Flatten") && node.integer("axis", 1) == 1) return become(step, "Flatten");
    if (step.is("GlobalAveragePool"))
      return become(step, "Pooling", {{"global_pool", "True"}, {"pool_type", "avg"}});
  }

  void convolution(Step& step) const {
    const Shape weights = weight_shape(step, 1);
    if (weights.rank() < 3 || !has_bias_or_none(step, weights[0])) return;
    std::optional<AttributeMap> layer = plain_window(step, weights.from(2));
    if (!layer) return;
    layer->insert({{"num_filter", std::to_string(weights[0])},
                   {"num_group", std::to_string(step.typed().integer("group", 1))},
                   {"dilate", format_as(dims_of(step.typed().integers(
                                  "dilations", Integers(weights.rank() - 2, 1))))},
                   {"no_bias", step.inputs.size() == 2 ? "True" : "False"}});
    become(step, "Convolution", *layer);
  }

  void dense(Step& step) {
    const onnx_ops::Attributes node = step.typed();
    const Shape weights = weight_shape(step, 1);
    if (weights.rank() != 2 || node.flag("transA") || node.number("alpha", 1) != 1 ||
        node.number("beta", 1) != 1)
      return;
    const bool is_transposed = node.flag("transB");
    const int64_t outputs = weights[is_transposed ? 0 : 1];
    if (!has_bias_or_none(step, outputs) || (!is_transposed && uses_[step.inputs[1]] > 1)) return;
    if (!is_transposed) {
      Array& array = own_copy(step, 1).array;
      array = invoke("transpose", {array})[0];
    }
    become(step, "FullyConnected",
           {{"num_hidden", std::to_string(outputs)},
            {"flatten", "False"},
            {"no_bias", step.inputs.size() == 2 ? "True" : "False"}});
  }

  void pooling(Step& step) const {
    const onnx_ops::Attributes node = step.typed();
    std::optional<AttributeMap> layer = plain_window(step, dims_of(node.integers("kernel_shape")));
    if (!layer || !layers_.contains(step.inputs[0]) || node.flag("ceil_mode") ||
        dims_of(node.integers("dilations")).product() != 1)
      return;
    (*layer)["pool_type"] = step.is("MaxPool") ? "max" : "avg";
    if (step.is("AveragePool"))
      (*layer)["count_include_pad"] = node.flag("count_include_pad") ? "True" : "False";
    become(step, "Pooling", *layer);
  }

  void sum(Step& step) {
    for (const size_t side : {0, 1}) {
      const auto found = layers_.find(step.inputs[side]);
      if (found == layers_.end()) continue;
      const Step& layer = *found->second;
      if (layer.type == "FullyConnected" && layer.inputs.size() == 2 &&
          uses_[step.inputs[side]] == 1 &&
          weight_shape(step, 1 - side) == Shape{layer.typed().integer("num_hidden")}) {
        step.inputs = {layer.inputs[0], layer.inputs[1], step.inputs[1 - side]};
        step.name = layer.name;
        become(step, layer.type, layer.attributes);
        step.attributes["no_bias"] = "False";
        return;
      }
    }
    if (layers_.contains(step.inputs[0]) && layers_.contains(step.inputs[1]))
      become(step, "broadcast_add");
  }

  Outline& graph_;
  std::unordered_map<std::string, int> uses_;
  std::unordered_map<std::string, const Step*> layers_;  // by their results
};

}  // namespace

void use_layers(Outline& graph) { Translator(graph).run(); }

}  // namespace moxie::onnx_format
