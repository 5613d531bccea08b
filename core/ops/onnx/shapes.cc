// Operators that rearrange elements in ways that do not depend on the data.
#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

Values reshape_to(const Call& c) {
  const Dims given = dims_of(c.known_integers(1));
  Integers extents(given.begin(), given.end());
  for (int axis = 0; axis < given.size(); ++axis) {
    if (given[axis] == 0 && !c.flag("allowzero")) extents[axis] = c[0].extent(axis);
  }
  if (const auto rest = std::ranges::find(extents, -1); rest != extents.end()) {
    *rest = 1;
    const int64_t others = shape_of(extents).count();
    MOXIE_REQUIRE(others > 0 && c[0].shape().count() % others == 0, "cannot reshape shape {} to {}",
                  c[0].shape(), given);
    *rest = c[0].shape().count() / others;
  }
  return {reshape(c[0], shape_of(extents))};
}

Values flatten(const Call& c) {
  const Shape& shape = c[0].shape();
  const int64_t given = c.integer("axis", 1);
  const int axis = given == shape.rank() ? shape.rank() : normalize_axis(given, shape.rank());
  return {reshape(c[0], {shape.slice(0, axis).product(), shape.from(axis).product()})};
}

Values squeeze(const Call& c) {
  const Shape& shape = c[0].shape();
  Dims axes = distinct_axes(c.listed("axes", 1), shape.rank());
  if (!c.has(1) && !c.has_attribute("axes")) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) axes.push_back(axis);
    }
  }
  MOXIE_REQUIRE(shape.permuted(axes) == Dims::filled(axes.size(), 1),
                "expected extents of 1 along axes {}, found shape {}", axes, shape);
  return {reshape(c[0], without_axes(shape, axes))};
}

Values unsqueeze(const Call& c) {
  const Integers given = c.listed("axes", 1);
  Dims axes = distinct_axes(given, c[0].rank() + dims_of(given).size());
  std::ranges::sort(axes);
  Shape shape = c[0].shape();
  for (const int64_t axis : axes) shape.insert(static_cast<int>(axis), 1);
  return {reshape(c[0], shape)};
}

Values permute(const Call& c) {
  Dims reversed = Dims::range(c[0].rank());
  std::ranges::reverse(reversed);
  return {transpose(c[0], c.has_attribute("perm") ? dims_of(c.integers("perm")) : reversed)};
}

Values join(const Call& c) {
  Values parts{c[0]};
  for (size_t i = 1; i < c.size(); ++i) parts.push_back(c[i]);
  return {concatenate(parts, c.integer("axis"))};
}

Values divide(const Call& c) {
  const int64_t axis = c.integer("axis", 0);
  Integers extents = c.listed("split", 1);
  int64_t rest = c[0].extent(axis);
  const int64_t each = ceil_div(rest, static_cast<int64_t>(c.results));
  if (extents.empty()) {
    for (size_t i = 0; i < c.results; ++i) rest -= extents.emplace_back(std::min(each, rest));
  }
  int64_t total = 0;
  for (const int64_t extent : extents) total = checked_add(total, shape_of({extent})[0]);
  MOXIE_REQUIRE(extents.size() == c.results && total == c[0].extent(axis),
                "expected {} parts that add up to {}, found {} that add up to {}", c.results,
                c[0].extent(axis), extents.size(), total);
  return split(c[0], axis, extents);
}

Values cut(const Call& c) {
  const Integers starts = c.listed("starts", 1);
  const Integers ends = c.listed("ends", 2);
  const Integers given_axes = c.listed("axes", 3);
  const Integers steps = c.has(4) ? c.known_integers(4) : Integers(starts.size(), 1);
  const Dims axes = given_axes.empty() ? Dims::range(dims_of(starts).size())
                                       : distinct_axes(given_axes, c[0].rank());
  MOXIE_REQUIRE(ends.size() == starts.size() && steps.size() == starts.size() &&
                    axes.size() == std::ssize(starts),
                "expected as many ends, axes and steps as starts, found {}, {}, {} and {}",
                ends.size(), axes.size(), steps.size(), starts.size());
  Value x = c[0];
  for (int i = 0; i < axes.size(); ++i) {
    const int64_t extent = x.extent(axes[i]);
    MOXIE_REQUIRE(steps[i] != 0, "expected steps other than 0");
    if (extent == 0) continue;
    const int64_t step = std::clamp(steps[i], -extent, extent);
    const auto place = [&](int64_t index, int64_t least) {
      return std::clamp(index < 0 ? index + extent : index, least, step > 0 ? extent : extent - 1);
    };
    const int64_t first = place(starts[i], 0);
    const int64_t distance = step > 0 ? place(ends[i], 0) - first : first - place(ends[i], -1);
    x = slice_axis(x, axes[i], first, std::max<int64_t>(ceil_div(distance, std::abs(step)), 0),
                   step);
  }
  return {x};
}

Values expand(const Call& c) {
  return {broadcast_to(c[0], broadcast_shapes(c[0].shape(), shape_of(c.known_integers(1))))};
}

Values tile(const Call& c) {
  const Shape repeats = shape_of(c.known_integers(1));
  MOXIE_REQUIRE(repeats.rank() == c[0].rank(), "expected {} repeats, found {}", c[0].rank(),
                repeats);
  Value x = c[0];
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape shape = x.shape();
    const int64_t outer = shape.slice(0, axis).product();
    const int64_t inner = shape.from(axis).product();
    shape[axis] = checked_multiply(shape[axis], repeats[axis]);
    x = reshape(broadcast_to(reshape(x, {outer, 1, inner}), {outer, repeats[axis], inner}), shape);
  }
  return {x};
}

int64_t block_size(const Call& c) {
  require_rank(c[0].shape(), 4, 4);
  const int64_t size = c.integer("blocksize");
  MOXIE_REQUIRE(size > 0, "attribute 'blocksize': expected at least 1, found {}", size);
  return size;
}

bool is_depth_last(const Call& c) { return c.choice("mode", {"DCR", "CRD"}) == "DCR"; }

Values depth_to_space(const Call& c) {
  const int64_t b = block_size(c);
  const Shape& s = c[0].shape();
  const int64_t depth = s[1] / b / b;
  const Value blocks =
      is_depth_last(c)
          ? transpose(reshape(c[0], {s[0], b, b, depth, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
          : transpose(reshape(c[0], {s[0], depth, b, b, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
  return {reshape(blocks, {s[0], depth, checked_multiply(s[2], b), checked_multiply(s[3], b)})};
}

Values space_to_depth(const Call& c) {
  const int64_t b = block_size(c);
  const Shape& s = c[0].shape();
  const Value blocks =
      transpose(reshape(c[0], {s[0], s[1], s[2] / b, b, s[3] / b, b}),
                is_depth_last(c) ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4});
  return {reshape(blocks, {s[0], blocks.shape().slice(1, 4).product(), s[2] / b, s[3] / b})};
}

Values triangle(const Call& c) {
  require_rank(c[0].shape(), 2);
  const Value diagonals =
      iota(c[0].extent(-1), DType::kInt64) - along_axis(iota(c[0].extent(-2), DType::kInt64), 0, 2);
  const Term k = c.has(1) ? Term(reshape(cast(c[1], DType::kInt64), {})) : 0.0;
  const Value is_kept =
      c.flag("upper", true) ? greater_equal(diagonals, k) : less_equal(diagonals, k);
  return {select(cast(is_kept, c[0].dtype()), c[0], 0)};
}

const Define definitions{
    {"Reshape", reshape_to, "allowzero", like<0>, {1}},
    {"Flatten", flatten, "axis"},
    {"Squeeze", squeeze, "axes", like<0>, {1}},
    {"Unsqueeze", unsqueeze, "axes", like<0>, {1}},
    {"Transpose", permute, "perm"},
    {"Concat", join, "axis"},
    {"Split", divide, "axis split num_outputs", like<0>, {1}},
    {"Slice", cut, "starts ends axes", like<0>, {1, 2, 3, 4}},
    {"Expand", expand, "", like<0>, {1}},
    {"Tile", tile, "", like<0>, {1}},
    {"DepthToSpace", depth_to_space, "blocksize mode"},
    {"SpaceToDepth", space_to_depth, "blocksize mode"},
    {"Trilu", triangle, "upper"},
};

}  // namespace
}  // namespace moxie::onnx_ops
