// The dependency engine. Work names the variables that it reads and writes, and runs once earlier
// work has let go of them: reads of a variable overlap, and everything else keeps its order.
//
// An exception in work sticks to the variables that the work writes. Work that reads such a
// variable is skipped and passes the failure on. The first wait that meets a failure throws it,
// which clears it everywhere.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/function_ref.h"

namespace moxie::engine {

struct Failure;
struct Request;

// Must be owned by a shared_ptr: queued work keeps its variables alive.
class Variable : public std::enable_shared_from_this<Variable> {
 public:
  // Counts the writes that have finished.
  uint64_t version() const { return version_.load(std::memory_order_relaxed); }

 private:
  friend class Scheduler;

  int readers_ = 0;
  int writers_ = 0;
  Request* first_waiting_ = nullptr;
  Request* last_waiting_ = nullptr;
  std::shared_ptr<Failure> failure_;
  std::atomic<uint64_t> version_{0};
};

// A variable may appear several times, and in both lists.
struct Access {
  std::span<Variable* const> reads;
  std::span<Variable* const> writes;
};

// Queues the work for a background thread, and returns at once.
void push(const Access& access, std::function<void()> work);

// Runs the work on this thread if its variables are free, and says whether it did.
bool try_run(const Access& access, FunctionRef<void()> work);

// Runs the work on this thread if its variables are free, and queues it otherwise. So `work` must
// own what it uses. Either way, its failure is left for a later wait.
template <class Work>
void run(const Access& access, Work&& work) {
  if (!try_run(access, work)) push(access, std::forward<Work>(work));
}

// Waits for the variables, throws any failure that sticks to one, and then runs the work on this
// thread. An exception in the work goes straight to the caller.
void run_and_wait(const Access& access, FunctionRef<void()> work);

// Waits for all work that was handed over before the call, and throws the oldest unreported
// failure.
void wait_for_all();

}  // namespace moxie::engine
