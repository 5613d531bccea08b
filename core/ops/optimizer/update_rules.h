// The arithmetic of optimizers, shared by the update operators and by Module. Rules are elementwise
// code: call them inside `fuse`. Each returns the new weight, and then the new state.
#pragma once

#include "base/attributes.h"
#include "ops/primitives/elementwise.h"

namespace moxie {

struct Operands {
  Value weight;
  Value gradient;
  std::span<const Value> state;
};

// A Term is a Value where it must change without compiling anything.
struct StepTerms {
  Term learning_rate;
  Term gradient_scale;
  Term weight_decay = 0;
  double gradient_limit = -1;  // none if negative
};

// What the moving averages of the gradient and of its square are divided by, for starting at 0.
struct BiasCorrection {
  Term mean = 1;
  Term variance = 1;
};

// The share of a moving average that comes from its first `count` samples.
double filled_share(double decay, double count);

// `after`, or `before` where the condition is 0.
Values only_if(const Value& condition, Values after, const Operands& before);

struct Momentum {
  double momentum = 0;

  void declare(Schema& schema);
};

// With a state, which is the last step, these two have momentum.
struct SgdRule : Momentum {
  Values operator()(const Operands& x, const StepTerms& terms) const;
};

struct NagRule : Momentum {
  Values operator()(const Operands& x, const StepTerms& terms) const;
};

// State: the moving average of the negated gradient, or none.
struct SignumRule : Momentum {
  double shrinkage = 0;

  void declare_shrinkage(Schema& schema);
  Values operator()(const Operands& x, const StepTerms& terms) const;
};

// State: the last step, and the weight before it.
struct DcasgdRule : Momentum {
  Values operator()(const Operands& x, const StepTerms& terms, const Term& compensation) const;
};

// `noise` is standard normal, and the rate must be a Value.
Values sgld_rule(const Operands& x, const StepTerms& terms, const Value& noise);

// State: the sum of squared gradients.
Values adagrad_rule(const Operands& x, const StepTerms& terms, double epsilon);

// State: the moving averages of the squared gradient and of the squared step.
Values adadelta_rule(const Operands& x, const StepTerms& terms, double rho, double epsilon);

// State: the moving average of the squared gradient. With that of the gradient and the last step
// too, the rule is centred and has momentum.
struct RmsPropRule {
  double gamma1 = 0.95;
  double gamma2 = 0.9;
  double epsilon = 1e-8;
  double weight_limit = -1;  // none if negative

  void declare(Schema& schema, bool with_momentum);
  Values operator()(const Operands& x, const StepTerms& terms) const;
};

// State: z and n.
struct FtrlRule {
  double lamda1 = 0.01;
  double beta = 1;

  void declare(Schema& schema);
  Values operator()(const Operands& x, const StepTerms& terms) const;
};

// The state of Adam and its relatives is the moving averages of the gradient and of its square.
struct AdamDecay {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  void declare(Schema& schema);
  void declare_betas(Schema& schema);
  BiasCorrection correction(double step) const {
    return {filled_share(beta1, step), filled_share(beta2, step)};
  }
};

// These two leave correcting the bias of the averages to the learning rate.
Values adam_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay);
// The second state is a decaying maximum of the gradient's magnitude.
Values adamax_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay);

// The weight decays apart from the gradient. `eta` multiplies both parts of the step, and the
// learning rate only the gradient's.
Values adamw_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                  const Term& eta);

// Adam with a blend of the gradient and its average in place of the average.
struct NadamBlend {
  Term of_gradient;
  Term of_mean;
  Term variance_correction;
};
Values nadam_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                  const NadamBlend& blend);

// State: d, v and z.
Values ftml_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                 const BiasCorrection& correction);

// The first phase of LAMB gives a direction in place of the new weight. It takes no learning rate.
Values lamb_direction(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                      const BiasCorrection& correction);

// The second phase: a step along the direction whose length is the rate times the weight's norm.
struct LambStep {
  double lower_bound = -1;  // none if negative
  double upper_bound = -1;

  void declare(Schema& schema);
  Value operator()(const Value& weight, const Value& direction, const Value& weight_norm,
                   const Value& direction_norm, const Term& rate) const;
};

// A scalar of at least float32. This is not elementwise code.
Value sum_of_squares(const Value& x);

}  // namespace moxie
