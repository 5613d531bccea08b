// The elements that operators need ahead of a run, such as the shape that another node computes.
#pragma once

#include <memory>
#include <vector>

#include "graph/graph.h"

namespace moxie {

// Serves one pass over a graph, for one set of shapes. It works out only what leads to an input
// whose role is kKnown, so most graphs pay nothing.
class KnownValues {
 public:
  using Elements = std::vector<std::shared_ptr<const Array>>;

  explicit KnownValues(const Graph& graph);

  // Whether all such inputs follow from constants and shapes.
  bool will_suffice() const { return will_suffice_; }
  // Whether all of the node's have been worked out.
  bool can_serve(const Node& node) const;
  // For Inputs::known.
  Elements of_inputs(const Node& node) const;

  // Call this after each body. It returns whether it has learned the outputs' elements.
  bool work_out(const Node& node, const Inputs& in, const Values& outputs);

 private:
  const Graph& graph_;
  std::vector<bool> is_wanted_;  // of each node; empty if none is
  Elements elements_;            // of each entry
  bool will_suffice_ = true;
};

}  // namespace moxie
