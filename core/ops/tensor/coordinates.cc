// Operators that address elements by their coordinates along several axes.
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/indices.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// Slice `axis` of coordinates (M, ...), without that first axis.
Value coordinate(const Value& coordinates, int axis) {
  return reshape(slice_axis(coordinates, 0, axis, 1), coordinates.shape().from(1));
}

// The row-major positions within `extents`, the first of which does not matter.
Value positions_of(const Dims& extents, FunctionRef<Value(int axis)> coordinate_along) {
  Value position = coordinate_along(0);
  for (int axis = 1; axis < extents.size(); ++axis) {
    const Value next = coordinate_along(axis);
    position = fuse_one([&] { return position * static_cast<double>(extents[axis]) + next; });
  }
  return position;
}

using Scatter = decltype(&scatter_assign);

// An array as a table with a row for each value of its first M coordinates.
struct Table {
  Table(const Shape& array, const Value& coordinates, std::string_view who) {
    const Shape& given = coordinates.shape();
    MOXIE_REQUIRE(given.rank() >= 2 && given[0] >= 1 && given[0] <= array.rank(),
                  "expected indices of rank 2 or more whose first extent is from 1 to the rank of "
                  "shape {}, found shape {}",
                  array, given);
    const int depth = static_cast<int>(given[0]);
    shape = {array.slice(0, depth).product(), array.from(depth).product()};
    selection = given.from(1);
    selection.append(array.from(depth));
    const Value positions = positions_of(array.slice(0, depth), [&](int axis) {
      return checked_signed_indices(coordinate(coordinates, axis), array[axis], who);
    });
    rows = along_axis(positions, 0, 2);
  }

  Value read(const Value& array) const {
    return reshape(gather(reshape(array, shape), rows, 0), selection);
  }

  void require_fit(const Value& updates) const {
    MOXIE_REQUIRE(updates.shape() == selection,
                  "expected values of shape {} for these indices, found shape {}", selection,
                  updates.shape());
  }

  Value write(const Value& array, const Value& updates, Scatter scatter = scatter_assign) const {
    require_fit(updates);
    const Value lines = reshape(updates, {rows.extent(0), shape[1]});
    return reshape(scatter(reshape(array, shape), rows, lines, 0), array.shape());
  }

  Shape shape;
  Shape selection;
  Value rows;
};

constexpr const char* kCoordinatesDoc =
    "Slice i holds the coordinates along axis i. Negative ones count from the end.";

struct GatherNd : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("gather_nd", {"_npi_gather_nd", "_npx_gather_nd"});
    op.doc("The elements, or slices along the remaining axes, at the given coordinates.");
    op.input("data", "Any array.");
    op.input("indices", kCoordinatesDoc);
  }

  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  Values compute(Inputs& in) const override {
    return {Table(in[0].shape(), in[1], op().name()).read(in[0])};
  }
};

struct ScatterNd : Operation {
  Shape shape;

  explicit ScatterNd(bool adds) : adds_(adds) {}

  void declare(Declaration& op) override {
    op.name(adds_ ? "_backward_gather_nd" : "scatter_nd");
    op.doc(fmt::format("Zeros, with values at the given coordinates. Of several for one place, {}.",
                       adds_ ? "the sum is taken" : "the last stays"));
    op.input("data", "What `gather_nd` would read from the result.");
    op.input("indices", kCoordinatesDoc);
    op.attribute("shape", shape, "The shape of the result.").required();
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, shape); }
  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(shape.is_complete(), "attribute 'shape': expected a complete shape, found {}",
                  shape);
    const Table table(shape, in[1], op().name());
    table.require_fit(in[0]);
    return {table.write(background({shape, in[0].dtype()}), in[0],
                        adds_ ? scatter_add : scatter_assign)};
  }

 private:
  bool adds_;
};

struct ScatterSetNd : Operation {
  Shape shape;

  void declare(Declaration& op) override {
    op.name("_scatter_set_nd", {"_npi_scatter_set_nd"});
    op.doc(
        "Replaces the values at the given coordinates. Of several for one place, the last stays.");
    op.input("lhs", "Any array.");
    op.input("rhs", "What `gather_nd` would read from the result.");
    op.input("indices", kCoordinatesDoc);
    op.attribute("shape", shape, "The shape of `lhs`.").required();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, shape);
    shapes.unify(1, 1);
  }
  void infer_types(TypeFacts& types) const override { share_type(types, {0, 1}); }

  Values compute(Inputs& in) const override {
    return {Table(in[0].shape(), in[2], op().name()).write(in[0], in[1])};
  }
};

// Converts between coordinates and row-major positions.
struct Raveling : ShapedByBody {
  Shape shape = Shape::unknown();

  void declare_shape(Declaration& op) const {
    op.attribute("shape", shape, "The shape that is indexed. Its first extent may be -1.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(shape.rank() > 0 && !shape.from(1).contains(kUnknownExtent) && !shape.contains(0),
                  "attribute 'shape': expected positive extents, or -1 for the first, found {}",
                  shape);
  }
};

struct Ravel : Raveling {
  void declare(Declaration& op) override {
    op.name("_ravel_multi_index", {"ravel_multi_index"});
    op.doc("Turns coordinates into positions in row-major order.");
    op.input("data", "A matrix whose row i holds the coordinates along axis i.");
    declare_shape(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, Shape::of_rank(1));
    shapes.set_input(0, {shape.rank(), shapes.output()[0]});
  }

  Values compute(Inputs& in) const override {
    const Value coordinates = cast(stop_gradient(in[0]), DType::kInt64);
    return {cast(positions_of(shape, [&](int axis) { return coordinate(coordinates, axis); }),
                 in[0].dtype())};
  }
};

struct Unravel : Raveling {
  void declare(Declaration& op) override {
    op.name("_unravel_index", {"unravel_index"});
    op.doc("Turns positions in row-major order into coordinates, along a new first axis.");
    op.input("data", "Positions.");
    declare_shape(op);
  }

  Values compute(Inputs& in) const override {
    Shape row = in[0].shape();
    row.insert(0, 1);
    Value rest = reshape(cast(stop_gradient(in[0]), DType::kInt64), row);
    Values coordinates(shape.rank());
    for (int axis = shape.rank() - 1; axis > 0; --axis) {
      const auto extent = static_cast<double>(shape[axis]);
      coordinates[axis] = modulo(rest, extent);
      rest = rest / extent;
    }
    coordinates[0] = rest;
    return {cast(concatenate(coordinates, 0), in[0].dtype())};
  }
};

struct IndexArray : ShapedByBody {
  std::optional<Dims> axes;

  void declare(Declaration& op) override {
    op.name("_contrib_index_array");
    op.doc("The coordinates of every element, as int64 along a new last axis.");
    op.input("data", "Any array. Only its shape matters.");
    op.attribute("axes", axes, "The coordinates to give. By default, all.");
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    const int rank = in[0].rank();
    Shape column = in[0].shape();
    column.push_back(0);
    Values columns = {full({column, DType::kInt64}, 0)};
    column.back() = 1;
    for (const int64_t given : axes.value_or(Dims::range(rank))) {
      const int axis = normalize_axis(given, rank);
      const Value counting = along_axis(iota(column[axis], DType::kInt64), axis, rank + 1);
      columns.push_back(broadcast_to(counting, column));
    }
    return {concatenate(columns, rank)};
  }
};

const Register<GatherNd> gather_nd;
const Register<ScatterNd> scatter_nd{ScatterNd(false), ScatterNd(true)};
const Register<ScatterSetNd> scatter_set_nd;
const Register<Ravel> ravel;
const Register<Unravel> unravel;
const Register<IndexArray> index_array;

}  // namespace
}  // namespace moxie
