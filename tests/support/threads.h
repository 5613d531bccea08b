#pragma once

#include "support/abi.h"

namespace test {

// Sets the number of threads while it lives, and then leaves two, which still divides work.
struct Threads {
  explicit Threads(int count) { ok(MXSetNumOMPThreads(count)); }
  Threads(const Threads&) = delete;
  ~Threads() { MXSetNumOMPThreads(2); }
};

}  // namespace test
