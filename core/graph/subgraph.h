// Symbols as the subgraphs of operators.
#pragma once

#include "graph/graph.h"

namespace moxie {

// From a snapshot of the symbol.
std::shared_ptr<const Subgraph> make_subgraph(const Symbol& symbol);
const Graph& graph_of(const Subgraph& subgraph);

// Front ends mark the nodes of a subgraph that they are building with one __subgraph_name__, that
// of its first output. This replaces what those read from other nodes by new variables, and returns
// what was replaced.
std::vector<Entry> cut_subgraph(const Symbol& symbol);

}  // namespace moxie
