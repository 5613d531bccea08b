// Moving chosen rows of dense arrays, at once and on the host. Positions must be in range.
#pragma once

#include <span>
#include <vector>

#include "array/array.h"

namespace moxie {

// A new array with those rows. A position of -1 gives zeros.
Array pick_rows(const Array& source, std::span<const int64_t> positions);

// The opposite, in place. No position may repeat.
void put_rows(const Array& destination, std::span<const int64_t> positions, const Array& rows);

// The positions of the rows that have an element other than 0.
std::vector<int64_t> nonzero_rows(const Array& array);

// Between a list and an array of int64.
Array index_array(std::span<const int64_t> indices);
std::vector<int64_t> index_list(const Array& array);

}  // namespace moxie
