// An optimizer at work on some weights: its state, and the count of its updates.
#pragma once

#include <map>

#include "executor/executor.h"
#include "train/optimizer.h"

namespace moxie {

// How the update of one weight departs from the optimizer's settings.
struct Multipliers {
  double rate = 1;
  double decay = 1;

  // Throws unless both are finite.
  void check() const;
};

struct TrainedWeight {
  std::string name;  // under which its state is kept
  Multipliers multipliers;
  Array value;
  Array gradient;  // none for a fused step
};

struct LossScaleState {
  double factor = 1;
  int64_t streak = 0;  // updates since the factor last changed
};

// All that an Updater needs to go on elsewhere.
struct UpdaterState {
  std::string optimizer;
  AttributeMap options;
  double learning_rate = 0;
  int64_t updates = 0;
  Optimizer::Coefficients coefficients;  // of the next update
  std::map<std::string, std::vector<Array>> arrays;
  std::optional<LossScaleState> loss_scale;  // a module's, which the Updater does not keep
};

// For one thread at a time.
class Updater {
 public:
  Updater(std::shared_ptr<Optimizer> optimizer, const Device& device);

  const std::shared_ptr<Optimizer>& optimizer() const { return optimizer_; }
  int64_t updates() const { return updates_; }

  // Two ways to make one update, with the same result. The first is part of a fused step, whose
  // plan is made once for the weights at these positions among a graph's arguments.
  std::shared_ptr<const Update> plan(std::span<const TrainedWeight> weights,
                                     std::vector<size_t> positions);
  void step(Executor& executor, const std::shared_ptr<const Update>& plan, int64_t batch_size);
  // `place_in_schedule` is the number of the update, unless others share the schedule. If the
  // scalar `proceeds` is given and holds 0, the update is counted but changes no array.
  void apply(std::span<const TrainedWeight> weights, int64_t batch_size, int64_t place_in_schedule,
             const Array& proceeds = {});

  // The arrays are copies.
  UpdaterState state() const;
  // Throws unless an Updater with this optimizer could have left the state.
  static void check(const UpdaterState& state, const Optimizer& optimizer);
  // Plans are not valid after these two. Weights that the state does not name keep theirs.
  void restore(const UpdaterState& state);
  void forget(const std::string& weight) { arrays_.erase(weight); }

 private:
  const std::vector<Array>& arrays_of(const TrainedWeight& weight);
  void set_scalars(int64_t batch_size, int64_t place_in_schedule) const;
  void advance();

  std::shared_ptr<Optimizer> optimizer_;
  Device device_;
  int64_t updates_ = 0;
  Optimizer::Coefficients coefficients_;  // of the next update
  std::vector<Array> scalars_;
  std::map<std::string, std::vector<Array>> arrays_;  // made when a weight is first updated
};

// A rate that was changed during the saved run comes back, unless `optimizer` was made with another
// rate than the saved one was.
void restore_learning_rate(Optimizer& optimizer, const UpdaterState& state);

}  // namespace moxie
