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
  bool is_sparse =
      false;  // then the rest is empty, and the operator's sparse form has the gradient
};

// Checks the operands, queues the work and updates state inputs.
//
// If `outputs` is empty it receives the visible outputs, in new arrays. Otherwise it must hold the
// visible outputs or all of them: those that are none get new arrays, and the others, which may be
// inputs too, are written to.
void invoke(const Operation& operation, std::span<const Array> inputs, std::vector<Array>& outputs,
            bool is_training = false, Recording* recording = nullptr);

// The same, without a look for sparse arrays or sparse forms, and without the operator's name in
// errors. The second is its first step, and gives what the rules say about the outputs.
void invoke_dense(const Operation& operation, std::span<const Array> inputs,
                  std::vector<Array>& outputs, bool is_training = false,
                  Recording* recording = nullptr);
std::vector<TensorType> check_operands(const Operation& operation, std::span<const Array> inputs,
                                       std::span<const Array> outputs);

// By name, for the rest of the core.
std::vector<Array> invoke(std::string_view name, const std::vector<Array>& inputs,
                          const AttributeMap& attributes = {}, std::vector<Array> outputs = {});

// Queues a copy that may leave `source` with unspecified contents, and then need not move a byte.
void move_into(const Array& destination, const Array& source);

// The array itself if it has that dtype, and otherwise a converted copy.
Array as_dtype(const Array& array, DType dtype);

// Runs any code that is written against Value, and returns its results in new arrays. It sees
// sparse inputs as dense ones.
std::vector<Array> evaluate_eagerly(const Device& device, std::span<const Array> inputs,
                                    FunctionRef<Values(const Values&)> body);

}  // namespace moxie
