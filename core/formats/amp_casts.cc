#include "formats/amp_casts.h"

#include "graph/graph.h"

namespace moxie {

Symbol without_amp_casts(const Symbol& symbol) {
  const Graph graph(symbol.clone());
  // Inputs come first, so a chain of casts has shrunk to one by the time that its user is reached.
  for (const NodePtr& node : graph.nodes()) {
    for (Entry& input : node->inputs) {
      const Node& source = *input.node;
      if (source.inputs.empty()) continue;
      const std::string& name = source.op->name();
      if (name == "amp_cast" || name == "amp_multicast") input = source.inputs[input.index];
    }
  }
  return graph.symbol();
}

}  // namespace moxie
