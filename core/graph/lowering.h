// From a graph of operators to primitives.
#pragma once

#include "graph/graph.h"
#include "graph/trace.h"

namespace moxie {

struct Lowered {
  struct StateUpdate {
    const Node* variable;
    Value value;
    Phase phase;
  };

  Values outputs;
  std::vector<StateUpdate> updates;  // at most one for each variable
};

struct LoweringObserver {
  virtual ~LoweringObserver() = default;
  virtual void before(const Node& /*node*/) {}
  // `operands` are the node's inputs and then its outputs.
  virtual void after(const Node& /*node*/, const Values& /*operands*/) {}
};

// Runs every node's body with the current tracer. `types` has the type of each entry as far as
// it is known, and `values` the Value of each entry that is a variable.
Lowered lower(const Graph& graph, const std::vector<TensorType>& types, Values values,
              LoweringObserver& observer);

// For each entry, whether it is a variable that a layer uses as a weight or as state, directly or
// after reshaping or rescaling it.
std::vector<bool> find_weights(const Graph& graph);

}  // namespace moxie
