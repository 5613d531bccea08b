// Choosing among boxes. Flags are int64 ones and zeros, and positions are int64, with -1 for none.
#pragma once

#include "backend/detection.h"
#include "ops/value.h"

namespace moxie {

// For corners (B, N, 4) with the best first, flags (B, N, 1) for the boxes that survive. Only those
// that `takes_part` (B, N, 1) marks do, and only against their own class, if there are `classes`
// (B, N, 1). Fractions of classes are cut off.
Value suppress(const prim::Suppress& rule, const Value& corners, const Value& takes_part,
               const Value& classes = {});

struct Matching {
  Value column_of_row;  // (B, N)
  Value row_of_column;  // (B, M)
};

// `scores` is (B, N, M).
Matching match(const prim::Match& rule, const Value& scores);

// The positions along axis 1, as (1, count, 1).
Value row_positions(int64_t count, DType dtype = DType::kInt64);

// The first `count` of the `positions` (B, N, 1) that `flags` (B, N, 1) marks, and then -1.
Value flagged_first(const Value& flags, const Value& positions, int64_t count);

// The rows of `table` (B, N, W) at `positions` (B, K, 1), and rows of -1 where there is none.
Value rows_at(const Value& table, const Value& positions);

struct Best {
  Value score;
  Value position;  // of the first such score, in the dtype of the scores
};

// For scores (B, M, N), the greatest along axis 1, as (B, N, 1).
Best best_of(const Value& scores);

}  // namespace moxie
