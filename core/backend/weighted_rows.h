#pragma once

#include <cstdint>
#include <span>

namespace moxie {

// The product of a sparse matrix and a table, on the host. Row i of `result` is the sum, over k
// from starts[i] to below starts[i + 1], of weights[k] times row places[k] of the table, or of
// nothing where that is -1. T is float or double.
template <class T>
void sum_weighted_rows(std::span<const int64_t> starts, const int64_t* places, const T* weights,
                       const T* table, int64_t width, T* result);

}  // namespace moxie
