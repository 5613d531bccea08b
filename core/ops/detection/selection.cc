#include "ops/detection/selection.h"

#include "ops/detection/boxes.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"

namespace moxie {

Value suppress(const prim::Suppress& rule, const Value& corners, const Value& takes_part,
               const Value& classes) {
  const TensorType flags{corners.shape().slice(0, 2), DType::kInt64};
  const auto whole = [&](const Value& x) { return reshape(cast(x, flags.dtype), flags.shape); };
  const Value groups = classes ? whole(classes) : background(flags);
  const Value kept = apply(share(rule), {corners, groups, whole(takes_part)}, {flags})[0];
  return reshape(kept, takes_part.shape());
}

Matching match(const prim::Match& rule, const Value& scores) {
  const TensorType rows{{scores.extent(0), scores.extent(1)}, DType::kInt64};
  const TensorType columns{{scores.extent(0), scores.extent(2)}, DType::kInt64};
  if (scores.shape().contains(0)) return {full(rows, -1), full(columns, -1)};
  const Values pairs = apply(share(rule), {scores}, {rows, columns});
  return {pairs[0], pairs[1]};
}

Value row_positions(int64_t count, DType dtype) { return along_axis(iota(count, dtype), 1, 3); }

Value flagged_first(const Value& flags, const Value& positions, int64_t count) {
  const Value totals = cumulative_sum(flags, 1);
  const Value places = fuse_one([&] { return totals * flags - 1; });
  const Value none = background({{flags.extent(0), count, 1}, DType::kInt64}, -1);
  return scatter_assign(none, places, positions, 1);
}

Value rows_at(const Value& table, const Value& positions) {
  const Value exists = cast(greater_equal(positions, 0), table.dtype());
  return select(exists, gather(table, positions, 1), -1);
}

Best best_of(const Value& scores) {
  const Value score = reduce(Reduction::kMaximum, scores, {1});
  const Value positions = row_positions(scores.extent(1), scores.dtype());
  const Value found = fuse_one([&] { return select(equal(scores, score), positions, HUGE_VAL); });
  return {swap_axes(score, 1, 2), swap_axes(reduce(Reduction::kMinimum, found, {1}), 1, 2)};
}

}  // namespace moxie
