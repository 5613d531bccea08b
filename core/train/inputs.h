// Naming the inputs of a graph.
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace moxie {

// The dtype may be unknown.
struct InputType {
  std::string name;
  TensorType type;
};

// The position among `variables`. If there is none, the error calls the name a `what`, such as
// "label name", and suggests the nearest.
size_t position_of(const std::vector<const Node*>& variables, std::string_view name,
                   std::string_view what);

}  // namespace moxie
