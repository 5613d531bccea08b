// Vectorized loops over contiguous runs of one compute type.
#pragma once

#include "backend/primitives.h"

namespace moxie::cpu {

// out[i] = function(a[i], b[i], c[i]). `out` may be an operand; unused operands may be anything.
using FunctionLoop = void (*)(void* out, const void* a, const void* b, const void* c,
                              int64_t count);
FunctionLoop function_loop(Function function, DType compute_type);

// Folds a dense tile into accumulators, which are int64 for int64 and otherwise float64. Element
// (r, c) goes to totals[r * row_step + c], or to totals[r * row_step] if the columns are reduced.
using ReductionLoop = void (*)(void* totals, int64_t row_step, bool reduces_columns,
                               const void* values, int64_t rows, int64_t columns);
ReductionLoop reduction_loop(prim::Reduction reduction, DType compute_type);

// A copy that goes past the caches, and so need not read what it overwrites. Other threads see it
// after `finish_streaming`.
void stream(std::byte* to, const std::byte* from, int64_t bytes);
void finish_streaming();

}  // namespace moxie::cpu
