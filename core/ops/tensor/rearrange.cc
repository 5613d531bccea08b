// Operators that move elements to other places.
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

struct Reverse : SameShapeOperation {
  Dims axis;

  void declare(Declaration& op) override {
    op.name("reverse", {"flip"});
    op.doc("Reverses the order of the elements along some axes.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axes.").required();
  }

  Values compute(Inputs& in) const override {
    Value x = in[0];
    for (const int64_t at : axis) x = slice_axis(x, at, x.extent(at) - 1, x.extent(at), -1);
    return {x};
  }
};

Value roll(const Value& x, int64_t axis, int64_t shift) {
  const int64_t extent = x.extent(axis);
  if (extent == 0) return x;
  const int64_t wrapped = (shift % extent + extent) % extent;
  const int64_t rest = extent - wrapped;
  return concatenate({slice_axis(x, axis, rest, wrapped), slice_axis(x, axis, 0, rest)}, axis);
}

struct Roll : SameShapeOperation {
  std::optional<Dims> shift;
  std::optional<Dims> axis;

  void declare(Declaration& op) override {
    op.name("_np_roll");
    op.doc("Shifts the elements along some axes. Those that leave at one end enter at the other.");
    op.input("data", "Any array.");
    op.attribute("shift", shift, "By how many places: one number, or one for each axis.");
    op.attribute("axis", axis, "The axes. None means the flattened array.");
  }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(shift, "expected the attribute 'shift'");
    const Dims axes = axis.value_or(Dims{0});
    const Dims shifts = shift->size() == 1 ? Dims::filled(axes.size(), (*shift)[0]) : *shift;
    require_pairs("shift and axis", shifts, axes);
    const Shape& shape = in[0].shape();
    Value x = axis ? in[0] : reshape(in[0], {shape.count()});
    for (int i = 0; i < axes.size(); ++i) x = roll(x, axes[i], shifts[i]);
    return {reshape(x, shape)};
  }
};

struct Blocks : ShapedByBody {
  int block_size = 0;

  void declare_blocks(Declaration& op) const {
    op.input("data", "Images (N, C, H, W).");
    op.attribute("block_size", block_size, "The side of a block.").required().at_least(1);
  }

  static int64_t divided(const Shape& data, int axis, int64_t divisor) {
    require_rank(data, 4, 4);
    MOXIE_REQUIRE(data[axis] % divisor == 0,
                  "expected a multiple of {} elements along axis {}, found shape {}", divisor, axis,
                  data);
    return data[axis] / divisor;
  }
};

struct DepthToSpace : Blocks {
  void declare(Declaration& op) override {
    op.name("depth_to_space");
    op.doc("Spreads the channels of each pixel over a square block of pixels.");
    declare_blocks(op);
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const int64_t side = block_size;
    const int64_t channels = divided(data, 1, side * side);
    const Value blocks = reshape(in[0], {data[0], side, side, channels, data[2], data[3]});
    return {reshape(
        transpose(blocks, {0, 3, 4, 1, 5, 2}),
        {data[0], channels, checked_multiply(data[2], side), checked_multiply(data[3], side)})};
  }
};

struct SpaceToDepth : Blocks {
  void declare(Declaration& op) override {
    op.name("space_to_depth");
    op.doc("Gathers each square block of pixels into the channels of one pixel.");
    declare_blocks(op);
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const int64_t side = block_size;
    const int64_t height = divided(data, 2, side);
    const int64_t width = divided(data, 3, side);
    const Value blocks = reshape(in[0], {data[0], data[1], height, side, width, side});
    return {reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                    {data[0], checked_multiply(data[1], side * side), height, width})};
  }
};

const Register<Reverse> reverse;
const Register<Roll> roll_operator;
const Register<DepthToSpace> depth_to_space;
const Register<SpaceToDepth> space_to_depth;

}  // namespace
}  // namespace moxie
