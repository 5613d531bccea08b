// The one way to use several cores.
//
// There is one team of threads. A caller that finds it busy runs its tasks itself, one after the
// other. Work is divided in the same way either way, so results do not depend on who got the team.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace moxie {

// Calls task(0) to task(count - 1) and returns when all are done. Rethrows the first exception.
void parallel_tasks(int count, FunctionRef<void(int task)> task);

// How many tasks are worth starting for `size` items, when `grain` items repay one more thread.
int task_count(int64_t size, int64_t grain);

// Divides [0, size) into `tasks` even ranges, and works on them in parallel.
void parallel_for(int64_t size, int tasks,
                  FunctionRef<void(int64_t begin, int64_t end, int task)> body);

// Hands items 0 to count - 1 to whichever of `tasks` tasks is free, which evens out cores of
// unequal speed. An item's result must not depend on the task that gets it.
void parallel_items(int64_t count, int tasks, FunctionRef<void(int64_t item, int task)> body);

}  // namespace moxie
