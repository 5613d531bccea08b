#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

constexpr int kMaxPadding = 1 << 30;

struct Pad : Operation {
  std::string mode;
  Dims pad_width;
  double constant_value = 0;

  void declare(Declaration& op) override {
    op.name("Pad", {"pad"});
    op.doc("Adds a border around an array.");
    op.input("data", "Any array.");
    op.attribute("mode", mode, "The border is one number, the nearest element, or a mirror image.")
        .required()
        .choices({"constant", "edge", "reflect"});
    op.attribute("pad_width", pad_width,
                 "The border's width before and after each axis. A negative one cuts instead.")
        .required()
        .range(-kMaxPadding, kMaxPadding);
    op.attribute("constant_value", constant_value, "The number, for the mode constant.");
  }

  // How much is added at one end of an axis, and how much is cut off.
  int64_t added(int axis, int end) const { return std::max<int64_t>(pad_width[2 * axis + end], 0); }
  int64_t cut(int axis, int end) const { return std::max<int64_t>(-pad_width[2 * axis + end], 0); }

  Value border(const Value& x, int axis, int end) const {
    const int64_t extent = x.extent(axis);
    const int64_t width = added(axis, end);
    if (width == 0) return slice_axis(x, axis, 0, 0);
    const int64_t needed = mode == "edge" ? 1 : width + 1;
    MOXIE_REQUIRE(extent >= needed,
                  "expected at least {} elements along axis {} for a border of {}, found {}",
                  needed, axis, width, extent);
    if (mode == "reflect") return slice_axis(x, axis, end == 0 ? width : extent - 2, width, -1);
    Shape shape = x.shape();
    shape[axis] = width;
    return broadcast_to(slice_axis(x, axis, end == 0 ? 0 : extent - 1, 1), shape);
  }

  Value with_borders(Value x) const {
    if (mode != "constant") {
      for (int axis = x.rank() - 1; axis >= 0; --axis) {
        x = concatenate({border(x, axis, 0), x, border(x, axis, 1)}, axis);
      }
      return x;
    }
    Dims begin;
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      begin.push_back(added(axis, 0));
      shape.push_back(checked_add(x.extent(axis), added(axis, 0) + added(axis, 1)));
    }
    return embed(x, begin, Dims::filled(x.rank(), 1), shape, constant_value);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape shape = shapes.input(0);
    if (!shape.has_rank()) return;
    MOXIE_REQUIRE(pad_width.size() == 2 * shape.rank(),
                  "attribute 'pad_width': expected two entries for each axis of shape {}, found {}",
                  shape, pad_width);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == kUnknownExtent) continue;
      shape[axis] = checked_add(shape[axis], pad_width[2 * axis] + pad_width[2 * axis + 1]);
      MOXIE_REQUIRE(shape[axis] >= 0, "attribute 'pad_width': {} cuts off more than shape {} has",
                    pad_width, shapes.input(0));
    }
    shapes.set_output(0, shape);
  }

  Values compute(Inputs& in) const override {
    Value y = with_borders(in[0]);
    for (int axis = 0; axis < y.rank(); ++axis) {
      y = slice_axis(y, axis, cut(axis, 0), y.extent(axis) - cut(axis, 0) - cut(axis, 1));
    }
    return {y};
  }
};

const Register<Pad> pad;

}  // namespace
}  // namespace moxie
