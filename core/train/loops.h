// Passes of a module over an iterator. Each starts by rewinding it, unless it was resumed.
#pragma once

#include <functional>

#include "io/iterator.h"
#include "train/metric.h"
#include "train/module.h"

namespace moxie {

using Metrics = std::span<const std::shared_ptr<Metric>>;

// Is told how many batches of the epoch are done, and says whether to go on. No lock is held.
using FitCallback = std::function<bool(int64_t epoch, int64_t batches)>;

struct FitOptions {
  int64_t begin_epoch = 0;
  int64_t end_epoch = 0;
  FitCallback after_batch;  // either may be empty
  FitCallback after_epoch;
};

// The loops of this thread ask it before each batch, and throw unless it returns 0.
struct InterruptCheck {
  int (*ask)(void* user_data) = nullptr;
  void* user_data = nullptr;
};
void set_interrupt_check(InterruptCheck check);

// Validates and resumes as the module's FitState says. Throws if an output becomes NaN.
void fit(Module& module, Iterator& iterator, Metrics metrics, const FitOptions& options);

// A negative `max_batches` is no limit.
void score(Module& module, Iterator& iterator, int64_t max_batches, Metrics metrics);
// Each output with the rows of all batches, and no padding.
std::vector<Array> predict(Module& module, Iterator& iterator, int64_t max_batches);

}  // namespace moxie
