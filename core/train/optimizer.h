// Optimizers: update rules with their settings. The state that they build up is an Updater's.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "ops/optimizer/update_rules.h"

namespace moxie {

// Only the learning rate ever changes, which any thread may do.
class Optimizer {
 public:
  explicit Optimizer(double default_rate) : learning_rate_(default_rate) {}
  virtual ~Optimizer() = default;

  double learning_rate() const { return std::atomic_ref(learning_rate_).load(); }
  void set_learning_rate(double rate);

  double weight_decay() const { return weight_decay_; }
  double gradient_scale(int64_t batch_size) const {
    return gradient_scale_.value_or(1.0 / batch_size);
  }
  // Negative for none.
  double gradient_limit() const { return gradient_limit_ > 0 ? *gradient_limit_ : -1; }

  // How many arrays like each weight the rule keeps. They start at 0.
  virtual size_t state_count() const = 0;
  // The rate that the rule is given in an update; the first is number 1.
  virtual double rate_of_update(int64_t /*number*/) const { return learning_rate(); }
  // As in ops/optimizer/update_rules.h.
  virtual Values rule(const Value& weight, const Value& gradient, std::span<const Value> state,
                      const StepTerms& terms) const = 0;

 protected:
  void declare_common(Schema& schema);

 private:
  mutable double learning_rate_;  // a plain number for the Schema, used through atomic_ref
  double weight_decay_ = 0;
  std::optional<double> gradient_scale_;
  std::optional<double> gradient_limit_;
};

std::shared_ptr<Optimizer> make_optimizer(std::string_view name, const AttributeMap& attributes);

}  // namespace moxie
