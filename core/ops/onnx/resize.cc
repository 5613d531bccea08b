// Resize, one axis after another: each new element is a weighted sum of a few old ones.
#include <cmath>
#include <numeric>

#include "ops/onnx/call.h"
#include "ops/primitives/constant.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"

namespace moxie::onnx_ops {
namespace {

struct Axis {
  int index;
  int64_t from;
  int64_t to = 0;
  double scale = 1;
  double start = 0;  // of the region of interest, as a share of the axis
  double end = 1;
};

// Before opset 11, there was only one way.
std::string_view coordinate_mode(const Call& c) {
  if (c.opset < 11) return "asymmetric";
  return c.choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

// Where a new element lies among the old ones.
double source_of(std::string_view mode, const Axis& axis, double place) {
  const auto from = static_cast<double>(axis.from);
  const auto to = static_cast<double>(axis.to);
  const double centered = (place + 0.5) / axis.scale - 0.5;
  if (mode == "asymmetric") return place / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return centered + 0.5;
  if (mode == "align_corners") return axis.to == 1 ? 0 : place * (from - 1) / (to - 1);
  if (mode == "pytorch_half_pixel") return axis.to == 1 ? 0 : centered;
  if (mode == "half_pixel_symmetric") return centered + from / 2 * (1 - to / (axis.scale * from));
  if (mode == "half_pixel") return centered;
  const double share = axis.to == 1 ? 0.5 : place / (to - 1);
  return (axis.start + share * (axis.end - axis.start)) * (from - 1);
}

double nearest(std::string_view rounding, double place) {
  if (rounding == "floor") return std::floor(place);
  if (rounding == "ceil") return std::ceil(place);
  return rounding == "round_prefer_ceil" ? std::floor(place + 0.5) : std::ceil(place - 0.5);
}

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

int64_t inside(double place, const Axis& axis) {
  return static_cast<int64_t>(std::fmin(std::fmax(place, 0), static_cast<double>(axis.from - 1)));
}

Value interpolated(const Call& c, const Value& x, const Axis& axis, const Numbers& places,
                   bool is_cubic) {
  const double squeeze = c.flag("antialias") ? std::min(axis.scale, 1.0) : 1;
  const auto reach =
      static_cast<int64_t>(std::ceil(std::min((is_cubic ? 2 : 1) / squeeze, 0x1p40)));
  const double a = c.number("cubic_coeff_a", -0.75);
  const bool excludes_outside = c.flag("exclude_outside");
  constexpr int64_t kMostTaps = 4096;
  MOXIE_REQUIRE(2 * reach <= kMostTaps, "expected a filter of at most {} taps, found {}", kMostTaps,
                2 * reach);
  table_size(2 * reach * axis.to);
  std::vector<Integers> indices(2 * reach);
  std::vector<Numbers> weights(2 * reach);
  for (const double place : places) {
    double total = 0;
    for (int64_t tap = 0; tap < 2 * reach; ++tap) {
      const double source = std::floor(place) + static_cast<double>(tap - reach + 1);
      const double distance = std::abs(source - place) * squeeze;
      const int64_t index = indices[tap].emplace_back(inside(source, axis));
      const double weight = is_cubic ? cubic_weight(distance, a) : std::max(1 - distance, 0.0);
      total += weights[tap].emplace_back(
          excludes_outside && static_cast<double>(index) != source ? 0 : weight);
    }
    for (Numbers& column : weights) column.back() /= total == 0 ? 1 : total;
  }
  Value y;
  for (int64_t tap = 0; tap < 2 * reach; ++tap) {
    const Value term =
        take(x, constant(indices[tap]), axis.index) *
        along_axis(constant(weights[tap], {{axis.to}, x.dtype()}), axis.index, x.rank());
    y = y ? y + term : term;
  }
  return y;
}

// Also gives, if the region of interest can reach past the data, 1 where it does not.
Values resized(const Call& c, const Value& x, const Axis& axis) {
  const std::string_view mode = coordinate_mode(c);
  const std::string_view method = c.choice("mode", {"nearest", "linear", "cubic"});
  MOXIE_REQUIRE(axis.from > 0 && axis.scale > 0, "cannot resize an axis of {} elements by {}",
                axis.from, axis.scale);
  Numbers places(table_size(axis.to));
  for (int64_t i = 0; i < axis.to; ++i) places[i] = source_of(mode, axis, static_cast<double>(i));
  Values results(1);
  if (mode == "tf_crop_and_resize") {
    const Value all =
        along_axis(constant(places, {{axis.to}, DType::kFloat64}), axis.index, x.rank());
    results.push_back(cast(
        greater_equal(all, 0) * less_equal(all, static_cast<double>(axis.from - 1)), x.dtype()));
  }
  if (method != "nearest") {
    results[0] = interpolated(c, x, axis, places, method == "cubic");
    return results;
  }
  const std::string_view rounding =
      c.opset < 11
          ? "floor"
          : c.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  Integers indices;
  for (const double place : places) indices.push_back(inside(nearest(rounding, place), axis));
  results[0] = take(x, constant(indices), axis.index);
  return results;
}

int64_t whole(double extent) {
  MOXIE_REQUIRE(extent >= 0 && extent < 0x1p62, "expected scales that give a size, found {}",
                extent);
  return static_cast<int64_t>(extent);
}

void fit_sizes(const Call& c, std::vector<Axis>& axes) {
  const Shape sizes = shape_of(c.known_integers(3));
  MOXIE_REQUIRE(sizes.rank() == std::ssize(axes) && !axes.empty(), "expected {} sizes, found {}",
                axes.size(), sizes);
  for (int i = 0; i < sizes.rank(); ++i) {
    axes[i].to = sizes[i];
    axes[i].scale = static_cast<double>(sizes[i]) / static_cast<double>(axes[i].from);
  }
  const std::string_view policy =
      c.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch") return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &Axis::scale);
  for (Axis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.to = whole(axis.scale * static_cast<double>(axis.from) + 0.5);
  }
}

void fit_scales(const Call& c, std::vector<Axis>& axes) {
  const Numbers scales =
      c.has_attribute("scales") ? c.numbers("scales") : c.known_numbers(c.opset < 11 ? 1 : 2);
  MOXIE_REQUIRE(scales.size() == axes.size(), "expected {} scales, found {}", axes.size(),
                scales.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].scale = scales[i];
    axes[i].to = whole(static_cast<float>(scales[i] * static_cast<double>(axes[i].from)));
  }
}

Values resize(const Call& c) {
  const int rank = c[0].rank();
  std::vector<Axis> axes;
  for (const int64_t index :
       c.has_attribute("axes") ? distinct_axes(c.integers("axes"), rank) : Dims::range(rank)) {
    axes.push_back({static_cast<int>(index), c[0].extent(index)});
  }
  c.has(3) && c[3].shape().count() > 0 ? fit_sizes(c, axes) : fit_scales(c, axes);
  if (coordinate_mode(c) == "tf_crop_and_resize") {
    const Numbers region = c.known_numbers(1);
    MOXIE_REQUIRE(region.size() == 2 * axes.size(), "expected a region of {} numbers, found {}",
                  2 * axes.size(), region.size());
    for (size_t i = 0; i < axes.size(); ++i)
      std::tie(axes[i].start, axes[i].end) = std::pair(region[i], region[i + axes.size()]);
  }
  Value x = c.real(0);
  Value is_inside;
  // The last axis first, whose elements are gathered one by one, while there are still few.
  std::ranges::sort(axes, std::greater(), &Axis::index);
  for (const Axis& axis : axes) {
    if (axis.to == axis.from && axis.scale == 1 && axis.start == 0 && axis.end == 1) continue;
    const Values results = resized(c, x, axis);
    x = results[0];
    if (results.size() > 1) is_inside = is_inside ? is_inside * results[1] : results[1];
  }
  if (is_inside) x = select(is_inside, x, c.number("extrapolation_value", 0));
  return {is_floating(c[0].dtype()) ? x : round(x)};
}

const Define definitions{
    {"Resize",
     resize,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     like<0>,
     {1, 2, 3}},
    {"Upsample", resize, "mode scales", like<0>, {1}},
};

}  // namespace
}  // namespace moxie::onnx_ops
