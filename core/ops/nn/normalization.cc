#include "ops/nn/normalization.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/reduce.h"

namespace moxie {

Value Normalization::by_own_statistics(double eps) {
  mean = moxie::mean(x, axes);
  variance = fused_sums(axes, [&] { return Values{square(x - mean)}; })[0] / count();
  inverse_deviation = 1 / sqrt(variance + eps);
  // Subtracting first keeps the precision of data that is far from zero.
  const Value y = fuse_one([&] { return (x - mean) * inverse_deviation * gamma + beta; });
  // The statistics keep their own derivations from x, so the rule can be differentiated in turn.
  return with_gradient({{x, gamma, beta}, {y}, [saved = *this](const Backward& backward) {
                          return saved.gradient(backward.gradient());
                        }})[0];
}

Value Normalization::by_given_statistics(double eps) {
  inverse_deviation = 1 / sqrt(variance + eps);
  const Value scale = gamma * inverse_deviation;
  return x * scale + (beta - mean * scale);
}

// Two passes over the data, and a third if gamma differs between elements that share a mean.
Values Normalization::gradient(const Value& g) const {
  const bool is_uniform = gamma.shape().permuted(axes).product() == 1;
  const auto weighted = [&] { return is_uniform ? g : g * gamma; };
  const Values sums = fused_sums(axes, [&] {
    const Value w = weighted();
    return Values{w, w * (x - mean)};
  });
  const Value correlation = sums[1] * inverse_deviation;
  const Value offset = sums[0] / count();
  const Value slope = correlation * inverse_deviation / count();
  const Value scale = is_uniform ? gamma * inverse_deviation : inverse_deviation;
  const Value of_x = fuse_one([&] { return (weighted() - offset - (x - mean) * slope) * scale; });
  if (is_uniform) return {of_x, sum_to(correlation, gamma.shape()), sum_to(sums[0], beta.shape())};

  Dims shared;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (gamma.extent(axis) == 1) shared.push_back(axis);
  }
  const Values of_parameters =
      fused_sums(shared, [&] { return Values{g * (x - mean) * inverse_deviation, g}; });
  return {of_x, of_parameters[0], of_parameters[1]};
}

}  // namespace moxie
