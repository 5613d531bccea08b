// The anchors, training targets and detections of single-shot detectors (SSD).
#include "ops/detection/boxes.h"
#include "ops/detection/selection.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"

namespace moxie {
namespace {

void require_count(std::string_view attribute, const std::vector<double>& numbers, size_t count) {
  MOXIE_REQUIRE(numbers.size() == count, "attribute '{}': expected {} numbers, found {}", attribute,
                count, numbers.size());
}

struct MultiBoxPrior : Operation {
  std::vector<double> sizes{1};
  std::vector<double> ratios{1};
  bool clips = false;
  std::vector<double> steps{-1, -1};
  std::vector<double> offsets{0.5, 0.5};

  void declare(Declaration& op) override {
    op.name("_contrib_MultiBoxPrior", {"_npx_multibox_prior"});
    op.doc(
        "The corners of anchors around each pixel, as (1, anchors, 4), in shares of the image's "
        "sides. A pixel has every size with the first ratio, and then the first size with every "
        "other ratio.");
    op.input("data", "A feature map (batch, channels, height, width). Only its shape matters.");
    op.attribute("sizes", sizes, "The sides of square anchors, as shares of the image's height.");
    op.attribute("ratios", ratios, "Widths over heights.").at_least(0);
    op.attribute("clip", clips, "Keep the corners between 0 and 1.");
    op.attribute("steps", steps,
                 "The distance between pixels, down and across. Unless both are positive, the "
                 "pixels cover the image evenly.");
    op.attribute("offsets", offsets, "Where in its pixel an anchor's center is, down and across.")
        .range(0, 1);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(!sizes.empty() && !ratios.empty(),
                  "expected at least one size and one ratio, found {} and {}", sizes.size(),
                  ratios.size());
    require_count("steps", steps, 2);
    require_count("offsets", offsets, 2);
    MOXIE_REQUIRE(steps[0] * steps[1] >= 0,
                  "attribute 'steps': expected both or neither to be negative, found {} and {}",
                  steps[0], steps[1]);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape& map = shapes.input(0);
    if (!map.has_rank()) return;
    require_rank(map, 4);
    const int64_t each = std::ssize(sizes) + std::ssize(ratios) - 1;
    shapes.set_output(0, {1, times(times(map[2], map[3]), each), 4});
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    require_rank(in[0].shape(), 4);
    const DType dtype = compute_type(in[0].dtype());
    const auto pixels = [&](int axis) { return static_cast<double>(in[0].extent(2 + axis)); };
    const auto centers = [&](int axis) {
      const double step = steps[0] > 0 && steps[1] > 0 ? steps[axis] : 1 / pixels(axis);
      return along_axis((iota(in[0].extent(2 + axis), dtype) + offsets[axis]) * step, axis, 4);
    };
    std::vector<double> widths;
    std::vector<double> heights;
    const auto add = [&](double size, double ratio) {
      widths.push_back(size * std::sqrt(ratio) * pixels(0) / pixels(1));
      heights.push_back(size / std::sqrt(ratio));
    };
    for (const double size : sizes) add(size, ratios[0]);
    for (const double ratio : std::span(ratios).subspan(1)) add(sizes[0], ratio);

    Value anchors =
        join_columns(corners_of({centers(1), centers(0), along_axis(constants(widths, dtype), 2, 4),
                                 along_axis(constants(heights, dtype), 2, 4)}));
    if (clips) anchors = clip(anchors, 0, 1);
    return {reshape(cast(anchors, in[0].dtype()), {1, anchors.shape().count() / 4, 4})};
  }
};

// What the two operators that encode and decode offsets share.
struct WithVariances : Operation {
  std::vector<double> variances{0.1, 0.1, 0.2, 0.2};

  void declare_variances(Declaration& op) const {
    op.attribute("variances", variances, "The units of the offsets of x, y, width and height.");
  }

  void configure(Signature& /*signature*/) override { require_count("variances", variances, 4); }
};

struct MultiBoxTarget : WithVariances {
  // Less than this is no reason for an object to claim an anchor.
  static constexpr double kLeastOverlap = 1e-6;

  double overlap_threshold = 0.5;
  double ignore_label = -1;
  double negative_mining_ratio = -1;
  double negative_mining_thresh = 0.5;
  int minimum_negative_samples = 0;

  void declare(Declaration& op) override {
    op.name("_contrib_MultiBoxTarget", {"_npx_multibox_target"});
    op.doc(
        "Assigns objects to anchors. Gives the offsets to learn and their mask, both (batch, 4 "
        "* anchors), and the classes (batch, anchors), where 0 is the background and an "
        "object's is its label plus 1. Each object first claims its best free anchor. An image "
        "without objects is ignored. There is no gradient.");
    op.input("anchor", "Corners, as (1, anchors, 4).");
    op.input("label", "(batch, objects, 5 or more): a class and corners. Class -1 ends the list.");
    op.input("cls_pred", "Scores before softmax, as (batch, classes, anchors).");
    op.outputs({"loc_target", "loc_mask", "cls_target"});
    op.attribute("overlap_threshold", overlap_threshold,
                 "If positive, other anchors get the object that they overlap most, where the "
                 "intersection over union is above this.");
    op.attribute("ignore_label", ignore_label, "The class of anchors that are not to be learned.");
    op.attribute("negative_mining_ratio", negative_mining_ratio,
                 "If positive, only this many anchors for each that has an object become "
                 "background: those that are predicted worst.");
    op.attribute("negative_mining_thresh", negative_mining_thresh,
                 "Mining takes only anchors that overlap every object by less than this.");
    op.attribute("minimum_negative_samples", minimum_negative_samples,
                 "The fewest anchors that mining asks for.");
    declare_variances(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, {1, kAny, 4});
    shapes.set_input(1, Shape::of_rank(3));
    shapes.set_input(2, {shapes.input(1)[0], kAny, shapes.input(0)[1]});
    const int64_t batch = shapes.input(2)[0];
    const int64_t count = shapes.input(2)[2];
    for (const size_t output : {0, 1}) shapes.set_output(output, {batch, times(count, 4)});
    shapes.set_output(2, {batch, count});
  }

  // Ones for the anchors that are to learn the background, unless they have an object.
  Value mine_negatives(const Value& predictions, const Value& is_positive,
                       const Value& best_overlap) const {
    const Value is_free = (1 - is_positive) * less(best_overlap, negative_mining_thresh);
    const Value confidence = swap_axes(slice_axis(softmax(predictions, 1), 1, 0, 1), 1, 2);
    const Value order =
        sorting_indices(select(is_free, confidence, HUGE_VAL), 1, Order::kAscending);
    const Value wanted =
        maximum(trunc(sum(is_positive, {1}) * negative_mining_ratio), minimum_negative_samples);
    const Value is_wanted = less(row_positions(order.extent(1), wanted.dtype()), wanted);
    return is_free * scatter_assign(background(is_free.type()), order, is_wanted, 1);
  }

  Values compute(Inputs& in) const override {
    const Value anchors = measured(in[0]);
    const Value labels = measured(in[1]);
    MOXIE_REQUIRE(labels.extent(1) > 0 && labels.extent(2) >= 5,
                  "expected labels with one or more rows of at least 5 numbers, found shape {}",
                  labels.shape());
    MOXIE_REQUIRE(in[2].extent(1) > 0, "expected predictions of some class, found shape {}",
                  in[2].shape());
    const int64_t batch = labels.extent(0);
    const int64_t count = anchors.extent(1);

    // As (batch, objects, anchors), which makes the long axis the inner one.
    const Value is_object = equal(cumulative_sum(equal(column(labels, 0), -1), 1), 0);
    Corners across;
    for (const Value& edge : box_columns(anchors)) across.push_back(swap_axes(edge, 1, 2));
    const Value overlaps = select(is_object, overlap(across, box_columns(labels, 1)), -1);

    prim::Match rule;
    rule.threshold = kLeastOverlap;
    const Value claimant =
        reshape(cast(match(rule, swap_axes(overlaps, 1, 2)).column_of_row, labels.dtype()),
                {batch, count, 1});
    const Value is_claimed = greater_equal(claimant, 0);
    const Best best = best_of(overlaps);
    const Value is_positive = overlap_threshold > 0
                                  ? maximum(is_claimed, greater(best.score, overlap_threshold))
                                  : is_claimed;
    Value is_negative = slice_axis(is_object, 1, 0, 1);
    if (negative_mining_ratio > 0) {
      is_negative = is_negative * mine_negatives(measured(in[2]), is_positive, best.score);
    }

    const Value objects =
        gather(slice_axis(labels, 2, 0, 5), select(is_claimed, claimant, best.position), 1);
    const Value offsets = offsets_from(box_columns(anchors), box_columns(objects, 1)) /
                          constants(variances, labels.dtype());
    const auto flat = [&](const Value& x, int64_t each) {
      return reshape(cast(broadcast_to(x, {batch, count, each}), in[0].dtype()),
                     {batch, count * each});
    };
    return {
        flat(select(is_positive, offsets, 0), 4), flat(is_positive, 4),
        flat(select(is_positive, column(objects, 0) + 1, select(is_negative, 0, ignore_label)), 1)};
  }
};

struct MultiBoxDetection : WithVariances {
  bool clips = true;
  double threshold = 0.01;
  int background_id = 0;
  double nms_threshold = 0.5;
  bool force_suppress = false;
  int nms_topk = -1;

  void declare(Declaration& op) override {
    op.name("_contrib_MultiBoxDetection", {"_npx_multibox_detection"});
    op.doc(
        "Turns predictions into rows of class, score and corners, as (batch, anchors, 6), the "
        "best first. Classes are counted without the background. A row whose class is -1 is no "
        "detection. There is no gradient.");
    op.input("cls_prob", "Probabilities, as (batch, classes, anchors).");
    op.input("loc_pred", "Offsets from the anchors, as (batch, 4 * anchors).");
    op.input("anchor", "Corners, as (1, anchors, 4).");
    op.attribute("clip", clips, "Keep the corners between 0 and 1.");
    op.attribute("threshold", threshold, "The least score of a detection.");
    op.attribute("background_id", background_id, "The background's class, or -1 if there is none.")
        .at_least(-1);
    op.attribute("nms_threshold", nms_threshold,
                 "An intersection over union of this or more suppresses. Unless it is above 0 and "
                 "at most 1, nothing is suppressed or sorted.");
    op.attribute("force_suppress", force_suppress, "Let boxes suppress those of other classes.");
    declare_variances(op);
    op.attribute("nms_topk", nms_topk, "If positive, how many of the best rows can stay.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(3));
    const int64_t count = shapes.input(0)[2];
    shapes.set_input(1, {shapes.input(0)[0], times(count, 4)});
    shapes.set_input(2, {1, count, 4});
    shapes.set_output(0, {shapes.input(1)[0], shapes.input(2)[1], 6});
  }

  // A row for each anchor. Its score is -1 if it has no class but the background.
  Value decode(const Value& probabilities, const Value& offsets, const Value& anchors) const {
    const Value classes = row_positions(probabilities.extent(1), probabilities.dtype());
    const Best best = best_of(fuse_one([&] {
      return select(not_equal(classes, background_id) * greater(probabilities, -1), probabilities,
                    -1);
    }));
    const Value id =
        background_id < 0 ? best.position : best.position - greater(best.position, background_id);
    const Shape each{probabilities.extent(0), probabilities.extent(2), 4};
    Corners boxes = apply_offsets(centers_of(box_columns(anchors)),
                                  box_columns(reshape(offsets, each)), variances);
    if (clips) {
      for (Value& edge : boxes) edge = fuse_one([&] { return clip(edge, 0, 1); });
    }
    return join_columns({id, best.score, boxes[0], boxes[1], boxes[2], boxes[3]});
  }

  // The best `count` detections, in order, with class -1 for the suppressed.
  Value best_rows(const Value& rows, const Value& is_found, int64_t count) const {
    const Value order =
        sorting_indices(select(is_found, column(rows, 1), -HUGE_VAL), 1, Order::kDescending, count);
    const Value exists = gather(is_found, order, 1);
    const Value best = select(exists, gather(rows, order, 1), -1);
    prim::Suppress rule;
    rule.threshold = nms_threshold;
    rule.at_threshold = true;
    const Value kept = suppress(rule, slice_axis(best, 2, 2, 4), exists,
                                force_suppress ? Value() : column(best, 0));
    return concatenate(
        {select(cast(kept, rows.dtype()), column(best, 0), -1), slice_axis(best, 2, 1, 5)}, 2);
  }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(std::max(background_id, 0) < in[0].extent(1),
                  "expected more than {} classes, found probabilities of shape {}",
                  std::max(background_id, 0), in[0].shape());
    const int64_t count = in[0].extent(2);
    const Value rows = decode(measured(in[0]), measured(in[1]), measured(in[2]));
    const Value score = column(rows, 1);
    const Value is_found =
        fuse_one([&] { return greater(score, -1) * (1 - less(score, threshold)); });
    const auto unsorted = [&] {
      return flagged_first(cast(is_found, DType::kInt64), row_positions(count), count);
    };
    const DType dtype = in[0].dtype();
    if (!(nms_threshold > 0 && nms_threshold <= 1)) return {cast(rows_at(rows, unsorted()), dtype)};
    if (nms_topk <= 0 || nms_topk >= count) return {cast(best_rows(rows, is_found, count), dtype)};

    // After the best, MXNet leaves what was there before sorting, without a class.
    const Value rest =
        rows_at(slice_axis(rows, 2, 1, 5), slice_axis(unsorted(), 1, nms_topk, count - nms_topk));
    const Value without_class =
        embed(rest, {0, 0, 1}, {1, 1, 1}, {rest.extent(0), rest.extent(1), 6}, -1);
    return {cast(concatenate({best_rows(rows, is_found, nms_topk), without_class}, 1), dtype)};
  }
};

const Register<MultiBoxPrior> multibox_prior;
const Register<MultiBoxTarget> multibox_target;
const Register<MultiBoxDetection> multibox_detection;

}  // namespace
}  // namespace moxie
