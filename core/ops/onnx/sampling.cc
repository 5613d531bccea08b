// Reading images at places that are data.
#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/quantization.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

struct Tap {
  Value index;
  Value weight;
};

Value cubic_weight(const Value& distance) {
  constexpr double kA = -0.75;
  return fuse_one([&] {
    return select(less_equal(distance, 1), ((kA + 2) * distance - (kA + 3)) * square(distance) + 1,
                  kA * (((distance - 5) * distance + 8) * distance - 4));
  });
}

// The pixels along one axis that a coordinate from -1 to 1 reads.
std::vector<Tap> taps_at(const Call& c, const Value& coordinate, int64_t extent) {
  const std::string_view mode =
      c.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string_view border = c.choice("padding_mode", {"zeros", "border", "reflection"});
  const auto last = static_cast<double>(extent - 1);
  const double low = c.flag("align_corners") ? 0 : -0.5;
  const double span = last - 2 * low;
  const Value place = low + (coordinate + 1) * (span / 2);
  const auto tap = [&](Value pixel, Value weight) {
    if (border == "reflection") pixel = low + span - abs(modulo(pixel - low, 2 * span) - span);
    if (border == "zeros") weight = weight * greater_equal(pixel, 0) * less_equal(pixel, last);
    return Tap{clipped_indices(pixel, extent), weight};
  };
  if (mode == "nearest") return {tap(round_to_even(place), full(place.type(), 1))};
  const Value below = floor(place);
  const Value rest = place - below;
  if (mode.ends_with("linear")) return {tap(below, 1 - rest), tap(below + 1, rest)};
  std::vector<Tap> taps;
  for (const double step : {-1, 0, 1, 2})
    taps.push_back(tap(below + step, cubic_weight(abs(rest - step))));
  return taps;
}

Values sample_grid(const Call& c) {
  const Shape& shape = c[0].shape();
  require_rank(shape, 3, 5);
  const int axes = shape.rank() - 2;
  MOXIE_REQUIRE(
      c[1].rank() == shape.rank() && c[1].extent(0) == shape[0] && c[1].extent(-1) == axes,
      "expected a grid of {} coordinates for data of shape {}, found shape {}", axes, shape,
      c[1].shape());
  const Value pixels = reshape(c.real(0), {shape[0], shape[1], shape.from(2).product()});
  const Shape points = c[1].shape().slice(1, axes + 1);
  const Value grid = flipped(reshape(cast(c[1], pixels.dtype()), {shape[0], points.count(), axes}));
  std::vector<Tap> taps{{full({{}, DType::kInt64}, 0), full({{}, pixels.dtype()}, 1)}};
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t extent = shape[axis + 2];
    std::vector<Tap> longer;
    for (const Tap& inner : taps_at(c, slice_axis(grid, 1, axes - 1 - axis, 1), extent)) {
      for (const Tap& outer : taps)
        longer.push_back(
            {outer.index * static_cast<double>(extent) + inner.index, outer.weight * inner.weight});
    }
    taps = std::move(longer);
  }
  Value y;
  for (const Tap& tap : taps) {
    const Value term = gather(pixels, tap.index, 2) * tap.weight;
    y = y ? y + term : term;
  }
  Shape result = shape.slice(0, 2);
  result.append(points);
  return {reshape(y, result)};
}

Values affine_grid(const Call& c) {
  const Shape size = shape_of(c.known_integers(1));
  require_rank(size, 4, 5);
  const Shape points = size.from(2);
  const Value theta = c.real(0);
  Values columns;
  for (int axis = points.rank(); axis-- > 0;) {
    const auto extent = static_cast<double>(points[axis]);
    const Value steps = iota(points[axis], theta.dtype());
    const Value line = c.flag("align_corners") ? steps * (2 / std::max(extent - 1, 1.0)) - 1
                                               : (steps * 2 + 1) / extent - 1;
    columns.push_back(
        reshape(broadcast_to(along_axis(line, axis, points.rank()), points), {points.count(), 1}));
  }
  columns.push_back(full(columns[0].type(), 1));
  Shape shape = without_axes(size, {1});
  shape.push_back(points.rank());
  return {reshape(matmul(concatenate(columns, 1), flipped(theta)), shape)};
}

Values align_regions(const Call& c) {
  c.choice("mode", {"avg"});
  const bool is_centered =
      c.opset >= 16 && c.choice("coordinate_transformation_mode",
                                {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Value regions =
      concatenate({along_axis(cast(c[2], c.real(1).dtype()), 0, 2), c.real(1)}, 1);
  const int64_t samples = c.integer("sampling_ratio", 0);
  return delegate("_contrib_ROIAlign",
                  {{"pooled_size",
                    format_as(Dims{c.integer("output_height", 1), c.integer("output_width", 1)})},
                   {"spatial_scale", fmt::to_string(c.number("spatial_scale", 1))},
                   {"sample_ratio", std::to_string(samples > 0 ? samples : -1)},
                   {"aligned", fmt::to_string(is_centered)}},
                  {c.real(0), regions});
}

const Define definitions{
    {"GridSample", sample_grid, "align_corners mode padding_mode"},
    {"AffineGrid", affine_grid, "align_corners", like<0>, {1}},
    {"RoiAlign", align_regions,
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale"},
};

}  // namespace
}  // namespace moxie::onnx_ops
