// Optimizers: update rules with their settings. The state that they build up is an Updater's.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "ops/optimizer/update_rules.h"
#include "train/schedule.h"

namespace moxie {

// The numbers of one update of one weight. The Values are scalars that change from run to run.
struct Step {
  Value rate;
  Value gradient_scale;
  std::span<const Value> coefficients;
  double rate_multiplier;
  double weight_decay;
  double gradient_limit;
  DType dtype;  // of the weight

  // Call these inside `fuse`, where the scalars are not rounded to the weight's dtype.
  StepTerms terms() const;
  Value coefficient(size_t i) const { return cast(coefficients[i], dtype); }
};

// Only the learning rate ever changes, which any thread may do.
class Optimizer {
 public:
  using Coefficients = std::vector<double>;

  explicit Optimizer(double default_rate) : learning_rate_(default_rate) {}
  virtual ~Optimizer() = default;

  // What it was made from. The name is in lower case.
  const std::string& name() const { return name_; }
  const AttributeMap& options() const { return options_; }

  // The rate that the schedule starts from.
  double learning_rate() const { return std::atomic_ref(learning_rate_).load(); }
  void set_learning_rate(double rate);
  // The first update is number 1.
  double scheduled_rate(int64_t update) const { return schedule_.rate(learning_rate(), update); }

  double weight_decay() const { return weight_decay_; }
  double gradient_scale(int64_t batch_size) const {
    return gradient_scale_.value_or(1.0 / batch_size);
  }
  // Negative for none.
  double gradient_limit() const { return gradient_limit_ > 0 ? *gradient_limit_ : -1; }

  virtual void declare(Schema& schema) { declare_common(schema); }
  // Throws for settings that the ranges of the attributes let through.
  virtual void check() const {}
  // How many arrays like each weight the rule keeps. They start at 0.
  virtual size_t state_count() const = 0;

  // Whether a row_sparse gradient leaves its other rows, and their state, as they are.
  virtual bool is_lazy() const { return false; }

  // What multiplies the scheduled rate in an update; the first is number 1.
  virtual double rate_correction(int64_t /*number*/) const { return 1; }
  // Whatever else changes with each update; always as many. `previous` is empty for the first.
  virtual Coefficients coefficients(int64_t /*number*/, const Coefficients& /*previous*/) const {
    return {};
  }
  // The new weight, and then the new state.
  virtual Values update(const Operands& x, const Step& step) const = 0;

 protected:
  void declare_common(Schema& schema);

 private:
  friend std::shared_ptr<Optimizer> make_optimizer(std::string_view, const AttributeMap&);

  std::string name_;
  AttributeMap options_;
  mutable double learning_rate_;  // a plain number for the Schema, used through atomic_ref
  double weight_decay_ = 0;
  std::optional<double> gradient_scale_;
  std::optional<double> gradient_limit_;
  RateSchedule schedule_;
};

std::shared_ptr<Optimizer> make_optimizer(std::string_view name, const AttributeMap& attributes);

}  // namespace moxie
