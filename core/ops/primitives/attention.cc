#include "ops/primitives/attention.h"

#include <cmath>

#include "base/error.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/reduce.h"
#include "ops/shortcut.h"

namespace moxie {
namespace {

// The scores of so many queries exist at once, where there is no kernel.
constexpr int64_t kBlockQueries = 128;

enum Operand { kQueries, kKeys, kValues, kBias };

// Some of the queries. The operands have rank 4, and only the bias still has to broadcast.
struct Block {
  const Values& in;
  const prim::Attention& rule;
  int64_t first;

  int64_t count() const { return std::min(kBlockQueries, in[kQueries].extent(2) - first); }
  Value rows_of(const Value& x) const {
    return x.extent(2) == 1 ? x : slice_axis(x, 2, first, count());
  }

  Value weights() const {
    Value scores = matmul(rows_of(in[kQueries]), flipped(in[kKeys])) * rule.scale;
    if (in.size() > kBias) scores = scores + rows_of(in[kBias]);
    if (rule.reach) {
      const Value last = along_axis(iota(count(), DType::kInt64), 2, 4) +
                         static_cast<double>(checked_add(first, *rule.reach));
      const Value is_seen = less_equal(iota(scores.extent(3), DType::kInt64), last);
      scores = select(cast(is_seen, scores.dtype()), scores, -HUGE_VAL);
    }
    return softmax_or_zero(scores);
  }
};

Value attend_in_blocks(const Values& in, const prim::Attention& rule) {
  Values parts;
  for (Block block{in, rule, 0}; block.first < in[kQueries].extent(2);
       block.first += kBlockQueries) {
    parts.push_back(matmul(block.weights(), in[kValues]));
  }
  return concatenate(parts, 2);
}

Value attend_at_once(Values in, const prim::Attention& rule) {
  TensorType type = in[kQueries].type();
  type.shape.back() = in[kKeys].extent(2);
  if (in.size() > kBias) in[kBias] = broadcast_to(in[kBias], type.shape);
  type.shape.back() = in[kValues].extent(3);
  return apply(share(rule), in, {type})[0];
}

// These are the cases for which it has fused kernels.
bool suits_cudnn(const Values& in, const prim::Attention& rule, DType stored) {
  const auto fits = [](int64_t width) { return width > 0 && width <= 128 && width % 8 == 0; };
  return size_of(stored) == 2 && fits(in[kKeys].extent(3)) && fits(in[kValues].extent(3)) &&
         in[kKeys].extent(2) > 1 && (!rule.reach || (*rule.reach == 0 && in.size() == kBias));
}

Value attend_in_16_bits(Values in, const prim::Attention& rule, DType stored) {
  for (const Operand operand : {kQueries, kKeys, kValues}) in[operand] = cast(in[operand], stored);
  if (in.size() == kBias) return cast(attend_at_once(in, rule), DType::kFloat32);
  // cuDNN does not say what a query gets that sees no key.
  const Value is_blind = equal(reduce(Reduction::kMaximum, in[kBias], {-1}), -HUGE_VAL);
  Shape shape = in[kBias].shape();
  shape.back() = in[kKeys].extent(2);
  in[kBias] = select(is_blind, 0, broadcast_to(in[kBias], shape));
  return select(is_blind, 0, cast(attend_at_once(in, rule), DType::kFloat32));
}

// It finds each block's weights again, so the forward pass keeps nothing but its operands.
Values attention_gradient(const Backward& backward, const prim::Attention& rule) {
  const Values& in = backward.inputs;
  const Value g = backward.gradient();
  const bool needs_bias = in.size() > kBias && backward.needed[kBias];
  Values gradients(in.size());
  Values of_queries;
  Values of_bias;
  const auto add = [&](Operand operand, const Value& term) {
    gradients[operand] = gradients[operand] ? gradients[operand] + term : term;
  };
  for (Block block{in, rule, 0}; block.first < g.extent(2); block.first += kBlockQueries) {
    const Value weights = block.weights();
    const Value arriving = block.rows_of(g);
    add(kValues, matmul(flipped(weights), arriving));
    const Value of_weights = matmul(arriving, flipped(in[kValues]));
    const Value of_scores = weights * (of_weights - sum(of_weights * weights, {3}));
    of_queries.push_back(matmul(of_scores, in[kKeys]) * rule.scale);
    add(kKeys, matmul(flipped(of_scores), block.rows_of(in[kQueries]) * rule.scale));
    if (!needs_bias) continue;
    const Value part = sum_to(of_scores, block.rows_of(in[kBias]).shape());
    in[kBias].extent(2) == 1 ? add(kBias, part) : of_bias.push_back(part);
  }
  gradients[kQueries] = concatenate(of_queries, 2);
  if (!of_bias.empty()) gradients[kBias] = concatenate(of_bias, 2);
  return gradients;
}

Shape leading_axes(const Value& x) { return x.shape().slice(0, std::max(x.rank() - 2, 0)); }

// With two leading axes, which keep an extent of 1 if `may_broadcast` and that is enough.
Value with_rank_4(const Value& x, const Shape& leading, bool may_broadcast) {
  Shape own = Dims::filled(leading.rank() + 2 - x.rank(), 1);
  own.append(x.shape());
  Shape shape = own;
  if (!may_broadcast || leading.rank() > 2) std::ranges::copy(leading, shape.begin());
  const int outer = std::max(leading.rank() - 1, 0);
  Shape folded{shape.slice(0, outer).product(), shape.slice(outer, leading.rank()).product()};
  folded.append(shape.from(leading.rank()));
  return reshape(broadcast_to(reshape(x, own), shape), folded);
}

}  // namespace

Value bias_from_mask(const Value& mask, DType dtype) {
  return select(cast(not_equal(mask, 0), dtype), 0, -HUGE_VAL);
}

Value softmax_or_zero(const Value& scores) {
  const Value is_blind = equal(reduce(Reduction::kMaximum, stop_gradient(scores), {-1}), -HUGE_VAL);
  return select(is_blind, 0, softmax(select(is_blind, 0, scores), -1));
}

Value attend(const Value& queries, const Value& keys, const Value& values, const Value& bias,
             const prim::Attention& rule) {
  MOXIE_REQUIRE(std::min({queries.rank(), keys.rank(), values.rank()}) >= 2 &&
                    queries.extent(-1) == keys.extent(-1) && keys.extent(-2) == values.extent(-2),
                "expected queries (..., L, D), keys (..., S, D) and values (..., S, E), found "
                "shapes {}, {} and {}",
                queries.shape(), keys.shape(), values.shape());
  MOXIE_REQUIRE(is_floating(queries.dtype()), "expected floating-point queries, found {}",
                queries.dtype());
  Values in = {queries, keys, values};
  if (bias) in.push_back(bias);
  Shape leading;
  for (const Value& x : in) leading = broadcast_shapes(leading, leading_axes(x));
  Shape shape = leading;
  shape.append({queries.extent(-2), keys.extent(-2)});
  for (int back = 1; bias && back <= std::min(bias.rank(), 2); ++back) {
    MOXIE_REQUIRE(bias.extent(-back) == 1 || bias.extent(-back) == shape[shape.rank() - back],
                  "expected a mask that broadcasts to shape {}, found {}", shape, bias.shape());
  }
  shape.back() = values.extent(-1);
  if (shape.contains(0) || keys.extent(-2) == 0) return full({shape, queries.dtype()}, 0);

  const DType dtype = compute_type(queries.dtype());
  for (size_t i = 0; i < in.size(); ++i)
    in[i] = with_rank_4(cast(in[i], dtype), leading, i == kBias);
  Value result;
  const bool is_on_host = Tracer::current().device().is_host();
  if (is_on_host && dtype == DType::kFloat32 && queries.extent(-1) > 0) {
    result = attend_at_once(in, rule);
  } else if (!is_on_host && suits_cudnn(in, rule, storage_type(queries))) {
    result = attend_in_16_bits(in, rule, storage_type(queries));
  } else {
    result = attend_in_blocks(in, rule);
  }
  result = with_gradient({in, {result}, [rule](const Backward& backward) {
                            return attention_gradient(backward, rule);
                          }})[0];
  return cast(reshape(result, shape), queries.dtype());
}

}  // namespace moxie
