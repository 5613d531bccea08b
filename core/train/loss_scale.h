// Dynamic loss scaling for float16. All of it happens on the device, so nothing waits for a step.
#pragma once

#include "train/updater.h"

namespace moxie {

// An update with a gradient that is not finite changes nothing, and halves the scale. A long run of
// other updates doubles it.
class LossScale {
 public:
  explicit LossScale(const Device& device);

  // What a backward pass multiplies its gradients by.
  const Array& factor() const { return factor_; }

  // The same update for a fused step, with scaling and skipping.
  std::shared_ptr<const Update> guard(const Update& update) const;
  // Adjusts the scale for an update outside a fused step. Returns 1 if that is to be made, or 0.
  Array admit(std::span<const TrainedWeight> weights) const;

  LossScaleState state() const;
  // Starts afresh without a state.
  void restore(const std::optional<LossScaleState>& state) const;
  // Throws unless a LossScale could have left the state.
  static void check(const LossScaleState& state);

 private:
  Array factor_;
  Array streak_;
};

}  // namespace moxie
