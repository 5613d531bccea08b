// Operators that read or write at positions that are data.
#include "ops/primitives/indexing.h"

#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

Value integers_of(const Value& x) { return cast(x, DType::kInt64); }

Value positions(int64_t count, int axis, int rank) {
  return along_axis(iota(count, DType::kInt64), axis, rank);
}

Values take_slices(const Call& c) {
  const int64_t axis = c.integer("axis", 0);
  return {take(c[0], checked_signed_indices(c[1], c[0].extent(axis), "Gather"), axis)};
}

// The row-major positions in the data that the indices of GatherElements and its kin stand for.
Value element_positions(const Call& c, std::string_view who) {
  const int rank = c[0].rank();
  const int along = normalize_axis(c.integer("axis", 0), rank);
  require_rank(c[1].shape(), rank, rank);
  Value flat = full({{}, DType::kInt64}, 0);
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = c[0].extent(axis);
    MOXIE_REQUIRE(axis == along || c[1].extent(axis) <= extent,
                  "expected indices that fit within shape {}, found shape {}", c[0].shape(),
                  c[1].shape());
    flat = flat * static_cast<double>(extent) + (axis == along
                                                     ? checked_signed_indices(c[1], extent, who)
                                                     : positions(c[1].extent(axis), axis, rank));
  }
  return flat;
}

// Likewise for indices whose last axis counts along the data's axes after the first `batch_rank`.
// The positions are those of whole slices, and `slice` gets their shape.
Value slice_positions(const Call& c, int64_t batch_rank, Shape& slice, std::string_view who) {
  const Shape& shape = c[0].shape();
  require_rank(c[1].shape(), 1);
  const int rank = c[1].rank() - 1;
  const int64_t depth = c[1].extent(-1);
  MOXIE_REQUIRE(batch_rank >= 0 && batch_rank <= rank && depth <= shape.rank() - batch_rank &&
                    shape.slice(0, batch_rank) == c[1].shape().slice(0, batch_rank),
                "indices of shape {} with {} batch axes do not fit data of shape {}", c[1].shape(),
                batch_rank, shape);
  const Shape places = c[1].shape().slice(0, rank);
  Value flat = full({places, DType::kInt64}, 0);
  for (int axis = 0; axis < batch_rank + depth; ++axis) {
    const Value index =
        axis < batch_rank
            ? positions(shape[axis], axis, rank)
            : checked_signed_indices(reshape(slice_axis(c[1], -1, axis - batch_rank, 1), places),
                                     shape[axis], who);
    flat = flat * static_cast<double>(shape[axis]) + index;
  }
  slice = shape.from(static_cast<int>(batch_rank + depth));
  return flat;
}

// The slices of this shape, in rows.
Value as_table(const Value& x, const Shape& slice) {
  return reshape(x, {x.shape().slice(0, x.rank() - slice.rank()).product(), slice.count()});
}

Value read_slices(const Value& data, const Value& places, const Shape& slice) {
  Shape shape = places.shape();
  shape.append(slice);
  return reshape(take(as_table(data, slice), places, 0), shape);
}

Value write_slices(const Call& c, const Value& places, const Shape& slice) {
  Shape expected = places.shape();
  expected.append(slice);
  MOXIE_REQUIRE(c[2].shape() == expected, "expected updates of shape {}, found {}", expected,
                c[2].shape());
  const std::string_view reduction = c.choice("reduction", {"none", "add", "mul", "max", "min"});
  const Value indices = reshape(places, {places.shape().count(), 1});
  const Value updates = as_table(c[2], slice);
  Value table = as_table(c[0], slice);
  if (reduction == "none") return reshape(scatter_assign(table, indices, updates, 0), c[0].shape());
  if (reduction == "add") return reshape(scatter_add(table, indices, updates, 0), c[0].shape());
  const Function function = reduction == "mul"   ? Function::kMultiply
                            : reduction == "max" ? Function::kMaximum
                                                 : Function::kMinimum;
  // One after another, since an index may come again.
  for (int64_t i = 0; i < indices.extent(0); ++i) {
    const Value index = slice_axis(indices, 0, i, 1);
    table = scatter_assign(
        table, index, map(function, {gather(table, index, 0), slice_axis(updates, 0, i, 1)}), 0);
  }
  return reshape(table, c[0].shape());
}

Values gather_elements(const Call& c) {
  return {read_slices(c[0], element_positions(c, "GatherElements"), {})};
}

Values scatter_elements(const Call& c) {
  return {write_slices(c, element_positions(c, "ScatterElements"), {})};
}

Values gather_slices(const Call& c) {
  Shape slice;
  const Value places = slice_positions(c, c.integer("batch_dims", 0), slice, "GatherND");
  return {read_slices(c[0], places, slice)};
}

Values scatter_slices(const Call& c) {
  Shape slice;
  const Value places = slice_positions(c, 0, slice, "ScatterND");
  return {write_slices(c, places, slice)};
}

Values write_cache(const Call& c) {
  const int rank = c[0].rank();
  const int axis = normalize_axis(c.integer("axis", -2), rank);
  Value places = positions(c[1].extent(axis), axis, rank);
  if (c.has(2)) places = places + along_axis(integers_of(c[2]), 0, rank);
  places = c.choice("mode", {"linear", "circular"}) == "linear"
               ? checked_indices(places, c[0].extent(axis), "TensorScatter")
               : wrapped_indices(places, c[0].extent(axis));
  return {scatter_assign(c[0], places, c[1], axis)};
}

Values one_hot(const Call& c) {
  const int64_t depth = shape_of({c.known_integer(1)})[0];
  const int axis = normalize_axis(c.integer("axis", -1), c[0].rank() + 1);
  Shape shape = c[0].shape();
  shape.insert(axis, 1);
  const Value given = reshape(integers_of(c[0]), shape);
  const Value index = select(less(given, 0), given + static_cast<double>(depth), given);
  const Value is_hot = equal(index, positions(depth, axis, shape.rank()));
  const auto value = [&](int i) { return reshape(slice_axis(c[2], 0, i, 1), {}); };
  return {select(cast(is_hot, c[2].dtype()), value(1), value(0))};
}

Values reverse_sequences(const Call& c) {
  const int rank = c[0].rank();
  const int time = normalize_axis(c.integer("time_axis", 0), rank);
  const Value lengths =
      along_axis(integers_of(c[1]), normalize_axis(c.integer("batch_axis", 1), rank), rank);
  const Value steps = positions(c[0].extent(time), time, rank);
  const Value sources = select(less(steps, lengths), lengths - 1 - steps, steps);
  return {gather(c[0], checked_indices(sources, c[0].extent(time), "ReverseSequence"), time)};
}

Values top_k(const Call& c) {
  const int64_t axis = c.integer("axis", -1);
  const Order order = c.flag("largest", true) ? Order::kDescending : Order::kAscending;
  const Value indices =
      sorting_indices(c[0], axis, order, c.has(1) ? c.known_integer(1) : c.integer("k"));
  return {gather(c[0], indices, axis), indices};
}

// Each row times the matrices that its indices choose.
Values grouped_product(const Call& c) {
  require_rank(c[0].shape(), 2, 2);
  require_rank(c[1].shape(), 3, 3);
  require_rank(c[2].shape(), 2, 2);
  const Value groups = checked_indices(c[2], c[1].extent(0), "GroupedMatMul");
  const Value weights = take(c.flag("transB") ? flipped(c.real(1)) : c.real(1), groups, 0);
  const Value products =
      matmul(reshape(c.real(0), {c[0].extent(0), 1, 1, c[0].extent(1)}), weights);
  const Value y = reshape(products, without_axes(products.shape(), {2}));
  return {c.has(3) ? y + take(c.real(3), groups, 0) : y};
}

const Define definitions{
    {"Gather", take_slices, "axis"},
    {"GatherElements", gather_elements, "axis"},
    {"GatherND", gather_slices, "batch_dims"},
    {"Scatter", scatter_elements, "axis"},
    {"ScatterElements", scatter_elements, "axis reduction"},
    {"ScatterND", scatter_slices, "reduction"},
    {"TensorScatter", write_cache, "axis mode"},
    {"OneHot", one_hot, "axis", like<2>, {1}},
    {"ReverseSequence", reverse_sequences, "batch_axis time_axis"},
    {"TopK", top_k, "axis largest sorted k", data_then<DType::kInt64>, {1}},
    {"GroupedMatMul", grouped_product, "transB"},
};

}  // namespace
}  // namespace moxie::onnx_ops
