// Operators whose results have sizes that depend on the data.
#include "ops/detection/selection.h"

#include <cmath>
#include <map>

#include "array/array.h"
#include "ops/host_values.h"
#include "ops/onnx/call.h"
#include "ops/primitives/constant.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

constexpr TypeRule kIndices = always<DType::kInt64>;
using enum Definition::Nature;

Value flat(const Value& x) { return reshape(x, {x.shape().count()}); }

// (rank, count), from row-major positions.
Value coordinates(Value positions, const Shape& shape) {
  const int64_t count = positions.extent(0);
  if (shape.rank() == 0 || count == 0) return full({{shape.rank(), count}, DType::kInt64}, 0);
  Values rows(shape.rank());
  for (int axis = shape.rank(); axis-- > 0;) {
    const auto extent = static_cast<double>(shape[axis]);
    rows[axis] = reshape(modulo(positions, extent), {1, count});
    positions = positions / extent;
  }
  return concatenate(rows, 0);
}

Values nonzero(const Call& c) { return {coordinates(nonzero_positions(c[0]), c[0].shape())}; }

Values compress(const Call& c) {
  const Value x = c.has_attribute("axis") ? c[0] : flat(c[0]);
  const int64_t axis = c.integer("axis", 0);
  return {take(x, checked_indices(nonzero_positions(c[1]), x.extent(axis), "Compress"), axis)};
}

template <class T>
Values unique_slices(const Call& c, DType held) {
  const Value x = c.has_attribute("axis") ? c[0] : flat(c[0]);
  const int64_t axis = c.integer("axis", 0);
  std::vector<T> elements(x.shape().count());
  elements_of(cast(move_axis(x, axis, 0), held))
      .copy_to_host(elements.data(), std::ssize(elements));
  // NaN comes after every number, and equals itself.
  const auto is_before = [](std::span<const T> a, std::span<const T> b) {
    return std::ranges::lexicographical_compare(
        a, b, [](T p, T q) { return p < q || (!std::isnan(p) && std::isnan(q)); });
  };
  std::map<std::span<const T>, Integers, decltype(is_before)> places;
  const int64_t count = table_size(x.extent(axis));
  for (int64_t i = 0; i < count; ++i) {
    const size_t width = elements.size() / count;
    places[std::span(elements).subspan(i * width, width)].push_back(i);
  }
  std::vector<const Integers*> groups;
  for (const auto& [slice, group] : places) groups.push_back(&group);
  if (!c.flag("sorted", true))
    std::ranges::sort(groups, {}, [](const Integers* group) { return group->front(); });
  Integers firsts;
  Integers inverse(count);
  Integers counts;
  for (const Integers* group : groups) {
    for (const int64_t place : *group) inverse[place] = std::ssize(firsts);
    firsts.push_back(group->front());
    counts.push_back(std::ssize(*group));
  }
  return {take(x, constant(firsts), axis), constant(firsts), constant(inverse), constant(counts)};
}

Values unique(const Call& c) {
  return is_floating(c[0].dtype()) ? unique_slices<double>(c, DType::kFloat64)
                                   : unique_slices<int64_t>(c, DType::kInt64);
}

Value corners_of(const Value& boxes, bool are_centered) {
  const Values halves = split_evenly(boxes, 2, 2);
  if (are_centered) return concatenate({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, 2);
  return concatenate({minimum(halves[0], halves[1]), maximum(halves[0], halves[1])}, 2);
}

Values suppress_boxes(const Call& c) {
  require_rank(c[1].shape(), 3, 3);
  const Shape& shape = c[1].shape();  // batch, classes, boxes
  MOXIE_REQUIRE(c[0].shape() == Shape({shape[0], shape[2], 4}),
                "expected boxes (B, N, 4) and scores (B, C, N), found shapes {} and {}",
                c[0].shape(), shape);
  prim::Suppress rule;
  rule.limit = c.has(2) ? c.known_integer(2) : 0;
  rule.threshold = c.has(3) ? c.known_number(3) : 0;
  if (rule.limit <= 0 || shape.contains(0)) return {full({{0, 3}, DType::kInt64}, 0)};

  const int64_t lists = shape[0] * shape[1];
  const Value scores = reshape(c.real(1), {lists, shape[2], 1});
  const Value order = sorting_indices(scores, 1, Order::kDescending);
  const Value corners =
      reshape(corners_of(c.real(0), c.flag("center_point_box")), {shape[0], 1, shape[2], 4});
  const Value repeated =
      reshape(broadcast_to(corners, {shape[0], shape[1], shape[2], 4}), {lists, shape[2], 4});
  const Value takes_part =
      greater(gather(scores, order, 1), c.has(4) ? c.known_number(4) : -HUGE_VAL);
  const Value kept = nonzero_positions(suppress(rule, gather(repeated, order, 1), takes_part));
  const Value boxes = reshape(take(flat(order), kept, 0), {1, kept.extent(0)});
  return {swap_axes(concatenate({slice_axis(coordinates(kept, shape), 0, 0, 2), boxes}, 0), 0, 1)};
}

const Define definitions{
    {"NonZero", nonzero, "", kIndices, {}, kSizedByData},
    {"Compress", compress, "axis", like<0>, {}, kSizedByData},
    {"Unique", unique, "axis sorted", data_then<DType::kInt64>, {}, kSizedByData},
    {"NonMaxSuppression", suppress_boxes, "center_point_box", kIndices, {2, 3, 4}, kSizedByData},
};

}  // namespace
}  // namespace moxie::onnx_ops
