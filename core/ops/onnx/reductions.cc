// Reductions, scans, softmax and the losses.
#include <cmath>

#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

using Reducer = Value (*)(const Value& x, const Dims& axes);

Value wide(const Value& x) { return cast(x, compute_type(x.dtype())); }
Value real(const Value& x) { return cast(x, compute_type(x.dtype(), DType::kFloat32)); }

template <Reduction kReduction>
Value plain(const Value& x, const Dims& axes) {
  // Of no truth values, none is true.
  if (x.dtype() == DType::kBool && kReduction == Reduction::kMaximum)
    return greater(sum(wide(x), axes), 0);
  return reduce(kReduction, x, axes);
}

Value sum_of_squares(const Value& x, const Dims& axes) { return sum(square(wide(x)), axes); }
Value l1_norm(const Value& x, const Dims& axes) { return sum(abs(wide(x)), axes); }
Value l2_norm(const Value& x, const Dims& axes) { return sqrt(sum_of_squares(real(x), axes)); }
Value log_of_sum(const Value& x, const Dims& axes) { return log(sum(real(x), axes)); }

Value log_sum_exp(const Value& given, const Dims& axes) {
  const Value x = real(given);
  const Value greatest = reduce(Reduction::kMaximum, stop_gradient(x), axes);
  const Value shift = select(less(abs(greatest), HUGE_VAL), greatest, 0);
  return log(sum(exp(x - shift), axes)) + shift;
}

Value kept_or_dropped(const Call& c, const Value& reduced, const Dims& axes) {
  return c.flag("keepdims", true) ? reduced : reshape(reduced, without_axes(reduced.shape(), axes));
}

template <Reducer kReducer>
Values reduction(const Call& c) {
  Dims axes = distinct_axes(c.listed("axes", 1), c[0].rank());
  if (axes.empty() && !c.flag("noop_with_empty_axes")) axes = Dims::range(c[0].rank());
  return {kept_or_dropped(c, kReducer(c[0], axes), axes)};
}

Value best_position(const Value& given, Reduction reduction, int axis, bool takes_last) {
  const Value x = stop_gradient(given);
  const Value is_best =
      cast(maximum(equal(x, reduce(reduction, x, {axis})), not_equal(x, x)), DType::kInt64);
  const Value positions = along_axis(iota(x.extent(axis), DType::kInt64), axis, x.rank());
  return takes_last
             ? reduce(Reduction::kMaximum, is_best * positions, {axis})
             : reduce(Reduction::kMinimum,
                      select(is_best, positions, static_cast<double>(x.extent(axis))), {axis});
}

template <Reduction kReduction>
Values position_of(const Call& c) {
  const int axis = normalize_axis(c.integer("axis", 0), c[0].rank());
  return {kept_or_dropped(c, best_position(c[0], kReduction, axis, c.flag("select_last_index")),
                          {axis})};
}

Value hardmax(const Value& x, int64_t along) {
  const int axis = normalize_axis(along, x.rank());
  return equal(along_axis(iota(x.extent(axis), DType::kInt64), axis, x.rank()),
               best_position(x, Reduction::kMaximum, axis, false));
}

// Before opset 13, these work on all axes from the given one together.
template <Value (*kFunction)(const Value&, int64_t)>
Values over_classes(const Call& c) {
  const Shape& shape = c[0].shape();
  const int axis = normalize_axis(c.integer("axis", c.opset < 13 ? 1 : -1), shape.rank());
  if (c.opset >= 13 || axis == shape.rank() - 1) return {kFunction(c[0], axis)};
  return {reshape(
      kFunction(reshape(c[0], {shape.slice(0, axis).product(), shape.from(axis).product()}), 1),
      shape)};
}

// Each element's neighbour from `distance` before it, or `otherwise` where there is none.
Value shifted(const Value& x, int axis, int64_t distance, double otherwise) {
  Dims begin = Dims::filled(x.rank(), 0);
  begin[axis] = distance;
  return embed(slice_axis(x, axis, 0, std::max<int64_t>(x.extent(axis) - distance, 0)), begin,
               Dims::filled(x.rank(), 1), x.shape(), otherwise);
}

// A scan by any associative function, in as many passes as the length has bits.
Value scan_by(Value (*combine)(const Value&, const Value&), Value x, int axis, double identity) {
  for (int64_t distance = 1; distance < x.extent(axis); distance *= 2) {
    x = combine(x, shifted(x, axis, distance, identity));
  }
  return x;
}

Value times(const Value& a, const Value& b) { return a * b; }

Value log_add_exp(const Value& a, const Value& b) {
  return fuse_one([&] { return maximum(a, b) + log1p(exp(select(equal(a, b), 0, -abs(a - b)))); });
}

template <bool kMultiplies>
Values cumulative(const Call& c) {
  const int axis = normalize_axis(c.known_integer(1), c[0].rank());
  const int64_t length = c[0].extent(axis);
  const auto directed = [&](const Value& x) {
    return c.flag("reverse") ? slice_axis(x, axis, length - 1, length, -1) : x;
  };
  Value x = wide(directed(c[0]));
  if (c.flag("exclusive")) x = shifted(x, axis, 1, kMultiplies ? 1 : 0);
  return {directed(kMultiplies ? scan_by(times, x, axis, 1) : cumulative_sum(x, axis))};
}

Values cumulative_log_sum_exp(const Call& c) {
  return {scan_by(log_add_exp, c.real(0), normalize_axis(c.integer("axis", 0), c[0].rank()),
                  -HUGE_VAL)};
}

Value likelihood_loss(const Call& c, const Value& log_probabilities) {
  require_rank(c[0].shape(), 2);
  const Shape places = without_axes(c[0].shape(), {1});
  MOXIE_REQUIRE(c[1].shape() == places, "expected targets of shape {}, found {}", places,
                c[1].shape());
  const Value given = cast(c[1], DType::kInt64);
  const Value counts = c.has_attribute("ignore_index")
                           ? not_equal(given, static_cast<double>(c.integer("ignore_index")))
                           : full(given.type(), 1);
  const Value targets = checked_indices(given * counts, c[0].extent(1), "the loss");
  Value weights = cast(counts, log_probabilities.dtype());
  if (c.has(2)) weights = weights * take(c.real(2), targets, 0);
  Shape spread = places;
  spread.insert(1, 1);
  const Value chosen = reshape(gather(log_probabilities, reshape(targets, spread), 1), places);
  Value losses = select(weights, -chosen * weights, 0);
  const std::string_view reduction = c.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  const Dims axes = Dims::range(places.rank());
  return reshape(reduction == "sum" ? sum(losses, axes) : sum(losses, axes) / sum(weights, axes),
                 {});
}

Values cross_entropy(const Call& c) {
  const Value log_probabilities = log_softmax(c.real(0), 1);
  return {likelihood_loss(c, log_probabilities), log_probabilities};
}

template <Reducer kReducer>
Definition reducing(std::string_view name) {
  return {name, reduction<kReducer>, "axes keepdims noop_with_empty_axes", like<0>, {1}};
}

const Define definitions{
    reducing<sum>("ReduceSum"),
    reducing<mean>("ReduceMean"),
    reducing<plain<Reduction::kProduct>>("ReduceProd"),
    reducing<plain<Reduction::kMaximum>>("ReduceMax"),
    reducing<plain<Reduction::kMinimum>>("ReduceMin"),
    reducing<l1_norm>("ReduceL1"),
    reducing<l2_norm>("ReduceL2"),
    reducing<sum_of_squares>("ReduceSumSquare"),
    reducing<log_of_sum>("ReduceLogSum"),
    reducing<log_sum_exp>("ReduceLogSumExp"),
    {"ArgMax", position_of<Reduction::kMaximum>, "axis keepdims select_last_index",
     always<DType::kInt64>},
    {"ArgMin", position_of<Reduction::kMinimum>, "axis keepdims select_last_index",
     always<DType::kInt64>},
    {"Softmax", over_classes<softmax>, "axis"},
    {"LogSoftmax", over_classes<log_softmax>, "axis"},
    {"Hardmax", over_classes<hardmax>, "axis"},
    {"CumSum", cumulative<false>, "exclusive reverse", like<0>, {1}},
    {"CumProd", cumulative<true>, "exclusive reverse", like<0>, {1}},
    {"LogCumSumExp", cumulative_log_sum_exp, "axis"},
    {"NegativeLogLikelihoodLoss",
     [](const Call& c) { return Values{likelihood_loss(c, c.real(0))}; }, "ignore_index reduction"},
    {"SoftmaxCrossEntropyLoss", cross_entropy, "ignore_index reduction"},
};

}  // namespace
}  // namespace moxie::onnx_ops
