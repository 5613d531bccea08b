// Watching the arrays inside a network.
#pragma once

#include <functional>
#include <string>

#include "array/array.h"
#include "graph/symbol.h"

namespace moxie {

struct Monitor {
  enum class Scope { kNothing, kOutputs, kInputsAndOutputs };
  struct Subject {
    // A variable is shown under its own name, and then as the input that it is.
    enum class Kind { kVariable, kInput, kOutput, kHiddenOutput };
    Kind kind;
    std::string name;  // "fc1_data", "fc1_output"
    const Operator* op;
    size_t operand;  // among the node's inputs and then its outputs
  };

  Scope scope = Scope::kNothing;
  // The next forward pass overwrites the array.
  std::function<void(const Subject&, const Array&)> show;
};

// In the order that they are shown.
std::vector<Monitor::Subject> subjects_of(const Node& node, Monitor::Scope scope);

// Records a call that shows the value to the monitor of whichever executor runs it.
void tap(Monitor::Subject subject, const Value& value);

}  // namespace moxie
