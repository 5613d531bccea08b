#include "ops/onnx/padding.h"

#include "ops/onnx/call.h"
#include "ops/primitives/constant.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"

namespace moxie::onnx_ops {
namespace {

int64_t padded_extent(int64_t extent, int64_t before, int64_t after) {
  const int64_t result = checked_add(extent, checked_add(before, after));
  MOXIE_REQUIRE(result >= 0 && std::min(before, after) > INT64_MIN,
                "cannot pad an axis of {} elements by {} and {}", extent, before, after);
  return result;
}

// Which element of an axis stands at each position of the padded one.
Value sources(std::string_view mode, int64_t extent, int64_t before, int64_t after) {
  const Value places =
      iota(padded_extent(extent, before, after), DType::kInt64) - static_cast<double>(before);
  if (mode == "edge" || extent <= 1) return clipped_indices(places, extent);
  if (mode == "wrap") return wrapped_indices(places, extent);
  const auto last = static_cast<double>(extent - 1);
  return last - abs(modulo(places, 2 * last) - last);
}

Dims axes_or_all(const Integers& axes, int rank) {
  return axes.empty() ? Dims::range(rank) : distinct_axes(axes, rank);
}

Values pad(const Call& c) {
  const int rank = c[0].rank();
  const Integers pads = c.listed("pads", 1);
  const Dims axes = axes_or_all(c.listed("axes", 3), rank);
  MOXIE_REQUIRE(std::ssize(pads) == int64_t{2} * axes.size(), "expected {} pads, found {}",
                2 * axes.size(), pads.size());
  Dims before = Dims::filled(rank, 0);
  Dims after = before;
  for (int i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[i + axes.size()];
  }
  const std::string_view mode = c.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") {
    return {padded(c[0], before, after, c.has(2) ? c.known_number(2) : c.number("value", 0))};
  }
  Value x = c[0];
  for (int axis = 0; axis < rank; ++axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    // What negative pads cut off is not repeated.
    const auto [first, last] =
        std::pair(std::min<int64_t>(before[axis], 0), std::min<int64_t>(after[axis], 0));
    const int64_t kept = padded_extent(x.extent(axis), first, last);
    x = take(slice_axis(x, axis, -first, kept),
             sources(mode, kept, before[axis] - first, after[axis] - last), axis);
  }
  return {x};
}

Values center(const Call& c) {
  const Shape target = shape_of(c.known_integers(1));
  const Dims axes = axes_or_all(c.integers("axes"), c[0].rank());
  MOXIE_REQUIRE(target.rank() == axes.size(), "expected {} extents, found {}", axes.size(), target);
  Dims before = Dims::filled(c[0].rank(), 0);
  Dims after = before;
  for (int i = 0; i < axes.size(); ++i) {
    const int64_t change = target[i] - c[0].extent(axes[i]);
    before[axes[i]] = change / 2;
    after[axes[i]] = change - change / 2;
  }
  return {padded(c[0], before, after)};
}

const Define definitions{
    {"Pad", pad, "mode pads value", like<0>, {1, 2, 3}},
    {"CenterCropPad", center, "axes", like<0>, {1}},
};

}  // namespace

Value padded(const Value& x, const Dims& before, const Dims& after, double value) {
  Shape shape;
  Shape kept;
  Dims first;
  Dims place;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.push_back(padded_extent(x.extent(axis), before[axis], after[axis]));
    first.push_back(std::max<int64_t>(-before[axis], 0));
    place.push_back(std::max<int64_t>(before[axis], 0));
    kept.push_back(std::max<int64_t>(
        checked_add(x.extent(axis) - first.back(), std::min<int64_t>(after[axis], 0)), 0));
  }
  const Dims steps = Dims::filled(x.rank(), 1);
  return embed(slice(x, first, steps, kept), place, steps, shape, value);
}

}  // namespace moxie::onnx_ops
