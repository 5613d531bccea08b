// Arrays as the training loop needs them.
#pragma once

#include <optional>

#include "ops/eager.h"

namespace moxie {

// Waits for the array, and lends its elements as float32.
void read_floats(const Array& array, FunctionRef<void(std::span<const float>)> reader);

// A new array with the rows of all the parts, of which there is at least one. A scalar is one row.
Array join_rows(std::span<const Array> parts, const Device& device);

// The rows that do not belong to the last `padding` of the examples; each may have several, as in
// the output of a sequence model. Nothing if the rows cannot be told apart.
std::optional<Array> without_padding(const Array& array, int64_t examples, int64_t padding);

}  // namespace moxie
