#include "train/optimizer.h"

#include <cmath>

#include "ops/primitives/random.h"
#include "train/catalog.h"

namespace moxie {
namespace {

// An optimizer whose rule holds its own attributes.
template <class Rule>
struct RuleOptimizer : Optimizer {
  Rule rule;

  using Optimizer::Optimizer;
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return rule(x, step.terms()); });
  }
};

template <class Rule>
struct WithMomentum : RuleOptimizer<Rule> {
  WithMomentum() : RuleOptimizer<Rule>(0.01) {}

  void declare(Schema& schema) override {
    this->declare_common(schema);
    this->rule.declare(schema);
  }
  size_t state_count() const override { return this->rule.momentum == 0 ? 0 : 1; }
};

// For an optimizer that is lazy unless it is told otherwise.
template <class Base>
struct Lazy : Base {
  bool lazy_update = true;

  void declare(Schema& schema) override {
    Base::declare(schema);
    schema.attribute("lazy_update", lazy_update,
                     "Given a row_sparse gradient, update only the rows that it stores.");
  }
  bool is_lazy() const override { return lazy_update; }
};

struct Signum : WithMomentum<SignumRule> {
  Signum() { rule.momentum = 0.9; }

  void declare(Schema& schema) override {
    WithMomentum::declare(schema);
    rule.declare_shrinkage(schema);
  }
};

struct RmsProp : RuleOptimizer<RmsPropRule> {
  bool centered = false;

  RmsProp() : RuleOptimizer(0.001) { rule.gamma1 = 0.9; }

  void declare(Schema& schema) override {
    declare_common(schema);
    rule.declare(schema, /*with_momentum=*/true);
    schema.attribute("centered", centered, "Divide by the deviation, and use momentum gamma2.");
    schema.attribute("clip_weights", rule.weight_limit,
                     "The greatest magnitude of an element of a weight, if positive.");
  }
  size_t state_count() const override { return centered ? 3 : 1; }

  Values update(const Operands& x, const Step& step) const override {
    RmsPropRule applied = rule;
    if (applied.weight_limit == 0) applied.weight_limit = -1;
    return fuse([&] { return applied(x, step.terms()); });
  }
};

// For rules that divide by the rate: at a rate of 0, nothing changes.
Values fuse_unless_halted(const Operands& x, const Step& step,
                          FunctionRef<Values(const StepTerms&)> rule) {
  return fuse([&] {
    const StepTerms terms = step.terms();
    return only_if(terms.learning_rate.value, rule(terms), x);
  });
}

struct Ftrl : Optimizer {
  FtrlRule rule;

  Ftrl() : Optimizer(0.1) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    rule.declare(schema);
  }
  size_t state_count() const override { return 2; }

  Values update(const Operands& x, const Step& step) const override {
    return fuse_unless_halted(x, step, [&](const StepTerms& terms) { return rule(x, terms); });
  }
};

struct Dcasgd : Optimizer {
  DcasgdRule rule;
  double lamda = 0.04;

  Dcasgd() : Optimizer(0.01) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    rule.declare(schema);
    schema.attribute("lamda", lamda, "The strength of the compensation for delay.").at_least(0);
  }
  size_t state_count() const override { return 2; }

  // The first update has no earlier weight to compare with.
  Coefficients coefficients(int64_t number, const Coefficients& /*previous*/) const override {
    return {number == 1 ? 0 : lamda};
  }
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return rule(x, step.terms(), step.coefficient(0)); });
  }
};

// Takes a step with the mean gradient of every `batch_scale` batches. State: the sum of the
// gradients since the last step, and then that of SGD.
struct LargeBatchSgd : Optimizer {
  SgdRule rule;
  std::string warmup_strategy = "linear";
  int64_t warmup_epochs = 5;
  int64_t batch_scale = 1;
  int64_t updates_per_epoch = 32;
  int begin_epoch = 0;

  LargeBatchSgd() : Optimizer(0.01) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    rule.declare(schema);
    schema.attribute("warmup_strategy", warmup_strategy, "What multiplies the rate.")
        .choices({"lars", "linear", "power2", "sqrt"});
    schema.attribute("warmup_epochs", warmup_epochs, "How long the rate rises.").at_least(0);
    schema.attribute("batch_scale", batch_scale, "The batches in one step.").at_least(1);
    schema.attribute("updates_per_epoch", updates_per_epoch, "The batches in an epoch.")
        .range(1, std::numeric_limits<int>::max());
    schema.attribute("begin_epoch", begin_epoch, "The epochs of an earlier run.").at_least(0);
  }
  size_t state_count() const override { return rule.momentum == 0 ? 1 : 2; }

  uint64_t batches(int64_t number) const {
    return static_cast<uint64_t>(begin_epoch * updates_per_epoch) + number;
  }
  double rate_correction(int64_t number) const override {
    if (warmup_strategy == "lars") return 1;
    const double length = static_cast<double>(warmup_epochs) * updates_per_epoch;
    const double done = batches(number) >= length ? 1 : batches(number) / length;
    const double power = warmup_strategy == "linear" ? 1 : warmup_strategy == "sqrt" ? 0.5 : 2;
    return std::lerp(1, batch_scale, std::pow(done, power));
  }
  // Whether this update takes a step.
  Coefficients coefficients(int64_t number, const Coefficients& /*previous*/) const override {
    return {batches(number) % batch_scale == 0 ? 1.0 : 0.0};
  }

  Values update(const Operands& x, const Step& step) const override {
    const Value sum = x.state[0] + x.gradient;
    const double share = 1.0 / batch_scale;
    std::optional<Value> ratio;
    if (warmup_strategy == "lars") {
      const Value weight = sum_of_squares(x.weight);
      const Value gradient = sum_of_squares(sum) * (share * share);
      ratio = clip(sqrt(weight / (gradient + weight * step.weight_decay + 1e-18)), 0.01, 100);
    }
    return fuse([&] {
      StepTerms terms = step.terms();
      if (ratio) terms.learning_rate = terms.learning_rate * cast(*ratio, step.dtype);
      const Operands mean{x.weight, sum * share, x.state.subspan(1)};
      Values results = only_if(step.coefficient(0), rule(mean, terms), mean);
      results.insert(results.begin() + 1, select(step.coefficient(0), 0, sum));
      return results;
    });
  }
};

struct Sgld : Optimizer {
  Sgld() : Optimizer(0.01) {}

  size_t state_count() const override { return 0; }

  Values update(const Operands& x, const Step& step) const override {
    const Value noise = random_normal({x.weight.shape(), compute_type(step.dtype)});
    return fuse([&] { return sgld_rule(x, step.terms(), cast(noise, step.dtype)); });
  }
};

struct AdaGrad : Optimizer {
  double eps = 1e-7;

  AdaGrad() : Optimizer(0.01) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    schema.attribute("eps", eps, "Added under the root.").at_least(0);
  }
  size_t state_count() const override { return 1; }

  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return adagrad_rule(x, step.terms(), eps); });
  }
};

struct AdaDelta : Optimizer {
  double rho = 0.9;
  double epsilon = 1e-5;

  AdaDelta() : Optimizer(1) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    schema.attribute("rho", rho, "Share of the moving averages that is kept.").range(0, 1);
    schema.attribute("epsilon", epsilon, "Added under both roots.").at_least(0);
  }
  size_t state_count() const override { return 2; }

  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return adadelta_rule(x, step.terms(), rho, epsilon); });
  }
};

struct AdamFamily : Optimizer {
  AdamDecay decay;

  explicit AdamFamily(double default_rate = 0.001, AdamDecay defaults = {})
      : Optimizer(default_rate), decay(defaults) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    decay.declare(schema);
  }
  void check() const override {
    MOXIE_REQUIRE(decay.beta1 < 1 && decay.beta2 < 1, ErrorKind::kValue,
                  "expected beta1 and beta2 below 1, found {} and {}", decay.beta1, decay.beta2);
  }
  size_t state_count() const override { return 2; }

  Coefficients filled_shares(int64_t number) const {
    return {filled_share(decay.beta1, number), filled_share(decay.beta2, number)};
  }
  double bias_factor(int64_t number) const {
    return std::sqrt(filled_share(decay.beta2, number)) / filled_share(decay.beta1, number);
  }
};

struct Adam : AdamFamily {
  double rate_correction(int64_t number) const override { return bias_factor(number); }
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return adam_rule(x, step.terms(), decay); });
  }
};

struct AdamW : AdamFamily {
  Coefficients coefficients(int64_t number, const Coefficients& /*previous*/) const override {
    return {bias_factor(number)};
  }
  // The rate multiplies the decay too, and the correction for bias does not.
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] {
      StepTerms terms = step.terms();
      const Term rate = std::exchange(terms.learning_rate, step.coefficient(0));
      return adamw_rule(x, terms, decay, rate);
    });
  }
};

struct Adamax : AdamFamily {
  Adamax() : AdamFamily(0.002) {}

  void declare(Schema& schema) override {
    declare_common(schema);
    decay.declare_betas(schema);
  }
  double rate_correction(int64_t number) const override {
    return 1 / filled_share(decay.beta1, number);
  }
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] { return adamax_rule(x, step.terms(), decay); });
  }
};

struct Nadam : AdamFamily {
  enum Coefficient : uint8_t { kOfGradient, kOfMean, kVarianceCorrection, kProductOfMomenta };

  double schedule_decay = 0.004;

  void declare(Schema& schema) override {
    AdamFamily::declare(schema);
    schema.attribute("schedule_decay", schedule_decay, "How fast the momentum rises to beta1.")
        .at_least(0);
  }

  double momentum(int64_t number) const {
    return decay.beta1 * (1 - std::pow(0.96, number * schedule_decay) / 2);
  }
  Coefficients coefficients(int64_t number, const Coefficients& previous) const override {
    const double now = momentum(number);
    const double next = momentum(number + 1);
    const double product = previous.empty() ? now : previous[kProductOfMomenta] * now;
    return {(1 - now) / (1 - product), next / (1 - product * next),
            filled_share(decay.beta2, number), product};
  }
  Values update(const Operands& x, const Step& step) const override {
    return fuse([&] {
      return nadam_rule(x, step.terms(), decay,
                        {step.coefficient(kOfGradient), step.coefficient(kOfMean),
                         step.coefficient(kVarianceCorrection)});
    });
  }
};

struct Ftml : AdamFamily {
  Ftml() : AdamFamily(0.01, {.beta1 = 0.6}) {}

  size_t state_count() const override { return 3; }

  Coefficients coefficients(int64_t number, const Coefficients& /*previous*/) const override {
    return filled_shares(number);
  }
  Values update(const Operands& x, const Step& step) const override {
    return fuse_unless_halted(x, step, [&](const StepTerms& terms) {
      return ftml_rule(x, terms, decay, {step.coefficient(0), step.coefficient(1)});
    });
  }
};

struct Lamb : AdamFamily {
  LambStep rule;
  bool bias_correction = true;

  Lamb() : AdamFamily(0.001, {.epsilon = 1e-6}) {}

  void declare(Schema& schema) override {
    AdamFamily::declare(schema);
    rule.declare(schema);
    schema.attribute("bias_correction", bias_correction, "Correct the averages for starting at 0.");
  }

  Coefficients coefficients(int64_t number, const Coefficients& /*previous*/) const override {
    return bias_correction ? filled_shares(number) : Coefficients{1, 1};
  }
  Values update(const Operands& x, const Step& step) const override {
    Values results = fuse([&] {
      return lamb_direction(x, step.terms(), decay, {step.coefficient(0), step.coefficient(1)});
    });
    const Value weight_norm = sqrt(sum_of_squares(x.weight));
    const Value direction_norm = sqrt(sum_of_squares(results[0]));
    results[0] = fuse_one([&] {
      return rule(x.weight, results[0], weight_norm, direction_norm, step.terms().learning_rate);
    });
    return results;
  }
};

constexpr CatalogEntry<Optimizer> kOptimizers[] = {
    {"adadelta", make_configured<Optimizer, AdaDelta>},
    {"adagrad", make_configured<Optimizer, Lazy<AdaGrad>>},
    {"adam", make_configured<Optimizer, Lazy<Adam>>},
    {"adamax", make_configured<Optimizer, Adamax>},
    {"adamw", make_configured<Optimizer, AdamW>},
    {"dcasgd", make_configured<Optimizer, Dcasgd>},
    {"ftml", make_configured<Optimizer, Ftml>},
    {"ftrl", make_configured<Optimizer, Lazy<Ftrl>>},
    {"lamb", make_configured<Optimizer, Lamb>},
    {"lbsgd", make_configured<Optimizer, LargeBatchSgd>},
    {"nadam", make_configured<Optimizer, Nadam>},
    {"nag", make_configured<Optimizer, WithMomentum<NagRule>>},
    {"rmsprop", make_configured<Optimizer, RmsProp>},
    {"sgd", make_configured<Optimizer, Lazy<WithMomentum<SgdRule>>>},
    {"sgld", make_configured<Optimizer, Sgld>},
    {"signum", make_configured<Optimizer, Signum>},
};

}  // namespace

StepTerms Step::terms() const {
  const Value own_rate = cast(rate, dtype);
  return {rate_multiplier == 1 ? own_rate : own_rate * rate_multiplier, cast(gradient_scale, dtype),
          weight_decay, gradient_limit};
}

void Optimizer::set_learning_rate(double rate) {
  MOXIE_REQUIRE(rate >= 0 && std::isfinite(rate), ErrorKind::kValue,
                "expected a finite learning rate of at least 0, found {}", rate);
  std::atomic_ref(learning_rate_).store(rate);
}

void Optimizer::declare_common(Schema& schema) {
  schema.attribute("learning_rate", learning_rate_, "The size of a step.").at_least(0);
  schema.attribute("wd", weight_decay_, "This times the weight is added to its gradient.")
      .at_least(0);
  schema.attribute("rescale_grad", gradient_scale_,
                   "Gradients are first multiplied by this; by default, 1 / batch size.");
  schema.attribute("clip_gradient", gradient_limit_,
                   "The greatest magnitude of an element of a gradient, if positive.");
  schedule_.declare(schema);
}

std::shared_ptr<Optimizer> make_optimizer(std::string_view name, const AttributeMap& attributes) {
  if (to_lower(name) == "ccsgd") name = "sgd";  // its name in old scripts
  auto optimizer = make_from_catalog<Optimizer>(kOptimizers, "optimizer", name, attributes);
  // What a Schema's closed ranges let through fails here, and not in the middle of a fit.
  for (const auto& [key, text] : attributes) {
    MOXIE_REQUIRE(std::isfinite(parse_real(text).value_or(0)), ErrorKind::kValue,
                  "optimizer {}: expected a finite number for {}, found {}", quoted(name),
                  quoted(key), quoted(text));
  }
  in_context([&] { return fmt::format("optimizer {}", quoted(name)); },
             [&] {
               optimizer->check();
               optimizer->schedule_.check(attributes);
             });
  optimizer->name_ = to_lower(name);
  optimizer->options_ = attributes;
  return optimizer;
}

}  // namespace moxie
