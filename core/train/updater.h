// An optimizer at work on some weights: its state, and the count of its updates.
#pragma once

#include "executor/executor.h"
#include "train/optimizer.h"
#include "train/parameters.h"

namespace moxie {

class Updater {
 public:
  // The parameters must have values.
  Updater(std::shared_ptr<const Optimizer> optimizer, const std::vector<const Parameter*>& trained,
          const Device& device);

  // Two ways to make one update, with the same result: as part of a fused step, or from a gradient
  // for each argument of the graph.
  void step(Executor& executor, int64_t batch_size);
  void apply(const Bindings& bindings, int64_t batch_size);

 private:
  void set_scalars(int64_t batch_size) const;
  void advance();

  std::shared_ptr<const Optimizer> optimizer_;
  Device device_;
  std::shared_ptr<const Update> update_;
  // These two are of the next update.
  int64_t number_ = 1;
  Optimizer::Coefficients coefficients_;
};

}  // namespace moxie
