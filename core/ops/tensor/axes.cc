// Operators that reorder axes, or repeat an array along them.
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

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

  Dims order(int rank) const override {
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

struct SwapAxis : Permutation {
  int dim1 = 0;
  int dim2 = 0;

  void declare(Declaration& op) override {
    op.name("SwapAxis", {"swapaxes"});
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

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    MOXIE_REQUIRE(shape.size() == data.rank(),
                  "expected a shape with as many axes as the data's {}, found {}", data, shape);
    Shape result = data;
    for (int axis = 0; axis < data.rank(); ++axis) {
      if (shape[axis] != 0) result[axis] = shape[axis];
    }
    return {broadcast_to(in[0], result)};
  }
};

const Register<Transpose> transpose_operator;
const Register<SwapAxis> swap_axis;
const Register<BroadcastTo> broadcast_to_operator;

}  // namespace
}  // namespace moxie
