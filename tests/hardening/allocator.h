// This program's allocator, which stands in for the system's in every library that it loads.
#pragma once

#include <cstdint>

namespace test {

// While it lives, the allocation with this number fails, and so do all later ones if it lasts. The
// program's own uses of `new` are spared, and so is oneDNN.
class Shortage {
 public:
  Shortage(int64_t first, bool lasts);
  Shortage(const Shortage&) = delete;
  ~Shortage();

  bool has_struck() const;
};

// What `new` has given out and not got back.
int64_t live_blocks();

}  // namespace test
