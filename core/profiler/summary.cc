#include "profiler/summary.h"

#include <optional>

#include "graph/inference.h"

namespace moxie {
namespace {

enum class Role { kData, kLabel, kWeight, kState };
constexpr std::string_view kRoleNames[] = {"data", "label", "weight", "state"};

// For a variable whose operators do not say, such as a weight that is reshaped before use.
Role role_by_convention(const Node& variable) {
  if (variable.name.ends_with("label")) return Role::kLabel;
  if (variable.name == "data") return Role::kData;  // even if an attribute scope has annotated it
  const bool is_learned = variable.name.ends_with("weight") || variable.name.ends_with("bias") ||
                          variable.attributes.contains("__init__") ||
                          variable.attributes.contains("__lr_mult__");
  return is_learned ? Role::kWeight : Role::kData;
}

// A sum that is unknown once any of its terms is.
template <class Number>
void add(std::optional<Number>& sum, const std::optional<Number>& term) {
  if (!sum || !term) {
    sum.reset();
  } else if constexpr (std::is_integral_v<Number>) {
    sum = checked_add(*sum, *term);
  } else {
    *sum += *term;
  }
}

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

class Summarizer {
 public:
  Summarizer(const Graph& graph, std::span<const InputType> inputs)
      : graph_(graph), roles_(graph.nodes().size()), is_counted_(graph.nodes().size()) {
    for (const Node* variable : graph.variables()) role(*variable) = role_by_convention(*variable);
    std::vector<Shape> shapes(graph.entry_count(), Shape::unknown());
    for (const auto& [name, type] : inputs) {
      const Node& variable = *graph.variables()[position_of(graph.variables(), name, "variable")];
      shapes[graph.entry_id(variable)] = type.shape;
      if (role(variable) == Role::kWeight) role(variable) = Role::kData;
    }
    for (const Shape& shape : infer_shapes(graph, std::move(shapes))) types_.push_back({shape});
    for (const NodePtr& node : graph.nodes()) take_roles_from(*node);
  }

  Json summarize() && {
    Json nodes = Json::array();
    for (const NodePtr& node : graph_.nodes()) nodes.push_back(describe(*node));
    Json outputs = Json::array();
    for (const Entry& entry : graph_.symbol().outputs()) {
      outputs.push_back(reference(entry));
      outputs.back()["name"] = output_name(entry);
    }
    return {{"nodes", std::move(nodes)},
            {"outputs", std::move(outputs)},
            {"parameters", or_null(total_parameters_)},
            {"flops", or_null(total_flops_)}};
  }

 private:
  Role& role(const Node& node) { return roles_[graph_.node_id(node)]; }
  const Shape& shape(const Node& node, size_t output) const {
    return types_[graph_.entry_id(node, output)].shape;
  }

  void take_roles_from(const Node& node) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Node& source = *node.inputs[i].node;
      if (!source.is_variable() || role(source) == Role::kState) continue;
      const Input& input = node.operation->signature().inputs[i];
      if (input.is_state()) {
        role(source) = Role::kState;
      } else if (input.role == InputRole::kWeight) {
        role(source) = Role::kWeight;
      } else if (node.op->is_loss_head() && i > 0) {
        role(source) = Role::kLabel;
      }
    }
  }

  Json reference(const Entry& entry) const {
    return {{"node", graph_.node_id(*entry.node)}, {"output", entry.index}};
  }

  std::optional<int64_t> count_new_weights(const Node& node) {
    std::optional<int64_t> count = 0;
    for (const Entry& input : node.inputs) {
      const size_t id = graph_.node_id(*input.node);
      if (roles_[id] != Role::kWeight || is_counted_[id]) continue;
      is_counted_[id] = true;
      const Shape& weight = shape(*input.node, 0);
      add(count, weight.is_complete() ? std::optional(weight.count()) : std::nullopt);
    }
    return count;
  }

  std::optional<double> count_flops(const Node& node) const {
    if (node.is_variable()) return 0;
    for (const Entry& input : node.inputs) {
      if (!shape(*input.node, input.index).is_complete()) return std::nullopt;
    }
    if (!shape(node, 0).is_complete()) return std::nullopt;
    return node_flops(graph_, node, types_);
  }

  Json describe(const Node& node) {
    Json inputs = Json::array();
    for (const Entry& input : node.inputs) inputs.push_back(reference(input));
    Json shapes = Json::array();
    for (size_t i = 0; i < node.visible_output_count(); ++i) {
      const Shape& output = shape(node, i);
      shapes.push_back(output.is_complete() ? Json(std::vector(output.begin(), output.end()))
                                            : Json());
    }
    const std::optional<int64_t> parameters = count_new_weights(node);
    const std::optional<double> flops = count_flops(node);
    add(total_parameters_, parameters);
    add(total_flops_, flops);

    Json json = {{"name", node.name},
                 {"operator", node.is_variable() ? Json() : Json(node.op->name())},
                 {"attributes", node.attributes},
                 {"inputs", std::move(inputs)},
                 {"shapes", std::move(shapes)},
                 {"parameters", or_null(parameters)},
                 {"flops", or_null(flops)}};
    if (node.is_variable()) json["role"] = kRoleNames[static_cast<size_t>(role(node))];
    return json;
  }

  const Graph& graph_;
  std::vector<TensorType> types_;
  std::vector<Role> roles_;  // by node; kData for operators
  std::vector<bool> is_counted_;
  std::optional<int64_t> total_parameters_ = 0;
  std::optional<double> total_flops_ = 0;
};

}  // namespace

Json summarize(const Graph& graph, std::span<const InputType> inputs) {
  return Summarizer(graph, inputs).summarize();
}

}  // namespace moxie
