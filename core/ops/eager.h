// Calling operators on arrays, at once.
#pragma once

#include <span>
#include <vector>

#include "array/array.h"
#include "base/function_ref.h"
#include "ops/operation.h"

namespace moxie {

// What a call leaves behind for its gradient. The rules may refer to the Operation.
struct Recording {
  Device device;
  Values inputs;
  Values outputs;
  std::vector<Derivation> tape;
};

// Checks the operands, queues the work and updates state inputs.
//
// If `outputs` is empty it receives the visible outputs, in new arrays. Otherwise it must hold the
// visible outputs or all of them: those that are none get new arrays, and the others, which may be
// inputs too, are written to.
void invoke(const Operation& operation, std::span<const Array> inputs, std::vector<Array>& outputs,
            bool is_training = false, Recording* recording = nullptr);

// By name, for the rest of the core.
std::vector<Array> invoke(std::string_view name, const std::vector<Array>& inputs,
                          const AttributeMap& attributes = {}, std::vector<Array> outputs = {});

// Queues a copy that may leave `source` with unspecified contents, and then need not move a byte.
void move_into(const Array& destination, const Array& source);

// Runs any code that is written against Value, and returns its results in new arrays.
std::vector<Array> evaluate_eagerly(const Device& device, std::span<const Array> inputs,
                                    FunctionRef<Values(const Values&)> body);

}  // namespace moxie
