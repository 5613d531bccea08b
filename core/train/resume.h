// Checkpoints from which training goes on as if it had never stopped.
#pragma once

#include "train/module.h"

namespace moxie {

// Writes MXNet's two files, and PREFIX-EPOCH.state beside them. `iterator` may be null.
//
// In a distributed job all workers call it. Rank 0 writes those files, after each of the others has
// written what only it knows to PREFIX-EPOCH.state.RANK.
void save_training(Module& module, const Iterator* iterator, const std::string& prefix, int epoch);

// Restores the module, the iterator if there is one, and the random state. Returns the progress
// from which the module's next fit goes on. If this throws, nothing has changed.
FitProgress resume_training(Module& module, Iterator* iterator, const std::string& prefix,
                            int epoch);

}  // namespace moxie
