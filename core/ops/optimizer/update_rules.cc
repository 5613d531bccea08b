#include "ops/optimizer/update_rules.h"

#include <cmath>

#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

Value limited(const Value& x, double limit) { return limit < 0 ? x : clip(x, -limit, limit); }

Value with_decay(const Value& x, const Value& weight, const StepTerms& terms) {
  const Term& decay = terms.weight_decay;
  return !decay.value && decay.constant == 0 ? x : x + weight * decay;
}

// MXNet's rules differ in whether they add the weight decay after clipping, before it, or not here.
Value clipped(const Operands& x, const StepTerms& terms) {
  return limited(x.gradient * terms.gradient_scale, terms.gradient_limit);
}

Value clipped_then_decayed(const Operands& x, const StepTerms& terms) {
  return with_decay(clipped(x, terms), x.weight, terms);
}

Value decayed_then_clipped(const Operands& x, const StepTerms& terms) {
  return limited(with_decay(x.gradient * terms.gradient_scale, x.weight, terms),
                 terms.gradient_limit);
}

Value moving_average(const Value& average, const Value& sample, double decay) {
  return average * decay + sample * (1 - decay);
}

std::pair<Value, Value> moments(const Operands& x, const Value& slope, const AdamDecay& decay) {
  return {moving_average(x.state[0], slope, decay.beta1),
          moving_average(x.state[1], square(slope), decay.beta2)};
}

}  // namespace

double filled_share(double decay, double count) { return 1 - std::pow(decay, count); }

Values only_if(const Value& condition, Values after, const Operands& before) {
  for (size_t i = 0; i < after.size(); ++i) {
    const Value& old = i == 0 ? before.weight : before.state[i - 1];
    after[i] = select(cast(condition, old.dtype()), after[i], old);
  }
  return after;
}

void Momentum::declare(Schema& schema) {
  schema.attribute("momentum", momentum, "Share of the last step that is kept.").range(0, 1);
}

Values SgdRule::operator()(const Operands& x, const StepTerms& terms) const {
  const Value descent = clipped_then_decayed(x, terms) * terms.learning_rate;
  if (x.state.empty()) return {x.weight - descent};
  const Value step = x.state[0] * momentum - descent;
  return {x.weight + step, step};
}

Values NagRule::operator()(const Operands& x, const StepTerms& terms) const {
  const Value descent = clipped_then_decayed(x, terms) * terms.learning_rate;
  if (x.state.empty()) return {x.weight - descent};
  const Value velocity = x.state[0] * momentum - descent;
  return {x.weight + (velocity * momentum - descent), velocity};
}

void SignumRule::declare_shrinkage(Schema& schema) {
  schema.attribute("wd_lh", shrinkage, "Weight decay that is applied apart from the gradient.");
}

Values SignumRule::operator()(const Operands& x, const StepTerms& terms) const {
  const auto moved = [&](const Value& slope) {
    return x.weight - (slope + x.weight * shrinkage) * terms.learning_rate;
  };
  if (x.state.empty()) {
    return {moved(with_decay(sign(x.gradient * terms.gradient_scale), x.weight, terms))};
  }
  const Value average = moving_average(x.state[0], -clipped_then_decayed(x, terms), momentum);
  return {moved(-sign(average)), average};
}

Values DcasgdRule::operator()(const Operands& x, const StepTerms& terms,
                              const Term& compensation) const {
  const Value slope = clipped(x, terms);
  const Value drift = square(slope) * compensation * (x.weight - x.state[1]);
  const Value step =
      x.state[0] * momentum - (with_decay(slope, x.weight, terms) + drift) * terms.learning_rate;
  return {x.weight + step, step, x.weight};
}

Values sgld_rule(const Operands& x, const StepTerms& terms, const Value& noise) {
  const Value& rate = terms.learning_rate.value;
  return {x.weight - clipped_then_decayed(x, terms) * (rate / 2) + noise * sqrt(rate)};
}

Values adagrad_rule(const Operands& x, const StepTerms& terms, double epsilon) {
  const Value slope = clipped(x, terms);
  const Value history = x.state[0] + square(slope);
  const Value step = with_decay(slope / sqrt(history + epsilon), x.weight, terms);
  return {x.weight - step * terms.learning_rate, history};
}

Values adadelta_rule(const Operands& x, const StepTerms& terms, double rho, double epsilon) {
  const Value slope = clipped(x, terms);
  const Value variance = moving_average(x.state[0], square(slope), rho);
  const Value step = sqrt(x.state[1] + epsilon) / sqrt(variance + epsilon) * slope;
  return {x.weight - with_decay(step, x.weight, terms) * terms.learning_rate, variance,
          moving_average(x.state[1], square(step), rho)};
}

void RmsPropRule::declare(Schema& schema, bool with_momentum) {
  schema.attribute("gamma1", gamma1, "Share of the moving averages that is kept.").range(0, 1);
  if (with_momentum) {
    schema.attribute("gamma2", gamma2, "Share of the last step that is kept.").range(0, 1);
  }
  schema.attribute("epsilon", epsilon, "Added under the root.").at_least(0);
}

Values RmsPropRule::operator()(const Operands& x, const StepTerms& terms) const {
  const Value slope = decayed_then_clipped(x, terms);
  const Value descent = slope * terms.learning_rate;
  const Value squares = moving_average(x.state[0], square(slope), gamma1);
  if (x.state.size() == 1) {
    return {limited(x.weight - descent / sqrt(squares + epsilon), weight_limit), squares};
  }
  const Value mean = moving_average(x.state[1], slope, gamma1);
  // Rounding can make the variance of a steady gradient negative.
  const Value step = x.state[2] * gamma2 - descent / sqrt(relu(squares - square(mean)) + epsilon);
  return {limited(x.weight + step, weight_limit), squares, mean, step};
}

void FtrlRule::declare(Schema& schema) {
  schema.attribute("lamda1", lamda1, "The strength of the L1 penalty.").at_least(0);
  schema.attribute("beta", beta, "Damps the first steps.").at_least(0);
}

Values FtrlRule::operator()(const Operands& x, const StepTerms& terms) const {
  const Value slope = clipped(x, terms);
  const Value n = x.state[1] + square(slope);
  const Value z =
      x.state[0] + slope - (sqrt(n) - sqrt(x.state[1])) * x.weight / terms.learning_rate;
  const Value divisor = (sqrt(n) + beta) / terms.learning_rate + terms.weight_decay;
  return {select(less_equal(abs(z), lamda1), 0, (sign(z) * lamda1 - z) / divisor), z, n};
}

void AdamDecay::declare_betas(Schema& schema) {
  schema.attribute("beta1", beta1, "Share of the gradient's average that is kept.").range(0, 1);
  schema.attribute("beta2", beta2, "Share of its square's average that is kept.").range(0, 1);
}

void AdamDecay::declare(Schema& schema) {
  declare_betas(schema);
  schema.attribute("epsilon", epsilon, "Added to the divisor.").at_least(0);
}

Values adam_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay) {
  const auto [mean, variance] = moments(x, decayed_then_clipped(x, terms), decay);
  return {x.weight - mean * terms.learning_rate / (sqrt(variance) + decay.epsilon), mean, variance};
}

Values adamax_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay) {
  const Value slope = decayed_then_clipped(x, terms);
  const Value mean = moving_average(x.state[0], slope, decay.beta1);
  const Value peak = maximum(x.state[1] * decay.beta2, abs(slope));
  // A weight whose gradient has always been 0 stays where it is.
  return {x.weight - select(peak, mean / peak, 0) * terms.learning_rate, mean, peak};
}

Values adamw_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                  const Term& eta) {
  const auto [mean, variance] = moments(x, clipped(x, terms), decay);
  const Value step = mean * terms.learning_rate / (sqrt(variance) + decay.epsilon);
  return {x.weight - with_decay(step, x.weight, terms) * eta, mean, variance};
}

Values nadam_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                  const NadamBlend& blend) {
  const Value slope = decayed_then_clipped(x, terms);
  const auto [mean, variance] = moments(x, slope, decay);
  const Value step = (slope * blend.of_gradient + mean * blend.of_mean) /
                     (sqrt(variance / blend.variance_correction) + decay.epsilon);
  return {x.weight - step * terms.learning_rate, mean, variance};
}

Values ftml_rule(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                 const BiasCorrection& correction) {
  const Value slope = decayed_then_clipped(x, terms);
  const Value v = moving_average(x.state[1], square(slope), decay.beta2);
  const Value d =
      (sqrt(v / correction.variance) + decay.epsilon) * correction.mean / terms.learning_rate;
  const Value z =
      moving_average(x.state[2], slope, decay.beta1) - (d - x.state[0] * decay.beta1) * x.weight;
  return {-z / d, d, v, z};
}

Values lamb_direction(const Operands& x, const StepTerms& terms, const AdamDecay& decay,
                      const BiasCorrection& correction) {
  const auto [mean, variance] = moments(x, clipped(x, terms), decay);
  const Value direction =
      mean / correction.mean / (sqrt(variance / correction.variance) + decay.epsilon);
  return {with_decay(direction, x.weight, terms), mean, variance};
}

void LambStep::declare(Schema& schema) {
  schema.attribute("lower_bound", lower_bound,
                   "The least that the weight's norm counts as; no limit if negative.");
  schema.attribute("upper_bound", upper_bound,
                   "The most that the weight's norm counts as; no limit if negative.");
}

Value LambStep::operator()(const Value& weight, const Value& direction, const Value& weight_norm,
                           const Value& direction_norm, const Term& rate) const {
  Value length = weight_norm;
  if (lower_bound >= 0) length = maximum(length, lower_bound);
  if (upper_bound >= 0) length = minimum(length, upper_bound);
  const Value trust = select(minimum(length, direction_norm), length / direction_norm, 1);
  return weight - direction * (cast(trust, weight.dtype()) * rate);
}

Value sum_of_squares(const Value& x) {
  const auto squares = [&] { return Values{square(cast(x, compute_type(x.dtype())))}; };
  return reshape(fused_sums(Dims::range(x.rank()), squares)[0], Shape{});
}

}  // namespace moxie
