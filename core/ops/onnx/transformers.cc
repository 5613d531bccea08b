// Attention, and rotary position embeddings.
#include <cmath>

#include "ops/onnx/call.h"
#include "ops/onnx/padding.h"
#include "ops/primitives/attention.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

enum Operand { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kLengths };

// (batch, heads, steps, size), from that or from (batch, steps, heads * size).
Value by_head(const Call& c, size_t operand, std::string_view count) {
  Value x = c.real(operand);
  require_rank(x.shape(), 3, 4);
  if (x.rank() == 4) return x;
  const int64_t heads = c.integer(count);
  MOXIE_REQUIRE(heads > 0, "attribute '{}': expected at least 1, found {}", count, heads);
  return swap_axes(reshape(x, {x.extent(0), x.extent(1), heads, x.extent(2) / heads}), 1, 2);
}

Value as_given(const Call& c, const Value& y) {
  if (c[0].rank() == 4) return y;
  return reshape(swap_axes(y, 1, 2), {y.extent(0), y.extent(2), y.extent(1) * y.extent(3)});
}

// Several heads of queries may share one of keys or values.
Value for_each_head(const Value& x, int64_t heads) {
  const Shape& s = x.shape();
  MOXIE_REQUIRE(s[1] > 0 && heads % s[1] == 0,
                "expected a number of heads that divides {}, found {}", heads, s[1]);
  return reshape(
      broadcast_to(reshape(x, {s[0], s[1], 1, s[2], s[3]}), {s[0], s[1], heads / s[1], s[2], s[3]}),
      {s[0], heads, s[2], s[3]});
}

// What the mask, the lengths, the windows and, if it is asked for, causality add to the scores.
Value attention_bias(const Call& c, const Value& queries, int64_t key_count, bool is_causal) {
  Value bias;
  const auto add = [&](const Value& term) { bias = bias ? bias + term : term; };
  const auto allow = [&](const Value& mask) { add(bias_from_mask(mask, queries.dtype())); };
  if (c.has(kMask)) {
    require_rank(c[kMask].shape(), 1, 4);
    is_floating(c[kMask].dtype()) ? add(cast(c[kMask], queries.dtype())) : allow(c[kMask]);
    const Dims none = Dims::filled(bias.rank(), 0);
    Dims missing = none;
    missing.back() = std::max<int64_t>(key_count - bias.extent(-1), 0);
    bias = padded(bias, none, missing, -HUGE_VAL);
  }
  const Value keys = iota(key_count, DType::kInt64);
  Value places = along_axis(iota(queries.extent(2), DType::kInt64), 2, 4);
  if (c.has(kPastKeys)) places = places + static_cast<double>(c[kPastKeys].extent(2));
  if (c.has(kLengths)) {
    const Value lengths = along_axis(cast(c[kLengths], DType::kInt64), 0, 4);
    allow(less(keys, lengths));
    places = places + lengths - static_cast<double>(queries.extent(2));
  }
  if (is_causal) allow(less_equal(keys, places));
  if (const double left = c.number("left_window_size", -1); left >= 0)
    allow(less_equal(places - keys, left));
  if (const double right = c.number("right_window_size", -1); right >= 0)
    allow(less_equal(keys - places, right));
  return bias;
}

Values attention(const Call& c) {
  const Value queries = by_head(c, kQueries, "q_num_heads");
  const auto with_past = [&](size_t present, size_t past) {
    const Value x = by_head(c, present, "kv_num_heads");
    return c.has(past) ? concatenate({c.real(past), x}, 2) : x;
  };
  const Value all_keys = with_past(kKeys, kPastKeys);
  const Value all_values = with_past(kValues, kPastValues);
  const Value keys = for_each_head(all_keys, queries.extent(1));
  const Value values = cast(for_each_head(all_values, queries.extent(1)), queries.dtype());
  prim::Attention rule;
  rule.scale = c.number("scale", 1 / std::sqrt(queries.extent(3)));
  const double cap = c.number("softcap", 0);
  const bool needs_scores = c.results > 3 || cap > 0;
  const bool is_causal = c.flag("is_causal");
  if (is_causal && !needs_scores && !c.has(kLengths))
    rule.reach = c.has(kPastKeys) ? c[kPastKeys].extent(2) : 0;
  const Value bias = attention_bias(c, queries, keys.extent(2), is_causal && !rule.reach);
  if (!needs_scores)
    return {as_given(c, attend(queries, keys, values, bias, rule)), all_keys, all_values};

  Values stages{matmul(queries, flipped(keys)) * rule.scale};
  stages.push_back(cap > 0 ? tanh(stages.back() / cap) * cap : stages.back());
  stages.push_back(bias ? stages.back() + bias : stages.back());
  stages.push_back(softmax_or_zero(stages.back()));
  const int shown = c.choice("qk_matmul_output_mode", {"0", "1", "2", "3"})[0] - '0';
  return {as_given(c, matmul(stages.back(), values)), all_keys, all_values, stages[shown]};
}

DType attention_types(const Attributes& node, std::span<const DType> operands, size_t result) {
  return result == kValues ? like<kValues>(node, operands, 0) : like<kQueries>(node, operands, 0);
}

Values rotate(const Call& c) {
  const Value x = by_head(c, 0, "num_heads");
  const int64_t given = c.integer("rotary_embedding_dim", 0);
  const int64_t half = shape_of({(given == 0 ? x.extent(3) : given) / 2})[0];
  const auto table = [&](size_t i) {
    const Value rows =
        c.has(3) ? take(c.real(i), checked_indices(c[3], c[i].extent(0), "RotaryEmbedding"), 0)
                 : c.real(i);
    require_rank(rows.shape(), 3, 3);
    return reshape(rows, {rows.extent(0), 1, rows.extent(1), half});
  };
  const bool alternates = c.flag("interleaved");
  const Value a = slice_axis(x, 3, 0, half, alternates ? 2 : 1);
  const Value b = slice_axis(x, 3, alternates ? 1 : half, half, alternates ? 2 : 1);
  const Value cosines = table(1);
  const Value sines = table(2);
  Values parts{cosines * a - sines * b, sines * a + cosines * b};
  if (alternates) {
    Shape shape = parts[0].shape();
    const Shape column{shape.count(), 1};
    shape.back() *= 2;
    parts = {
        reshape(concatenate({reshape(parts[0], column), reshape(parts[1], column)}, 1), shape)};
  }
  parts.push_back(slice_axis(x, 3, 2 * half, x.extent(3) - 2 * half));
  return {as_given(c, concatenate(parts, 3))};
}

const Define definitions{
    {"Attention", attention,
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision "
     "left_window_size right_window_size",
     attention_types},
    {"RotaryEmbedding", rotate, "interleaved num_heads rotary_embedding_dim"},
};

}  // namespace
}  // namespace moxie::onnx_ops
