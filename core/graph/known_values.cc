#include "graph/known_values.h"

#include <ranges>

#include "ops/eager.h"

namespace moxie {
namespace {

// Shapes have a few, and zero points one for each channel.
constexpr int64_t kMostElements = 1 << 20;

bool reads_known_inputs(const NodePtr& node) {
  return node->operation && node->operation->signature().reads_known_inputs();
}

bool is_known_input(const Node& node, size_t input) {
  return node.operation->signature().inputs[input].role == InputRole::kKnown;
}

Predictability predictability_of(const Node& node) {
  return node.operation ? node.operation->predictability() : Predictability::kNone;
}

std::vector<bool> find_predictable(const Graph& graph) {
  std::vector<bool> is_predictable;
  const auto is_settled = [&](const Entry& input) {
    return bool{is_predictable[graph.node_id(*input.node)]};
  };
  for (const NodePtr& node : graph.nodes()) {
    const Predictability source = predictability_of(*node);
    is_predictable.push_back(
        source == Predictability::kFromShapes ||
        (source == Predictability::kFromElements && std::ranges::all_of(node->inputs, is_settled)));
  }
  return is_predictable;
}

}  // namespace

KnownValues::KnownValues(const Graph& graph) : graph_(graph) {
  if (std::ranges::none_of(graph.nodes(), reads_known_inputs)) return;
  const std::vector<bool> is_predictable = find_predictable(graph);
  is_wanted_.resize(graph.nodes().size());
  elements_.resize(graph.entry_count());
  for (const NodePtr& node : std::views::reverse(graph.nodes())) {
    if (!node->operation) continue;
    const bool wants_all = is_wanted_[graph.node_id(*node)] &&
                           predictability_of(*node) == Predictability::kFromElements;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (!wants_all && !is_known_input(*node, i)) continue;
      const size_t source = graph.node_id(*node->inputs[i].node);
      is_wanted_[source] = is_predictable[source];
      will_suffice_ = will_suffice_ && is_predictable[source];
    }
  }
}

bool KnownValues::can_serve(const Node& node) const {
  for (size_t i = 0; i < node.inputs.size() && !elements_.empty(); ++i) {
    if (is_known_input(node, i) && !elements_[graph_.entry_id(node.inputs[i])]) return false;
  }
  return true;
}

KnownValues::Elements KnownValues::of_inputs(const Node& node) const {
  Elements known;
  if (elements_.empty()) return known;
  for (const Entry& input : node.inputs) known.push_back(elements_[graph_.entry_id(input)]);
  return known;
}

bool KnownValues::work_out(const Node& node, const Inputs& in, const Values& outputs) {
  if (is_wanted_.empty() || !is_wanted_[graph_.node_id(node)]) return false;
  const size_t first_output = graph_.entry_id(node);
  if (elements_[first_output]) return false;
  const bool reads_elements = predictability_of(node) == Predictability::kFromElements;
  std::vector<Array> arrays;
  std::vector<TensorType> types;
  for (size_t i = 0; i < in.size(); ++i) {
    if (reads_elements && !in.known[i]) return false;
    if (reads_elements) arrays.push_back(*in.known[i]);
    types.push_back(reads_elements ? arrays.back().type() : in[i].type());
  }
  for (const Value& output : outputs) {
    MOXIE_REQUIRE(
        output.shape().count() <= kMostElements,
        "expected at most {} elements in a tensor that a shape depends on, found shape {}",
        kMostElements, output.shape());
  }
  const std::vector<Array> results = evaluate_eagerly({}, arrays, [&](const Values& values) {
    Inputs real{values, expected_outputs(*node.operation, types)};
    real.known = in.known;
    for (size_t i = values.size(); i < types.size(); ++i) real.push_back(Value::abstract(types[i]));
    return node.operation->compute(real);
  });
  for (size_t i = 0; i < results.size(); ++i) {
    elements_[first_output + i] = std::make_shared<const Array>(results[i]);
  }
  return true;
}

}  // namespace moxie
