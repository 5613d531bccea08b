// Convolutions, poolings and the other operators that slide a window.
#include <cmath>

#include "ops/nn/window.h"
#include "ops/onnx/padding.h"
#include "ops/onnx/products.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/patches.h"
#include "ops/primitives/pool.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

Dims per_axis(const Attributes& node, std::string_view name, int count, int64_t least) {
  const Dims values = dims_of(node.integers(name, Integers(count, least)));
  MOXIE_REQUIRE(
      values.size() == count &&
          std::ranges::all_of(
              values, [&](int64_t value) { return value >= least && value <= kMaxWindowEntry; }),
      "attribute '{}': expected {} numbers from {} to {}, found {}", name, count, least,
      kMaxWindowEntry, values);
  return values;
}

Dims with_batch_axes(const Dims& spatial, int64_t value = 0) {
  Dims all{value, value};
  all.append(spatial);
  return all;
}

// A window whose padding after the data may differ from that before it.
struct Sliding : Window {
  Sliding(const Attributes& node, const Dims& extents, const Shape& data)
      : Window(make_window(extents, per_axis(node, "strides", extents.size(), 1),
                           per_axis(node, "dilations", extents.size(), 1), {})),
        mode(node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})),
        given(data) {
    require_rank(data, rank() + 2, rank() + 2);
    MOXIE_REQUIRE(std::ranges::min(kernel) > 0, "expected a kernel with elements, found {}",
                  kernel);
    const Dims pads = per_axis(node, "pads", 2 * rank(), 0);
    pad = pads.slice(0, rank());
    after = pads.from(rank());
    for (int axis = 0; axis < rank() && mode.starts_with("SAME"); ++axis) {
      const int64_t extent = data[axis + 2];
      share_padding(axis,
                    std::max<int64_t>(covered(axis, ceil_div(extent, stride[axis])) - extent, 0));
    }
  }

  // How many elements so many positions of the window reach.
  int64_t covered(int axis, int64_t positions) const {
    return checked_add(checked_multiply(positions - 1, stride[axis]), span(axis));
  }

  void share_padding(int axis, int64_t total) {
    const int64_t half = total >> 1;
    pad[axis] = mode == "SAME_UPPER" ? half : total - half;
    after[axis] = total - pad[axis];
  }

  Window unpadded() const { return {kernel, stride, dilation, Dims::filled(rank(), 0)}; }
  Value with_padding(const Value& x, double value = 0) const {
    return padded(x, with_batch_axes(pad), with_batch_axes(after), value);
  }

  Dims positions(bool rounds_up) const {
    Dims counts;
    for (int axis = 0; axis < rank(); ++axis) {
      const int64_t data_end = given[axis + 2] + pad[axis];
      const int64_t room = data_end + after[axis] - span(axis);
      int64_t count = (rounds_up ? ceil_div(room, stride[axis]) : room / stride[axis]) + 1;
      if (rounds_up && (count - 1) * stride[axis] >= data_end) --count;
      MOXIE_REQUIRE(count > 0 && (room >= 0 || rounds_up),
                    "expected data that holds a window of {}, found shape {}", kernel, given);
      counts.push_back(count);
    }
    return counts;
  }

  // For each place in the window, what is under it at every position.
  Values taps(const Value& x, const Dims& counts, double outside) const {
    Dims beyond;
    for (int axis = 0; axis < rank(); ++axis) {
      beyond.push_back(
          std::max<int64_t>(covered(axis, counts[axis]) - pad[axis] - x.extent(axis + 2), 0));
    }
    const Value whole = padded(x, with_batch_axes(pad), with_batch_axes(beyond), outside);
    Shape shape = x.shape().slice(0, 2);
    shape.append(counts);
    Values views;
    for (int64_t tap = 0; tap < kernel.product(); ++tap) {
      Dims first;
      for (int axis = 0; axis < rank(); ++axis) {
        first.push_back(tap / kernel.from(axis + 1).product() % kernel[axis] * dilation[axis]);
      }
      views.push_back(slice(whole, with_batch_axes(first), with_batch_axes(stride, 1), shape));
    }
    return views;
  }

  // Whether the primitive can pool in this way.
  bool is_ordinary() const {
    for (int axis = 0; axis < rank(); ++axis) {
      if (dilation[axis] > 1 || pad[axis] >= kernel[axis]) return false;
    }
    return true;
  }

  Value sums(const Value& x, const Dims& counts) const {
    if (is_ordinary()) return pool(x, PoolKind::kSum, *this, counts);
    Value total;
    for (const Value& tap : taps(x, counts, 0)) total = total ? total + tap : tap;
    return total;
  }

  std::string_view mode;
  Shape given;
  Dims after;
};

Value with_bias(const Call& c, const Value& y, size_t bias = 2) {
  return c.has(bias) ? y + along_axis(c.real(bias), 1, y.rank()) : y;
}

int64_t group_count(const Attributes& node) {
  const int64_t groups = node.integer("group", 1);
  MOXIE_REQUIRE(groups > 0, "attribute 'group': expected at least 1, found {}", groups);
  return groups;
}

Dims kernel_of(const Value& weights) {
  require_rank(weights.shape(), 3, 5);
  return weights.shape().from(2);
}

Values transposed_convolution(const Call& c) {
  Sliding window(c, kernel_of(c[1]), c[0].shape());
  const int rank = window.rank();
  const Dims extra = per_axis(c, "output_padding", rank, 0);
  Integers target = c.integers("output_shape");
  MOXIE_REQUIRE(target.empty() || std::ssize(target) >= rank,
                "attribute 'output_shape': expected {} extents, found {}", rank, target.size());
  Shape whole{c[0].extent(0), checked_multiply(c[1].extent(1), group_count(c))};
  Dims before;
  Dims after;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = c[0].extent(axis + 2);
    whole.push_back(window.covered(axis, extent));
    if (!target.empty() || window.mode.starts_with("SAME")) {
      const int64_t wanted = target.empty()
                                 ? checked_multiply(extent, window.stride[axis])
                                 : shape_of(target)[static_cast<int>(target.size()) - rank + axis];
      const int64_t excess = whole.back() + extra[axis] - wanted;
      window.share_padding(axis, std::max<int64_t>(excess, 0));
      window.after[axis] += std::min<int64_t>(excess, 0);
    }
    before.push_back(-window.pad[axis]);
    after.push_back(extra[axis] - window.after[axis]);
  }
  const Value y =
      convolve_transposed(c.real(0), c.real(1), window.unpadded(), group_count(c), whole);
  return {with_bias(c, padded(y, with_batch_axes(before), with_batch_axes(after)))};
}

Values deformable_convolution(const Call& c) {
  const Sliding window(c, kernel_of(c[1]), c[0].shape());
  MOXIE_REQUIRE(window.pad == window.after, ErrorKind::kNotImplemented,
                "uneven padding is not implemented");
  Values operands{c.real(0), c.real(2), c.real(1)};
  if (c.has(4)) operands.insert(operands.begin() + 2, c.real(4));
  const Value y = delegate(
      c.has(4) ? "_contrib_ModulatedDeformableConvolution" : "_contrib_DeformableConvolution",
      {{"kernel", format_as(window.kernel)},
       {"stride", format_as(window.stride)},
       {"dilate", format_as(window.dilation)},
       {"pad", format_as(window.pad)},
       {"num_filter", std::to_string(c[1].extent(0))},
       {"num_group", std::to_string(group_count(c))},
       {"num_deformable_group", std::to_string(c.integer("offset_group", 1))},
       {"no_bias", "1"}},
      operands)[0];
  return {with_bias(c, y, 3)};
}

Values causal_convolution(const Call& c) {
  for (const size_t i : {0, 1}) require_rank(c[i].shape(), 3, 3);
  const int64_t dilation = c.integer("dilation", 1);
  MOXIE_REQUIRE(dilation > 0 && c[1].extent(2) > 0 && c[0].extent(1) > 0,
                "expected a dilation above 0 and weights with elements, found {} and shape {}",
                dilation, c[1].shape());
  const Window window = make_window({c[1].extent(2)}, {}, {dilation}, {});
  const Value x = c.real(0);
  const TensorType history{{x.extent(0), x.extent(1), window.span(0) - 1}, x.dtype()};
  const Value all =
      concatenate({c.has(3) ? reshape(c.real(3), history.shape) : full(history, 0), x}, 2);
  const Value y =
      x.extent(2) == 0 ? x : with_bias(c, convolve(all, c.real(1), window, x.extent(1)));
  const bool is_plain = c.choice("activation", {"none", "silu", "swish"}) == "none";
  return {is_plain ? y : y * sigmoid(y), slice_axis(all, 2, x.extent(2), history.shape[2])};
}

Sliding pooling_window(const Call& c) {
  return {c, per_axis(c, "kernel_shape", dims_of(c.integers("kernel_shape")).size(), 1),
          c[0].shape()};
}

Values max_pool(const Call& c) {
  const Sliding window = pooling_window(c);
  const Dims counts = window.positions(c.flag("ceil_mode"));
  const Value x = c.real(0);
  if (c.results == 1 && window.is_ordinary()) return {pool(x, PoolKind::kMaximum, window, counts)};
  Dims order = Dims::range(x.rank());
  if (c.flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const Value numbered = transpose(
      reshape(iota(x.shape().count(), DType::kFloat64), x.shape().permuted(order)), order);
  const Values taps = window.taps(x, counts, -HUGE_VAL);
  const Values places = window.taps(numbered, counts, -1);
  Values best{taps[0], places[0]};
  for (size_t i = 1; i < taps.size(); ++i) {
    const Value is_better = cast(greater(taps[i], best[0]), DType::kFloat64) + less(best[1], 0);
    best = {maximum(best[0], taps[i]), select(is_better, places[i], best[1])};
  }
  return best;
}

Values average_pool(const Call& c) {
  Sliding window = pooling_window(c);
  const Dims counts = window.positions(c.flag("ceil_mode"));
  Value x = c.real(0);
  if (c.flag("count_include_pad")) {
    x = window.with_padding(x);
    window.pad = window.unpadded().pad;
  }
  if (window.is_ordinary()) return {pool(x, PoolKind::kMeanOfData, window, counts)};
  return {window.sums(x, counts) /
          window.sums(full({with_batch_axes(x.shape().from(2), 1), x.dtype()}, 1), counts)};
}

Value powers(const Call& c) { return power(abs(c.real(0)), c.number("p", 2)); }

Values norm_pool(const Call& c) {
  const Sliding window = pooling_window(c);
  return {
      power(window.sums(powers(c), window.positions(c.flag("ceil_mode"))), 1 / c.number("p", 2))};
}

Dims spatial_axes(const Call& c) {
  require_rank(c[0].shape(), 2);
  return Dims::range(c[0].rank()).from(2);
}

Values unpool(const Call& c) {
  const Sliding window = pooling_window(c);
  Shape shape = c[0].shape();
  for (int axis = 0; axis < window.rank(); ++axis) {
    shape[axis + 2] = shape_of(
        {window.covered(axis, shape[axis + 2]) - window.pad[axis] - window.after[axis]})[0];
  }
  const Shape target = c.has(2) ? shape_of(c.known_integers(2)) : shape;
  const int64_t count = c[0].shape().count();
  const Value places = checked_indices(reshape(c[1], {count}), target.count(), "MaxUnpool");
  return {reshape(scatter_assign(background({{target.count()}, c[0].dtype()}), places,
                                 reshape(c[0], {count}), 0),
                  target)};
}

Values columns_to_image(const Call& c) {
  require_rank(c[0].shape(), 3, 3);
  const Shape block = shape_of(c.known_integers(2));
  Shape shape{c[0].extent(0), c[0].extent(1) / std::max<int64_t>(block.count(), 1)};
  shape.append(shape_of(c.known_integers(1)));
  const Sliding window(c, block, shape);
  Shape whole = shape;
  for (int axis = 0; axis < window.rank(); ++axis)
    whole[axis + 2] += window.pad[axis] + window.after[axis];
  const Value image =
      fold(reshape(c.real(0), unfolded_shape(whole, window.unpadded())), window.unpadded(), whole);
  return {slice(image, with_batch_axes(window.pad), Dims::filled(shape.rank(), 1), shape)};
}

const Define definitions{
    {"Conv",
     [](const Call& c) { return Values{with_bias(c, convolution(c, c.real(0), c.real(1)))}; },
     "auto_pad dilations group kernel_shape pads strides"},
    {"ConvTranspose", transposed_convolution,
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides"},
    {"DeformConv", deformable_convolution,
     "dilations group kernel_shape offset_group pads strides"},
    {"CausalConvWithState", causal_convolution, "activation dilation"},
    {"MaxPool", max_pool, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
     data_then<DType::kInt64>},
    {"AveragePool", average_pool,
     "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
    {"LpPool", norm_pool, "auto_pad ceil_mode dilations kernel_shape p pads strides"},
    {"GlobalAveragePool", [](const Call& c) { return Values{mean(c[0], spatial_axes(c))}; }},
    {"GlobalMaxPool",
     [](const Call& c) { return Values{reduce(Reduction::kMaximum, c[0], spatial_axes(c))}; }},
    {"GlobalLpPool",
     [](const Call& c) {
       return Values{power(sum(powers(c), spatial_axes(c)), 1 / c.number("p", 2))};
     },
     "p"},
    {"MaxUnpool", unpool, "kernel_shape pads strides", like<0>, {2}},
    {"Col2Im", columns_to_image, "dilations pads strides", like<0>, {1, 2}},
};

}  // namespace

Value convolution(const Attributes& node, const Value& data, const Value& weights) {
  const Sliding window(node, kernel_of(weights), data.shape());
  if (window.pad == window.after) return convolve(data, weights, window, group_count(node));
  return convolve(window.with_padding(data), weights, window.unpadded(), group_count(node));
}

}  // namespace moxie::onnx_ops
