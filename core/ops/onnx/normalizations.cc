#include "ops/nn/normalization.h"

#include "ops/onnx/call.h"
#include "ops/onnx/padding.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

double epsilon(const Call& c) { return c.number("epsilon", 1e-5F); }

// An operand in the dtype and rank of `x`, to which it broadcasts.
Value beside(const Value& x, const Value& operand) {
  MOXIE_REQUIRE(broadcast_shapes(x.shape(), operand.shape()) == x.shape(),
                "expected scales and shifts that broadcast to shape {}, found {}", x.shape(),
                operand.shape());
  Shape shape = Dims::filled(x.rank() - operand.rank(), 1);
  shape.append(operand.shape());
  return reshape(cast(operand, x.dtype()), shape);
}

Value per_channel(const Value& x, const Value& vector) {
  return beside(x, along_axis(vector, 1, x.rank()));
}

template <bool kCenters>
Values normalize_layer(const Call& c) {
  const Value x = c.real(0);
  Normalization norm{
      .x = x,
      .gamma = beside(x, c[1]),
      .axes = Dims::range(x.rank()).from(normalize_axis(c.integer("axis", -1), x.rank())),
      .centers = kCenters};
  if (kCenters) norm.beta = c.has(2) ? beside(x, c[2]) : full(norm.gamma.type(), 0);
  if (kCenters && norm.beta.shape() != norm.gamma.shape()) {
    const Shape shape = broadcast_shapes(norm.beta.shape(), norm.gamma.shape());
    norm.gamma = broadcast_to(norm.gamma, shape);
    norm.beta = broadcast_to(norm.beta, shape);
  }
  const Value y = norm.by_own_statistics(epsilon(c));
  return {y, norm.mean, norm.inverse_deviation};
}

DType with_statistics(const Attributes& node, std::span<const DType> operands, size_t result) {
  return result == 0 ? like<0>(node, operands, 0) : node.dtype("stash_type", DType::kFloat32);
}

Values normalize_batch(const Call& c) {
  const Value x = c.real(0);
  require_rank(x.shape(), 2);
  Normalization norm{x,
                     per_channel(x, c[1]),
                     per_channel(x, c[2]),
                     other_axes({1}, x.rank()),
                     per_channel(x, c[3]),
                     per_channel(x, c[4])};
  if (!c.flag("training_mode")) return {norm.by_given_statistics(epsilon(c))};
  const Value y = norm.by_batch_statistics(epsilon(c), x);
  const double kept = c.number("momentum", 0.9F);
  const auto moved = [&](const Value& old, const Value& statistic) {
    return cast(old, x.dtype()) * kept + reshape(statistic, old.shape()) * (1 - kept);
  };
  return {y, moved(c[3], norm.mean), moved(c[4], norm.variance)};
}

DType with_moving_statistics(const Attributes& node, std::span<const DType> operands,
                             size_t result) {
  return result == 0 ? like<0>(node, operands, 0) : like<3>(node, operands, 0);
}

// The scales and shifts may be one for each group, or for each channel.
Values normalize_groups(const Call& c, int64_t groups) {
  require_rank(c[0].shape(), 2);
  const Shape& shape = c[0].shape();
  MOXIE_REQUIRE(groups > 0 && shape[1] % groups == 0,
                "expected channels in {} equal groups, found shape {}", groups, shape);
  const Value x =
      reshape(c.real(0), {shape[0], groups, shape[1] / groups, shape.from(2).product()});
  const auto spread = [&](const Value& vector) {
    return beside(x, reshape(vector, {groups, c[1].shape().count() / groups, 1}));
  };
  return {reshape(
      Normalization{x, spread(c[1]), spread(c[2]), {2, 3}}.by_own_statistics(epsilon(c)), shape)};
}

Values standardize(const Call& c) {
  const Dims axes = distinct_axes(c.integers("axes", {0, 2, 3}), c[0].rank());
  const Value centered = c.real(0) - mean(c.real(0), axes);
  return {centered / (sqrt(mean(square(centered), axes)) + c.number("epsilon", 1e-9))};
}

Values normalize_lengths(const Call& c) {
  const Value x = c.real(0);
  const Dims axes{c.integer("axis", -1)};
  const Value norm =
      c.choice("p", {"2", "1"}) == "1" ? sum(abs(x), axes) : sqrt(sum(square(x), axes));
  return {x / select(norm, norm, 1)};
}

Values normalize_locally(const Call& c) {
  const Value x = c.real(0);
  require_rank(x.shape(), 2);
  const int64_t size = c.integer("size");
  MOXIE_REQUIRE(size > 0, "attribute 'size': expected at least 1, found {}", size);
  Dims before = Dims::filled(x.rank(), 0);
  Dims after = before;
  before[1] = (size - 1) / 2;
  after[1] = size / 2;
  const Value squares = padded(square(x), before, after);
  Value total = slice_axis(squares, 1, 0, x.extent(1));
  for (int64_t i = 1; i < size; ++i) total = total + slice_axis(squares, 1, i, x.extent(1));
  const double weight = c.number("alpha", 1e-4F) / static_cast<double>(size);
  return {x / power(c.number("bias", 1) + total * weight, c.number("beta", 0.75))};
}

const Define definitions{
    {"LayerNormalization", normalize_layer<true>, "axis epsilon stash_type", with_statistics},
    {"RMSNormalization", normalize_layer<false>, "axis epsilon stash_type", like<1>},
    {"BatchNormalization", normalize_batch, "epsilon momentum training_mode spatial",
     with_moving_statistics},
    {"InstanceNormalization", [](const Call& c) { return normalize_groups(c, c[0].extent(1)); },
     "epsilon"},
    {"GroupNormalization",
     [](const Call& c) { return normalize_groups(c, c.integer("num_groups")); },
     "epsilon num_groups stash_type"},
    {"MeanVarianceNormalization", standardize, "axes epsilon"},
    {"LpNormalization", normalize_lengths, "axis p"},
    {"LRN", normalize_locally, "alpha beta bias size"},
};

}  // namespace
}  // namespace moxie::onnx_ops
