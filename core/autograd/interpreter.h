#pragma once

#include "autograd/tape.h"

namespace moxie::autograd {

// Runs a graph node by node as eager calls, so shapes may depend on the data. `inputs` has an array
// for each variable. The results are new arrays.
std::vector<Tracked> interpret(const Graph& graph, std::span<const Tracked> inputs,
                               const Monitor& monitor);

}  // namespace moxie::autograd
