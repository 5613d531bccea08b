// Arrays of any dtype, as the training loop needs them.
#pragma once

#include "array/array.h"

namespace moxie {

// The array itself if it has that dtype, and otherwise a converted copy.
Array as_dtype(const Array& array, DType dtype);

// Waits for the array, and lends its elements as float32.
void read_floats(const Array& array, FunctionRef<void(std::span<const float>)> reader);

}  // namespace moxie
