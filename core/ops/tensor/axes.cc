// Operators that reorder axes, or repeat an array along them.
#include "base/settings.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

struct Permutation : Operation {
  // For each axis of the result, the axis of the data that it is.
  virtual Dims order(int rank) const = 0;

  void infer_shapes(ShapeFacts& shapes) const final {
    if (!shapes.input(0).has_rank() && !shapes.output().has_rank()) return;
    Shape data =
        shapes.input(0).has_rank() ? shapes.input(0) : Shape::of_rank(shapes.output().rank());
    const Dims axes = order(data.rank());
    shapes.set_output(0, data.permuted(axes));
    for (int i = 0; i < axes.size(); ++i) data[static_cast<int>(axes[i])] = shapes.output()[i];
    shapes.set_input(0, data);
  }

  Values compute(Inputs& in) const final { return {transpose(in[0], order(in[0].rank()))}; }
};

struct Transpose : Permutation {
  Dims axes;

  void declare(Declaration& op) override {
    op.name("transpose");
    op.doc("Reorders the axes.");
    op.input("data", "Any array.");
    op.attribute("axes", axes, "The data's axes in their new order. By default, reversed.");
  }

  Dims order(int rank) const final {
    Dims all = Dims::range(rank);
    std::ranges::reverse(all);
    if (axes.empty()) return all;
    Dims listed;
    for (const int64_t axis : axes) listed.push_back(normalize_axis(axis, rank));
    MOXIE_REQUIRE(std::ranges::is_permutation(listed, all),
                  "expected each of the data's {} axes once, found {}", rank, axes);
    return listed;
  }
};

struct NumpyTranspose : Transpose {
  void declare(Declaration& op) override {
    op.name("_np_transpose");
    op.doc("Reorders the axes.");
    op.input("a", "Any array.");
    op.attribute("axes", axes, "The array's axes in their new order. By default, reversed.");
  }
};

struct MoveAxis : Permutation {
  Dims source;
  Dims destination;

  void declare(Declaration& op) override {
    op.name("_np_moveaxis");
    op.doc("Moves some axes to new places. The others keep their order.");
    op.input("a", "Any array.");
    op.attribute("source", source, "The axes to move.").required();
    op.attribute("destination", destination, "The place of each in the result.").required();
  }

  Dims order(int rank) const override {
    require_pairs("source and destination", source, destination);
    const Dims staying = without_axes(Dims::range(rank), source);
    const Dims free_places = without_axes(Dims::range(rank), destination);
    Dims axes = Dims::range(rank);
    for (int i = 0; i < staying.size(); ++i) axes[static_cast<int>(free_places[i])] = staying[i];
    for (int i = 0; i < source.size(); ++i) {
      axes[normalize_axis(destination[i], rank)] = normalize_axis(source[i], rank);
    }
    return axes;
  }
};

struct SwapAxis : Permutation {
  int dim1 = 0;
  int dim2 = 0;

  void declare(Declaration& op) override {
    op.name("SwapAxis", {"swapaxes", "_npi_swapaxes"});
    op.doc("Exchanges two axes.");
    op.input("data", "Any array.");
    op.attribute("dim1", dim1, "One axis.");
    op.attribute("dim2", dim2, "The other.");
  }

  Dims order(int rank) const override {
    Dims axes = Dims::range(rank);
    std::swap(axes[normalize_axis(dim1, rank)], axes[normalize_axis(dim2, rank)]);
    return axes;
  }
};

struct BroadcastTo : Operation {
  Dims shape;

  void declare(Declaration& op) override {
    op.name("broadcast_to");
    op.doc("Repeats an array along its axes of extent 1.");
    op.input("data", "Any array.");
    op.attribute("shape", shape, "The shape of the result. 0 keeps the data's extent.").at_least(0);
  }

  Shape result_shape(const Shape& data) const {
    MOXIE_REQUIRE(shape.size() == data.rank(),
                  "expected a shape with as many axes as the data's {}, found {}", data, shape);
    Shape result = data;
    for (int axis = 0; axis < data.rank(); ++axis) {
      if (shape[axis] != 0) result[axis] = shape[axis];
    }
    return result;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (shapes.input(0).has_rank()) shapes.set_output(0, result_shape(shapes.input(0)));
  }

  Values compute(Inputs& in) const override {
    return {broadcast_to(in[0], result_shape(in[0].shape()))};
  }
};

struct BroadcastAxis : ShapedByBody {
  Dims axis;
  Dims size;

  void declare(Declaration& op) override {
    op.name("broadcast_axis", {"broadcast_axes"});
    op.doc("Repeats an array along some axes of extent 1.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axes.");
    op.attribute("size", size, "The new extent of each.").at_least(0);
  }

  Values compute(Inputs& in) const override {
    require_pairs("axis and size", axis, size);
    Shape shape = in[0].shape();
    for (int i = 0; i < axis.size(); ++i) shape[normalize_axis(axis[i], shape.rank())] = size[i];
    return {broadcast_to(in[0], shape)};
  }
};

struct Tile : ShapedByBody {
  Dims reps;

  void declare(Declaration& op) override {
    op.name("tile", {"_npi_tile"});
    op.doc("Lays copies of the whole array side by side.");
    op.input("data", "Any array.");
    op.attribute("reps", reps,
                 "How many copies along each of the last axes. Further entries add axes in front.")
        .required()
        .at_least(0);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(numpy_shapes() || !reps.contains(0),
                  "attribute 'reps': expected counts above 0 outside NumPy-shape mode, found {}",
                  reps);
  }

  Values compute(Inputs& in) const override {
    Shape shape = in[0].shape();
    Dims counts = reps;
    while (shape.rank() < counts.size()) shape.insert(0, 1);
    while (counts.size() < shape.rank()) counts.insert(0, 1);
    // Each repeated axis gets a new one in front of it, which is broadcast and then joined to it.
    Shape single;
    Shape copies;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (counts[axis] != 1) {
        single.push_back(1);
        copies.push_back(counts[axis]);
      }
      single.push_back(shape[axis]);
      copies.push_back(shape[axis]);
      shape[axis] = checked_multiply(shape[axis], counts[axis]);
    }
    return {reshape(broadcast_to(reshape(in[0], single), copies), shape)};
  }
};

struct Repeat : ShapedByBody {
  int64_t repeats = 0;
  std::optional<int64_t> axis;

  void declare(Declaration& op) override {
    op.name("repeat", {"_np_repeat"});
    op.doc("Follows each element with copies of itself.");
    op.input("data", "Any array.");
    op.attribute("repeats", repeats, "How often each element appears.").required().at_least(0);
    op.attribute("axis", axis, "The axis. None means the flattened array.");
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    Shape shape = axis ? or_vector(data) : Shape{data.count()};
    const int at = normalize_axis(axis.value_or(0), shape.rank());
    Shape copies = shape;
    copies.insert(at + 1, 1);
    const Value single = reshape(in[0], copies);
    copies[at + 1] = repeats;
    shape[at] = checked_multiply(shape[at], repeats);
    return {reshape(broadcast_to(single, copies), shape)};
  }
};

const Register<Transpose> transpose_operator;
const Register<SwapAxis> swap_axis;
const Register<BroadcastTo> broadcast_to_operator;
const Register<NumpyTranspose> numpy_transpose;
const Register<MoveAxis> move_axis_operator;
const Register<BroadcastAxis> broadcast_axis;
const Register<Tile> tile;
const Register<Repeat> repeat;

}  // namespace
}  // namespace moxie
