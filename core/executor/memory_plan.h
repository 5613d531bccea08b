#pragma once

#include <vector>

#include "executor/schedule.h"

namespace moxie {

// Places in one block for the buffers whose home is the frame. Those that are never alive together
// share memory, and a kernel that allows it writes over an input that dies with it.
struct MemoryPlan {
  std::vector<int64_t> buffer_offsets;
  std::vector<int64_t> scratch_offsets;  // for each call
  int64_t bytes = 0;
};

MemoryPlan plan_memory(const Schedule& schedule);

}  // namespace moxie
