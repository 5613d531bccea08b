#include "ops/nn/normalization.h"

#include <limits>

#include "backend/batch_normalization.h"
#include "backend/transformer.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/shortcut.h"

namespace moxie {
namespace {

// These are the cases for which cuDNN has its fast kernels.
bool has_primitive(const Value& data, double count) {
  constexpr int64_t kMostExamples = 65535;
  const DType stored = storage_type(data);
  return !Tracer::current().device().is_host() && data.rank() >= 4 && count > 1 &&
         (stored == DType::kFloat32 || stored == DType::kFloat16) &&
         data.extent(0) <= kMostExamples && !data.shape().contains(0) &&
         data.shape().count() <= std::numeric_limits<int>::max();
}

// The output, the mean and the inverse deviation, of which only the first passes a gradient.
Values normalize_batch(const Value& images, const Value& gamma, const Value& beta, double eps) {
  const auto rule = [eps](const Backward& backward) {
    const Values& in = backward.inputs;
    const Values& out = backward.outputs;
    prim::BatchNormalizationGradient gradient;
    gradient.eps = eps;
    return apply(share(gradient), {backward.gradient(), in[0], in[1], out[1], out[2], out[3]},
                 {in[0].type(), in[1].type(), in[2].type()});
  };
  const auto composite = [eps](const Values& in) {
    Normalization norm{
        cast(in[0], in[1].dtype()), along_axis(in[1], 1, 4), along_axis(in[2], 1, 4), {0, 2, 3}};
    return Values{cast(norm.by_own_statistics(eps), in[0].dtype())};
  };
  prim::BatchNormalization primitive;
  primitive.eps = eps;
  const Values out = apply(share(primitive), {images, gamma, beta},
                           {images.type(), gamma.type(), gamma.type(), record_type()},
                           first_order_only(rule, composite));
  return {out[0], stop_gradient(out[1]), stop_gradient(out[2])};
}

}  // namespace

Value Normalization::by_own_statistics(double eps) {
  const auto is_row = [&](const Value& v) {
    return v.shape().count() == v.extent(-1) && v.extent(-1) == x.extent(-1);
  };
  if (!Tracer::current().device().is_host() || x.dtype() != DType::kFloat32 ||
      axes != Dims{x.rank() - 1} || !is_row(gamma) || (centers && !is_row(beta)) ||
      x.shape().contains(0)) {
    return by_composite(eps);
  }
  // Rules must not keep the primitive's own operands and results, which they are given.
  const auto with_operands = [axes = axes, centers = centers](const Values& in) {
    return Normalization{.x = in[0],
                         .gamma = in[1],
                         .beta = centers ? in[2] : Value(),
                         .axes = axes,
                         .centers = centers};
  };
  const auto rule = [=](const Backward& backward) {
    Normalization norm = with_operands(backward.inputs);
    norm.mean = backward.outputs[1];
    norm.inverse_deviation = backward.outputs[2];
    return norm.gradient(backward.gradient());
  };
  const auto composite = [=](const Values& in) {
    return Values{with_operands(in).by_composite(eps)};
  };
  prim::NormalizeRows primitive;
  primitive.eps = eps;
  primitive.centers = centers;
  TensorType statistic = x.type();
  statistic.shape.back() = 1;
  const Values out = apply(share(primitive), centers ? Values{x, gamma, beta} : Values{x, gamma},
                           {x.type(), statistic, statistic}, first_order_only(rule, composite));
  mean = stop_gradient(out[1]);
  inverse_deviation = stop_gradient(out[2]);
  variance = fuse_one([&] { return relu(1 / square(inverse_deviation) - eps); });
  return out[0];
}

Value Normalization::by_composite(double eps) {
  if (centers) mean = moxie::mean(x, axes);
  const auto centered = [&] { return centers ? x - mean : x; };
  variance = fused_sums(axes, [&] { return Values{square(centered())}; })[0] / count();
  if (!centers) mean = full(variance.type(), 0);
  inverse_deviation = 1 / sqrt(variance + eps);
  // Subtracting first keeps the precision of data that is far from zero.
  const Value y = fuse_one([&] {
    const Value scaled = centered() * inverse_deviation * gamma;
    return centers ? scaled + beta : scaled;
  });
  // The statistics keep their own derivations from x, so the rule can be differentiated in turn.
  return with_gradient({centers ? Values{x, gamma, beta} : Values{x, gamma},
                        {y},
                        [saved = *this](const Backward& backward) {
                          return saved.gradient(backward.gradient());
                        }})[0];
}

Value Normalization::by_batch_statistics(double eps, const Value& data) {
  if (axes.contains(1) || !has_primitive(data, count())) return by_composite(eps);
  const Shape channels{data.extent(1)};
  const Shape images{data.extent(0), data.extent(1), data.extent(2),
                     data.shape().from(3).product()};
  const Values out = normalize_batch(reshape(data, images), reshape(gamma, channels),
                                     reshape(beta, channels), eps);
  mean = reshape(out[1], gamma.shape());
  inverse_deviation = reshape(out[2], gamma.shape());
  variance = fuse_one([&] { return relu(1 / square(inverse_deviation) - eps); });
  return reshape(out[0], data.shape());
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
  const Value offset = centers ? sums[0] / count() : mean;
  const Value slope = correlation * inverse_deviation / count();
  const Value scale = is_uniform ? gamma * inverse_deviation : inverse_deviation;
  const Value of_x = fuse_one([&] { return (weighted() - offset - (x - mean) * slope) * scale; });
  if (is_uniform && !centers) return {of_x, sum_to(correlation, gamma.shape())};
  if (is_uniform) return {of_x, sum_to(correlation, gamma.shape()), sum_to(sums[0], beta.shape())};

  Dims shared;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (gamma.extent(axis) == 1) shared.push_back(axis);
  }
  const Values of_parameters =
      fused_sums(shared, [&] { return Values{g * (x - mean) * inverse_deviation, g}; });
  if (!centers) return {of_x, of_parameters[0]};
  return {of_x, of_parameters[0], of_parameters[1]};
}

}  // namespace moxie
