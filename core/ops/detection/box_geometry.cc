// The operators that compare, encode and decode boxes.
#include "ops/detection/boxes.h"

namespace moxie {
namespace {

struct BoxIou : Operation {
  std::string format = "corner";

  void declare(Declaration& op) override {
    op.name("_contrib_box_iou");
    op.doc(
        "The intersection over union of every box of lhs with every box of rhs. The result has "
        "the leading axes of both, and no gradient.");
    op.input("lhs", "Boxes, as (..., 4).");
    op.input("rhs", "Other boxes, as (..., 4).");
    declare_box_format(op, "format", format, "the boxes");
  }

  static Shape pairs_of(const Shape& lhs, const Shape& rhs) {
    Shape pairs;
    for (const Shape& boxes : {lhs, rhs}) {
      MOXIE_REQUIRE(boxes.rank() >= 2 && (boxes.back() == 4 || boxes.back() == kAny),
                    "expected boxes of shape (..., boxes, 4), found shape {}", boxes);
      pairs.append(without_axes(boxes, {-1}));
    }
    return pairs;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank() || !shapes.input(1).has_rank()) return;
    shapes.set_output(0, pairs_of(shapes.input(0), shapes.input(1)));
  }

  Values compute(Inputs& in) const override {
    const Shape pairs = pairs_of(in[0].shape(), in[1].shape());
    const auto corners = [&](const Value& boxes, int axis) {
      Shape shape{1, 1, 4};
      shape[axis] = boxes.shape().count() / 4;
      const Values columns = box_columns(reshape(measured(boxes), shape));
      return format == "corner" ? columns : corners_of(columns);
    };
    return {reshape(cast(overlap(corners(in[0], 0), corners(in[1], 1)), in[0].dtype()), pairs)};
  }
};

struct BoxEncode : Operation {
  void declare(Declaration& op) override {
    op.name("_contrib_box_encode");
    op.doc(
        "The training targets of anchors, and a mask of those that have one. A target is the "
        "shift of the center in units of the anchor's sides, and the logarithms of the ratios "
        "of the sides. There is no gradient.");
    op.input("samples", "(batch, anchors): above 0.5 for an anchor that has a target.");
    op.input("matches", "(batch, anchors): the index in refs of each such anchor's box.");
    op.input("anchors", "Corners, as (batch, anchors, 4).");
    op.input("refs", "The corners of the true boxes, as (batch, boxes, 4).");
    op.input("means", "Four numbers to subtract from each target.");
    op.input("stds", "Four numbers to divide it by after that.");
    op.outputs({"output0", "output1"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(2, 0);
    shapes.set_input(0, Shape::of_rank(2));
    const Shape samples = shapes.input(0);
    shapes.set_input(2, {samples[0], samples[1], 4});
    shapes.set_input(3, {samples[0], kAny, 4});
    shapes.set_input(4, {4});
    shapes.set_input(5, {4});
    for (const size_t output : {0, 1}) shapes.set_output(output, shapes.input(2));
  }

  Values compute(Inputs& in) const override {
    const Shape each{in[0].extent(0), in[0].extent(1), 1};
    const Value has_target = greater(reshape(measured(in[0]), each), 0.5);
    const Value matches = checked_indices(select(has_target, reshape(measured(in[1]), each), 0),
                                          in[3].extent(1), op().name());
    const Value offsets = offsets_from(box_columns(measured(in[2])),
                                       box_columns(gather(measured(in[3]), matches, 1)));
    const Value means = measured(in[4]);
    const Value deviations = measured(in[5]);
    return fuse([&] {
      return Values{cast(select(has_target, (offsets - means) / deviations, 0), in[0].dtype()),
                    cast(has_target, in[0].dtype())};
    });
  }
};

struct BoxDecode : Operation {
  std::array<double, 4> deviations{1, 1, 1, 1};
  double limit = -1;
  std::string format = "center";

  void declare(Declaration& op) override {
    op.name("_contrib_box_decode");
    op.doc(
        "The corners of the boxes that offsets from anchors stand for: the opposite of "
        "box_encode. There is no gradient.");
    op.input("data", "Offsets, as (batch, anchors, 4).");
    op.input("anchors", "Boxes, as (1, anchors, 4).");
    const std::array parts{"x", "y", "the width", "the height"};
    for (size_t i = 0; i < parts.size(); ++i) {
      op.attribute(fmt::format("std{}", i), deviations[i],
                   fmt::format("Multiplies the offset of {}.", parts[i]));
    }
    op.attribute("clip", limit, "If positive, the greatest logarithm by which a side may grow.");
    declare_box_format(op, "format", format, "the anchors");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, {kAny, kAny, 4});
    shapes.unify(1, 1);
    shapes.set_input(1, {1, shapes.input(0)[1], 4});
  }

  Values compute(Inputs& in) const override {
    const Values anchors = box_columns(measured(in[1]));
    const Corners boxes = apply_offsets(
        format == "center" ? anchors : centers_of(anchors), box_columns(measured(in[0])),
        {deviations.begin(), deviations.end()}, limit > 0 ? limit : HUGE_VAL);
    return {cast(join_columns(boxes), in[0].dtype())};
  }
};

const Register<BoxIou> box_iou;
const Register<BoxEncode> box_encode;
const Register<BoxDecode> box_decode;

}  // namespace
}  // namespace moxie
