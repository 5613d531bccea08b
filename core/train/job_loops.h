// Where the workers of a job meet between batches. For a module without a distributed store, these
// do nothing.
#pragma once

#include "train/loops.h"

namespace moxie {

// Null unless the module has a distributed store.
std::shared_ptr<Exchange> exchange_of(Module& module);

// Waits for all workers, and gives them the same parameters. Auxiliary states, such as a batch
// norm's statistics, are averaged.
void meet_workers(Module& module, const std::string& place);

// Makes each metric count what all workers have seen.
void merge_metrics(Module& module, Metrics metrics);

// Rank 0's value, so that all workers decide alike.
double agreed_value(Module& module, double value);

}  // namespace moxie
