#include "graph/graph.h"

#include <unordered_set>

namespace moxie {

Graph::Graph(Symbol symbol) : symbol_(std::move(symbol)) {
  struct Visit {
    const NodePtr* node;
    size_t next_edge;
  };
  std::vector<Visit> stack;
  const auto discover = [&](const NodePtr& node) {
    if (ids_.try_emplace(node.get()).second) stack.push_back({&node, 0});
  };
  for (const Entry& output : symbol_.outputs()) {
    discover(output.node);
    while (!stack.empty()) {
      const NodePtr& node = *stack.back().node;
      const size_t edge = stack.back().next_edge++;
      if (edge < node->inputs.size()) {
        discover(node->inputs[edge].node);
      } else if (edge < node->inputs.size() + node->control_dependencies.size()) {
        discover(node->control_dependencies[edge - node->inputs.size()]);
      } else {
        ids_[node.get()] = nodes_.size();
        nodes_.push_back(node);
        first_entry_.push_back(first_entry_.back() + node->output_count());
        stack.pop_back();
      }
    }
  }

  std::unordered_set<const Node*> updated;
  for (const NodePtr& node : nodes_) {
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->operation->signature().inputs[i].is_state())
        updated.insert(node->inputs[i].node.get());
    }
  }
  for (const NodePtr& node : nodes_) {
    if (!node->is_variable()) continue;
    variables_.push_back(node.get());
    (updated.contains(node.get()) ? auxiliary_states_ : arguments_).push_back(node.get());
  }
}

void Graph::require_composed() const {
  for (const NodePtr& node : nodes_) {
    MOXIE_REQUIRE(
        node->is_variable() ||
            (node->operation && node->inputs.size() == node->operation->signature().inputs.size()),
        "{} has not been composed with its inputs", node->describe());
  }
}

std::vector<std::string> names_of(const std::vector<const Node*>& nodes) {
  std::vector<std::string> names;
  for (const Node* node : nodes) names.push_back(node->name);
  return names;
}

}  // namespace moxie
