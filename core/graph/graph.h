#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/symbol.h"

namespace moxie {

// A symbol's nodes and entries, numbered. The symbol must not be changed while this is in use.
class Graph {
 public:
  explicit Graph(Symbol symbol);

  const Symbol& symbol() const { return symbol_; }
  // Depth-first, inputs before their users: the order of MXNet's files and name lists.
  const std::vector<NodePtr>& nodes() const { return nodes_; }
  size_t node_id(const Node& node) const { return ids_.at(&node); }

  // Entries are numbered node by node, hidden outputs included.
  size_t entry_count() const { return first_entry_.back(); }
  size_t entry_id(const Node& node, size_t output = 0) const {
    return first_entry_[node_id(node)] + output;
  }
  size_t entry_id(const Entry& entry) const { return entry_id(*entry.node, entry.index); }

  // Every variable; those that an operator updates are auxiliary states, and the rest arguments.
  const std::vector<const Node*>& variables() const { return variables_; }
  const std::vector<const Node*>& arguments() const { return arguments_; }
  const std::vector<const Node*>& auxiliary_states() const { return auxiliary_states_; }

  // Throws unless every operator has all its inputs.
  void require_composed() const;

 private:
  Symbol symbol_;
  std::vector<NodePtr> nodes_;
  std::unordered_map<const Node*, size_t> ids_;
  std::vector<size_t> first_entry_{0};
  std::vector<const Node*> variables_;
  std::vector<const Node*> arguments_;
  std::vector<const Node*> auxiliary_states_;
};

std::vector<std::string> names_of(const std::vector<const Node*>& nodes);

}  // namespace moxie
