#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "base/function_ref.h"

namespace moxie {

class Accelerator;

// A list of kernels as an accelerator replays it, in one launch. A replay is for fixed addresses,
// and costs more to make than one run, so it is made when the same addresses come a second time.
class Replays {
 public:
  // `launch` runs the kernels one by one at `bases`.
  void run(Accelerator& accelerator, std::span<std::byte* const> bases, FunctionRef<void()> launch);

 private:
  struct Entry {
    std::vector<std::byte*> bases;
    std::function<void()> replay;
  };

  std::mutex mutex_;
  std::list<Entry> recent_;  // the latest first
};

}  // namespace moxie
