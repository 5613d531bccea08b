// An optimizer at work on layers' parameters.
#pragma once

#include <set>

#include "train/exchange.h"
#include "train/layers/parameter.h"

namespace moxie::nn {

class Trainer {
 public:
  // The state is kept, and saved, by a parameter's position.
  Trainer(std::shared_ptr<Optimizer> optimizer, NamedParameters parameters);

  // With a distributed store, parameters take rank 0's values: now, or at the first step that has
  // them. A synchronous step then applies the sum of all workers' gradients.
  void set_kvstore(std::shared_ptr<const KVStore> store);

  // A gradient is stale if no backward pass has written it since the last step. That is an error,
  // which changes nothing, unless such parameters are to be skipped.
  void step(int64_t batch_size, bool skips_stale);

  void save(const std::string& path) const;
  void load(const std::string& path);

 private:
  std::string name_in_job(size_t position) const;
  void share_parameters();
  void require_own_state() const;

  bool has_own_scale_;
  NamedParameters parameters_;
  IndexedUpdater updater_;

  mutable std::mutex exchange_mutex_;
  std::shared_ptr<Exchange> exchange_;
  std::set<size_t> shared_;  // positions
};

}  // namespace moxie::nn
