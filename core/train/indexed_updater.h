// An optimizer for hand-written loops, which update one weight at a time and number their weights.
#pragma once

#include <mutex>

#include "train/updater.h"

namespace moxie {

// Each index counts its own updates, and the schedule follows the highest count. Calls are
// serialized.
class IndexedUpdater {
 public:
  explicit IndexedUpdater(std::shared_ptr<Optimizer> optimizer)
      : optimizer_(std::move(optimizer)) {}

  // Keeps the state, which must suit the new optimizer. Nothing changes if this throws.
  void set_optimizer(std::shared_ptr<Optimizer> optimizer);
  void set_multipliers(int64_t index, const Multipliers& multipliers);
  void update(int64_t index, const Array& weight, const Array& gradient, int64_t batch_size);

  std::shared_ptr<Optimizer> optimizer() const;

  // One for each index that has been updated.
  std::vector<UpdaterState> states() const;
  void save(const std::string& path) const;
  // Nothing changes if one of these two throws.
  void restore(std::vector<UpdaterState> states);
  void load(const std::string& path);

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<Optimizer> optimizer_;
  std::map<int64_t, Multipliers> multipliers_;
  std::map<int64_t, Updater> updaters_;
  std::map<int64_t, UpdaterState> loaded_;  // until a weight shows on which device it belongs
  int64_t most_updates_ = 0;
};

}  // namespace moxie
