#pragma once

#include <algorithm>
#include <span>

#include "base/philox.h"

namespace moxie {

// The random numbers of one example in one pass. They depend on no other example, and so not on
// threads or timing.
class Draws {
 public:
  // Orders come from the streams with the numbers of the passes, so these count down from the top.
  Draws(uint64_t seed, uint64_t pass, int64_t example)
      : key_{seed, ~pass}, next_(static_cast<uint64_t>(example) << 24) {}

  double uniform(double least, double most) {
    return least + (most - least) * (philox(key_, next_++)[0] * 0x1p-32);
  }
  double within(double bound) { return uniform(-bound, bound); }
  bool chance(double probability) { return uniform(0, 1) < probability; }
  // Both ends included.
  int64_t integer(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(uniform(0, static_cast<double>(most - least + 1)));
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (int64_t i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[integer(0, i)]);
  }

 private:
  RandomKey key_;
  uint64_t next_;
};

}  // namespace moxie
