#include "ops/primitives/indexing.h"

#include <bit>

#include "backend/indexing.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

Value integers(const Value& indices) { return cast(indices, DType::kInt64); }

// The shape of what `indices` select from `table`.
Shape selection_shape(const Shape& table, const Shape& indices, int axis) {
  bool fits = indices.rank() == table.rank();
  for (int i = 0; fits && i < table.rank(); ++i) {
    fits = i == axis || indices[i] == 1 || indices[i] == table[i];
  }
  MOXIE_REQUIRE(fits, "expected indices that match shape {} except along axis {}, found shape {}",
                table, axis, indices);
  Shape selection = table;
  selection[axis] = indices[axis];
  return selection;
}

// The indices as the primitives take them. They stay shared on each side where they all are.
Value fold_indices(const Value& indices, const Shape& selection, int axis) {
  const Shape given = around_axis(indices.shape(), axis);
  Shape spread = selection;
  for (int i = 0; i < spread.rank(); ++i) {
    if (i != axis && given[i < axis ? 0 : 2] == 1) spread[i] = 1;
  }
  return reshape(broadcast_to(integers(indices), spread), around_axis(spread, axis));
}

// The gradient of updates that were written at `indices`, of which some were overwritten.
Value assigned_gradient(const Value& gradient, const Value& indices) {
  Shape places = indices.shape();
  places[1] = gradient.extent(1);
  const Value turn = along_axis(iota(indices.extent(1), DType::kInt64), 1, 3);
  const Value last = scatter_assign(background({places, DType::kInt64}), indices, turn, 1);
  const Value stays = cast(equal(gather(last, indices, 1), turn), gradient.dtype());
  return select(stays, gather(gradient, indices, 1), 0);
}

Values scatter_gradient(bool accumulate, const Backward& backward) {
  const Value g = backward.gradient();
  const Value& indices = backward.inputs[1];
  Values gradients(3);
  if (backward.needed[0]) {
    gradients[0] = accumulate ? g : scatter_assign(g, indices, full({{}, g.dtype()}, 0), 1);
  }
  if (backward.needed[2]) {
    gradients[2] = accumulate ? gather(g, indices, 1) : assigned_gradient(g, indices);
  }
  return gradients;
}

Value scatter(bool accumulate, const Value& base, const Value& indices, const Value& updates,
              int64_t axis) {
  MOXIE_REQUIRE(updates.dtype() == base.dtype(), "expected updates of dtype {}, found {}",
                base.dtype(), updates.dtype());
  const int at = normalize_axis(axis, base.rank());
  const Shape selection = selection_shape(base.shape(), indices.shape(), at);
  const Value spread = broadcast_to(updates, selection);
  if (selection.contains(0)) return base;
  prim::Scatter primitive;
  primitive.accumulate = accumulate;
  const Value table = reshape(base, around_axis(base.shape(), at));
  const Values operands = {table, fold_indices(indices, selection, at),
                           reshape(spread, around_axis(selection, at))};
  const auto rule = [=](const Backward& backward) {
    return scatter_gradient(accumulate, backward);
  };
  return reshape(apply(share(primitive), operands, {table.type()}, rule)[0], base.shape());
}

void require_choice(const Value& indices, int64_t extent) {
  MOXIE_REQUIRE(extent > 0 || indices.shape().contains(0),
                "expected no indices into an empty axis, found shape {}", indices.shape());
}

Value indices_from(int64_t least, const Value& indices, int64_t extent, std::string_view who,
                   ErrorKind kind) {
  require_choice(indices, extent);
  // Cutting off fractions without converting keeps NaN, and huge numbers, for the message.
  const Value whole = is_floating(indices.dtype()) ? trunc(stop_gradient(indices)) : indices;
  return integers(checked(whole, static_cast<double>(least), static_cast<double>(extent - 1),
                          fmt::format("{}: expected an index from {} to {} for an axis of size {}",
                                      who, least, extent - 1, extent),
                          kind));
}

}  // namespace

Shape around_axis(const Shape& shape, int axis) {
  return {shape.slice(0, axis).product(), shape[axis], shape.from(axis + 1).product()};
}

Value background(const TensorType& type, double number) {
  return broadcast_to(full({{}, type.dtype}, number), type.shape);
}

Value gather(const Value& x, const Value& indices, int64_t axis) {
  const int at = normalize_axis(axis, x.rank());
  const Shape selection = selection_shape(x.shape(), indices.shape(), at);
  const Values operands = {reshape(x, around_axis(x.shape(), at)),
                           fold_indices(indices, selection, at)};
  const auto rule = [](const Backward& backward) {
    const Values& in = backward.inputs;
    return Values{scatter_add(background(in[0].type()), in[1], backward.gradient(), 1)};
  };
  const TensorType type{around_axis(selection, at), x.dtype()};
  return reshape(apply(share(prim::Gather{}), operands, {type}, rule)[0], selection);
}

Value take(const Value& x, const Value& indices, int64_t axis) {
  const int at = normalize_axis(axis, x.rank());
  Shape shape = x.shape().slice(0, at);
  shape.append(indices.shape());
  shape.append(x.shape().from(at + 1));
  return reshape(gather(x, along_axis(indices, at, x.rank()), at), shape);
}

Value scatter_add(const Value& base, const Value& indices, const Value& updates, int64_t axis) {
  return scatter(true, base, indices, updates, axis);
}

Value scatter_assign(const Value& base, const Value& indices, const Value& updates, int64_t axis) {
  return scatter(false, base, indices, updates, axis);
}

Value clipped_indices(const Value& indices, int64_t extent) {
  require_choice(indices, extent);
  const Value whole = integers(indices);
  return fuse_one([&] { return clip(whole, 0, static_cast<double>(extent - 1)); });
}

Value wrapped_indices(const Value& indices, int64_t extent) {
  require_choice(indices, extent);
  return modulo(integers(indices), static_cast<double>(extent));
}

Value checked_indices(const Value& indices, int64_t extent, std::string_view who) {
  return indices_from(0, indices, extent, who, ErrorKind::kGeneral);
}

Value checked_signed_indices(const Value& indices, int64_t extent, std::string_view who) {
  return wrapped_indices(indices_from(-extent, indices, extent, who, ErrorKind::kIndex), extent);
}

Value checked(const Value& x, double least, double most, std::string complaint, ErrorKind kind) {
  prim::Check primitive;
  primitive.least = least;
  primitive.most = most;
  primitive.complaint = std::move(complaint);
  primitive.kind = kind;
  return apply(share(std::move(primitive)), {x}, {x.type()},
               [](const Backward& backward) { return Values{backward.gradient()}; })[0];
}

Value sorting_indices(const Value& x, int64_t axis, Order order, std::optional<int64_t> count) {
  const Value rows = move_axis(x, axis, -1);
  const int64_t length = rows.extent(-1);
  Shape shape = rows.shape();
  shape.back() = count.value_or(length);
  MOXIE_REQUIRE(shape.back() >= 0 && shape.back() <= length,
                "expected to keep at most the {} elements along axis {} of shape {}, found {}",
                length, axis, x.shape(), shape.back());
  prim::Sort primitive;
  primitive.descending = order == Order::kDescending;
  const int64_t row_count = shape.slice(0, shape.rank() - 1).product();
  const Value indices = apply(share(primitive), {reshape(rows, {row_count, length})},
                              {{{row_count, shape.back()}, DType::kInt64}})[0];
  return move_axis(reshape(indices, shape), -1, axis);
}

Value upper_bound(const Value& sorted, const Value& values) {
  const int64_t length = sorted.extent(-1);
  Value count = background({values.shape(), DType::kInt64});
  // A binary search, which settles one bit of every count at a time.
  for (auto bit = std::bit_floor(static_cast<uint64_t>(length)); bit > 0; bit /= 2) {
    const auto step = static_cast<double>(bit);
    const Value probe = count + (step - 1);
    const Value fits = integers(less_equal(gather(sorted, probe, -1), values));
    count =
        fuse_one([&] { return count + fits * less(probe, static_cast<double>(length)) * step; });
  }
  return count;
}

}  // namespace moxie
