// An optimizer at work on layers' parameters.
#pragma once

#include "train/indexed_updater.h"
#include "train/layers/parameter.h"

namespace moxie::nn {

class Trainer {
 public:
  // The state is kept, and saved, by a parameter's position.
  Trainer(std::shared_ptr<Optimizer> optimizer, NamedParameters parameters);

  // A gradient is stale if no backward pass has written it since the last step. That is an error,
  // which changes nothing, unless such parameters are to be skipped.
  void step(int64_t batch_size, bool skips_stale);

  void save(const std::string& path) const { updater_.save(path); }
  void load(const std::string& path) { updater_.load(path); }

 private:
  bool has_own_scale_;
  NamedParameters parameters_;
  IndexedUpdater updater_;
};

}  // namespace moxie::nn
