// The two greedy choices of object detection, in which each step depends on the ones before.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// Takes the corners of boxes (B, N, 4), best first, their int64 groups (B, N), and int64 flags
// (B, N) for those that take part. Gives int64 flags (B, N) for the first `limit` that no earlier
// flagged box of their group overlaps by more than `threshold`, as intersection over union.
struct Suppress final : Primitive {
  double threshold = 0;
  bool at_threshold = false;  // an overlap of exactly the threshold suppresses too
  double margin = 0;          // is added to every width and height
  int64_t limit = INT64_MAX;

  std::string describe() const override {
    return fmt::format("suppress {} {}, margin {}, keep {}", at_threshold ? "from" : "above",
                       threshold, margin, limit);
  }
};

// Pairs the free row and free column of the greatest score in (B, N, M), up to `limit` times, while
// that is above `threshold`. Of equal scores the first in row-major order wins. Gives each row's
// column (B, N) and each column's row (B, M) as int64, or -1.
struct Match final : Primitive {
  double threshold = 0;
  int64_t limit = INT64_MAX;

  std::string describe() const override {
    return fmt::format("match above {}, keep {}", threshold, limit);
  }
};

}  // namespace moxie::prim
