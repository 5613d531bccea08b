#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// A RandomKey gives rows (N, K) of different int64 below `range`, in the order in which log-uniform
// draws first hit them, and the number of draws (N) that each row took. K is at most `range`.
struct UniqueZipfian final : Primitive {
  int64_t range = 1;
  int64_t stream_offset = 0;
  std::string describe() const override {
    return fmt::format("unique zipfian below {}, stream {}", range, stream_offset);
  }
};

}  // namespace moxie::prim
