#pragma once

#include <mxnet-cpp/base.h>

namespace mxnet {
namespace cpp {

class LRScheduler {
 public:
  explicit LRScheduler(float base_lr = 0.01F) : base_lr_(base_lr) {}
  virtual ~LRScheduler() = default;

  void SetLR(const float lr) { base_lr_ = lr; }
  /// The learning rate after this many updates.
  virtual float GetLR(unsigned num_update) = 0;

 protected:
  float base_lr_;
};

/// Multiplies the rate by `factor` after every `step` updates, down to `stop_factor_lr`.
class FactorScheduler : public LRScheduler {
 public:
  explicit FactorScheduler(int step, float factor = 1, float stop_factor_lr = 1e-8F)
      : schedule_(moxie_detail::ask_with<MoxieOptimizer>({{"lr_scheduler", "factor"},
                                                          {"step", step},
                                                          {"factor", factor},
                                                          {"stop_factor_lr", stop_factor_lr}},
                                                         MoxieOptimizerCreate, "sgd")) {}

  float GetLR(unsigned num_update) override {
    moxie_detail::check(MoxieOptimizerSetLearningRate(schedule_.handle(), base_lr_));
    const auto rate = static_cast<float>(moxie_detail::ask<double>(
        MoxieOptimizerGetScheduledRate, schedule_.handle(), std::max(num_update, 1U)));
    LOG_IF(INFO, rate != base_lr_ && rate != last_rate_)
        << "Update[" << num_update << "]: Change learning rate to " << rate;
    return last_rate_ = rate;
  }

 private:
  ::moxie::ownership::Handle<MoxieOptimizer, MoxieOptimizerFree> schedule_;
  float last_rate_ = 0;
};

}  // namespace cpp
}  // namespace mxnet
