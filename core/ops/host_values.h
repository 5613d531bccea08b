// Between Values and the host's memory, for the bodies of operators that declare `reads_elements`.
#pragma once

#include "array/array.h"
#include "ops/operation.h"

namespace moxie {

// An array to read the value's elements from. Throws unless the call is an eager one.
Array elements_of(const Value& value);

// The same for an input whose role is kKnown, which works in a graph too.
Array known_elements(const Inputs& in, size_t input);

// The opposite. No gradient passes, and nobody else may keep the array.
Value value_of(const Array& array);

// The row-major positions of the elements that are not 0, as int64.
Value nonzero_positions(const Value& x);

}  // namespace moxie
