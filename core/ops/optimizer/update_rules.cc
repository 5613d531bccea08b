#include "ops/optimizer/update_rules.h"

namespace moxie {
namespace {

Value limited(const Value& gradient, const StepTerms& terms) {
  const double limit = terms.gradient_limit;
  return limit < 0 ? gradient : clip(gradient, -limit, limit);
}

Value with_decay(const Value& gradient, const Value& weight, const StepTerms& terms) {
  return terms.weight_decay == 0 ? gradient : gradient + weight * terms.weight_decay;
}

Value descent(const Value& weight, const Value& gradient, const StepTerms& terms) {
  return with_decay(limited(gradient * terms.gradient_scale, terms), weight, terms) *
         terms.learning_rate;
}

}  // namespace

void AdamDecay::declare(Schema& schema) {
  schema.attribute("beta1", beta1, "Share of the gradient's average that is kept.").range(0, 1);
  schema.attribute("beta2", beta2, "Share of its square's average that is kept.").range(0, 1);
  schema.attribute("epsilon", epsilon, "Added to the divisor.").at_least(0);
}

Values sgd_rule(const Value& weight, const Value& gradient, const StepTerms& terms) {
  return {weight - descent(weight, gradient, terms)};
}

Values momentum_rule(const Value& weight, const Value& gradient, const Value& velocity,
                     double momentum, const StepTerms& terms) {
  const Value step = velocity * momentum - descent(weight, gradient, terms);
  return {weight + step, step};
}

Values adam_rule(const Value& weight, const Value& gradient, const Value& mean,
                 const Value& variance, const AdamDecay& decay, const StepTerms& terms) {
  // Unlike SGD's, MXNet's Adam clips after adding the weight decay.
  const Value slope = limited(with_decay(gradient * terms.gradient_scale, weight, terms), terms);
  const Value new_mean = mean * decay.beta1 + slope * (1 - decay.beta1);
  const Value new_variance = variance * decay.beta2 + square(slope) * (1 - decay.beta2);
  return {weight - new_mean * terms.learning_rate / (sqrt(new_variance) + decay.epsilon), new_mean,
          new_variance};
}

}  // namespace moxie
