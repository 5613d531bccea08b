#pragma once

#include "autograd/tape.h"

namespace moxie::autograd {

// For the operators that have no input to take these from.
struct Placement {
  Device device;
  std::span<const TensorType> types;  // of each entry; may be empty
};

// Runs a graph node by node as eager calls, so arrays may be sparse and shapes may depend on the
// data. `inputs` has an array for each variable. The results are new arrays.
std::vector<Tracked> interpret(const Graph& graph, std::span<const Tracked> inputs,
                               const Monitor& monitor, const Placement& placement = {});

}  // namespace moxie::autograd
