// The region proposals of Faster R-CNN. Its corners name pixels, and both belong to the box, so a
// side is 1 longer than their difference.
#include "ops/detection/boxes.h"
#include "ops/detection/selection.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

struct Proposal : Operation {
  int rpn_pre_nms_top_n = 6000;
  int rpn_post_nms_top_n = 300;
  double threshold = 0.7;
  int rpn_min_size = 16;
  std::vector<double> scales{4, 8, 16, 32};
  std::vector<double> ratios{0.5, 1, 2};
  int feature_stride = 16;
  bool output_score = false;
  bool iou_loss = false;

  Proposal(const char* name) : name_(name) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(
        "Moves anchors as predicted, and keeps the best that do not overlap. Gives rows of an "
        "image's index and corners in pixels, the same number for each image; if too few stay, "
        "they repeat. There is no gradient.");
    op.input("cls_prob",
             "(batch, 2 * anchors, height, width), whose second half scores the objects. A "
             "position has an anchor for each ratio and scale.");
    op.input("bbox_pred", "Offsets from the anchors, as (batch, 4 * anchors, height, width).");
    op.input("im_info", "(batch, 3): each image's height and width, and how it was scaled.");
    op.outputs({"output", "score"}, 1);
    op.attribute("rpn_pre_nms_top_n", rpn_pre_nms_top_n,
                 "If positive, how many of the best boxes take part.");
    op.attribute("rpn_post_nms_top_n", rpn_post_nms_top_n, "How many rows each image gets.")
        .at_least(1);
    op.attribute("threshold", threshold, "A greater intersection over union than this suppresses.");
    op.attribute("rpn_min_size", rpn_min_size,
                 "A box with a shorter side, before the image was scaled, scores -1.");
    op.attribute("scales", scales, "The sides of square anchors, in strides.");
    op.attribute("ratios", ratios, "The anchors' heights over their widths.").at_least(0);
    op.attribute("feature_stride", feature_stride, "The pixels from one position to the next.")
        .at_least(1);
    op.attribute("output_score", output_score, "Give the scores too.");
    op.attribute("iou_loss", iou_loss, "The offsets are in pixels, and move the corners.");
  }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(!scales.empty() && !ratios.empty(),
                  "expected at least one scale and one ratio, found {} and {}", scales.size(),
                  ratios.size());
    if (output_score) signature.hidden_outputs = 0;
  }

  int64_t anchor_count() const { return std::ssize(scales) * std::ssize(ratios); }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, {kAny, 2 * anchor_count(), kAny, kAny});
    const Shape scores = shapes.input(0);
    shapes.set_input(1, {scores[0], 4 * anchor_count(), scores[2], scores[3]});
    shapes.set_input(2, {scores[0], 3});
    const int64_t rows = times(shapes.input(2)[0], rpn_post_nms_top_n);
    shapes.set_output(0, {rows, 5});
    shapes.set_output(1, {rows, 1});
  }

  // From here on, the axes are (batch, height, width, anchors, 1).

  Centers anchors_at(const Value& x, const Value& y) const {
    const double stride = feature_stride;
    std::vector<double> widths;
    std::vector<double> heights;
    for (const double ratio : ratios) {
      // In float32, because trained models depend on which way these round.
      const auto narrow = static_cast<float>(ratio);
      const float width =
          std::round(std::sqrt(std::floor(static_cast<float>(stride * stride) / narrow)));
      widths.push_back(width);
      heights.push_back(std::round(width * narrow));
    }
    const Value scale = constants(scales, x.dtype());
    const auto sides = [&](const std::vector<double>& unscaled) {
      return along_axis(along_axis(constants(unscaled, x.dtype()), 0, 2) * scale, 3, 5);
    };
    const double middle = (stride - 1) / 2;
    return {x * stride + middle, y * stride + middle, sides(widths), sides(heights)};
  }

  Corners predict(const Centers& anchors, const Values& offsets, const Values& image_sides) const {
    return fuse([&] {
      Corners boxes =
          iou_loss ? corners_of(anchors) : apply_offsets(anchors, offsets, {1, 1, 1, 1});
      for (int i = 0; i < 4; ++i) {
        const Value pixel = boxes[i] + (i < 2 ? 0.5 : -0.5);
        boxes[i] =
            maximum(minimum(iou_loss ? pixel + offsets[i] : pixel, image_sides[i % 2] - 1), 0);
      }
      return boxes;
    });
  }

  // A row of corners and a score for each anchor of each image.
  Value candidates(const Value& probabilities, const Value& offsets, const Value& images) const {
    const Shape& map = probabilities.shape();
    const auto by_anchor = [&](const Value& channels, int64_t each) {
      return transpose(reshape(channels, {map[0], anchor_count(), each, map[2], map[3]}),
                       {0, 3, 4, 1, 2});
    };
    const Value image = reshape(images, {map[0], 1, 1, 1, 3});
    const Values image_sides{column(image, 1), column(image, 0)};
    const Value x = along_axis(iota(map[3], images.dtype()), 2, 5);
    const Value y = along_axis(iota(map[2], images.dtype()), 1, 5);
    const Corners boxes =
        predict(anchors_at(x, y), box_columns(by_anchor(offsets, 4)), image_sides);

    const Value is_inside = less(x, trunc(image_sides[0] / feature_stride)) *
                            less(y, trunc(image_sides[1] / feature_stride));
    const Value least = column(image, 2) * rpn_min_size;
    const Value score = by_anchor(slice_axis(probabilities, 1, anchor_count(), anchor_count()), 1);
    const Value rows = join_columns(fuse([&] {
      const Value is_small =
          maximum(less(boxes[2] - boxes[0] + 1, least), less(boxes[3] - boxes[1] + 1, least));
      const Value growth = select(is_small, least / 2, 0);
      return Values{boxes[0] - growth, boxes[1] - growth, boxes[2] + growth, boxes[3] + growth,
                    select(is_inside * (1 - is_small), score, -1)};
    }));
    return reshape(rows, {map[0], rows.shape().slice(1, 4).product(), 5});
  }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(!in[0].shape().from(2).contains(0),
                  "expected at least one position, found scores of shape {}", in[0].shape());
    const Value rows = candidates(measured(in[0]), measured(in[1]), measured(in[2]));
    const int64_t batch = rows.extent(0);
    const int64_t count = rpn_pre_nms_top_n > 0
                              ? std::min<int64_t>(rpn_pre_nms_top_n, rows.extent(1))
                              : rows.extent(1);
    const Value order = sorting_indices(column(rows, 4), 1, Order::kDescending, count);
    prim::Suppress rule;
    rule.threshold = threshold;
    rule.margin = 1;
    rule.limit = rpn_post_nms_top_n;
    const Value kept =
        suppress(rule, slice_axis(gather(rows, order, 1), 2, 0, 4), background(order.type(), 1));

    const Value turns = modulo(row_positions(rpn_post_nms_top_n), sum(kept, {1}));
    const Value best = gather(rows, gather(flagged_first(kept, order, count), turns, 1), 1);
    const Value image = broadcast_to(along_axis(iota(batch, rows.dtype()), 0, 3), turns.shape());
    const auto flat = [&](const Value& x) {
      return reshape(cast(x, in[0].dtype()), {batch * rpn_post_nms_top_n, x.extent(2)});
    };
    return {flat(concatenate({image, slice_axis(best, 2, 0, 4)}, 2)), flat(column(best, 4))};
  }

 private:
  const char* name_;
};

const Register<Proposal> proposals{"_contrib_Proposal", "_contrib_MultiProposal"};

}  // namespace
}  // namespace moxie
