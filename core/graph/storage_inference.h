// Which entries of a graph are sparse.
#pragma once

#include "graph/graph.h"
#include "ops/sparse/form.h"

namespace moxie {

// Takes and returns one for each entry. A variable that is kUndefined, as all are if `known` is
// empty, is as its __storage_type__ says, or else dense.
StorageTypes infer_storage(const Graph& graph, StorageTypes known = {});

// That of each entry's gradient, given that of each entry.
StorageTypes infer_gradient_storage(const Graph& graph, const StorageTypes& entries);

// Whether, even on dense arrays, the graph cannot be compiled.
bool needs_interpreter(const Graph& graph);

}  // namespace moxie
