// The operators that suppress and match boxes.
#include "ops/detection/boxes.h"
#include "ops/detection/selection.h"

namespace moxie {
namespace {

// `x` with one axis in place of all but its last two.
Value as_batch(const Value& x) {
  require_rank(x.shape(), 2);
  return reshape(x, around_axis(x.shape(), x.rank() - 2));
}

struct BoxNms : Operation {
  double overlap_thresh = 0.5;
  double valid_thresh = 0;
  int topk = -1;
  int coord_start = 2;
  int score_index = 1;
  int id_index = -1;
  int background_id = -1;
  bool force_suppress = false;
  std::string in_format = "corner";
  std::string out_format = "corner";

  void declare(Declaration& op) override {
    op.name("_contrib_box_nms", {"_contrib_box_non_maximum_suppression"});
    op.doc(
        "Non-maximum suppression: sorts rows by falling score, and drops each whose box a "
        "better one that stays overlaps. Rows of -1 fill up the result. A row's gradient goes "
        "back unchanged to where the row came from.");
    op.input("data", "(..., boxes, numbers): each row holds a score, a box and anything else.");
    op.outputs({"output0", "output1"}, 1);
    op.attribute("overlap_thresh", overlap_thresh,
                 "A greater intersection over union than this suppresses.");
    op.attribute("valid_thresh", valid_thresh, "Only rows with a greater score take part.");
    op.attribute("topk", topk,
                 "How many of the best rows take part. Negative means all; with 0, the rows stay "
                 "as they are.");
    op.attribute("coord_start", coord_start, "The first of the box's four columns.").at_least(0);
    op.attribute("score_index", score_index, "The score's column.").at_least(0);
    op.attribute("id_index", id_index, "The class's column. Negative means that there is none.");
    op.attribute("background_id", background_id, "Rows of this class are dropped.");
    op.attribute("force_suppress", force_suppress, "Let boxes suppress those of other classes.");
    declare_box_format(op, "in_format", in_format, "the given boxes");
    declare_box_format(op, "out_format", out_format, "the resulting boxes");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1, 1); }

  void check_columns(int64_t width) const {
    const int64_t box_end = int64_t{coord_start} + 4;
    MOXIE_REQUIRE(box_end <= width && score_index < width && id_index < width,
                  "expected rows long enough for coord_start={}, score_index={} and id_index={}, "
                  "found rows of {}",
                  coord_start, score_index, id_index, width);
    const auto is_in_box = [&](int index) { return index >= coord_start && index < box_end; };
    MOXIE_REQUIRE(!is_in_box(score_index) && !is_in_box(id_index) && id_index != score_index,
                  "expected different columns for the box, the score and the class, found "
                  "coord_start={}, score_index={} and id_index={}",
                  coord_start, score_index, id_index);
  }

  // The positions of the rows that stay, best first.
  Value survivors(const Value& rows) const {
    const int64_t count = topk < 0 ? rows.extent(1) : std::min<int64_t>(topk, rows.extent(1));
    const Value score = column(rows, score_index);
    const Value id = id_index < 0 ? Value() : column(rows, id_index);
    const Value rank = fuse_one([&] {
      const Value is_good = greater(score, valid_thresh);
      return select(id ? is_good * not_equal(id, background_id) : is_good, score, -HUGE_VAL);
    });
    const Value order = sorting_indices(rank, 1, Order::kDescending, count);
    Value boxes = gather(slice_axis(rows, 2, coord_start, 4), order, 1);
    if (in_format == "center") boxes = join_columns(corners_of(box_columns(boxes)));
    prim::Suppress rule;
    rule.threshold = overlap_thresh;
    const Value kept = suppress(rule, boxes, greater(gather(rank, order, 1), -HUGE_VAL),
                                id && !force_suppress ? gather(id, order, 1) : Value());
    return flagged_first(kept, order, count);
  }

  Value in_output_format(const Value& rows) const {
    if (in_format == out_format) return rows;
    const Values given = box_columns(measured(rows), coord_start);
    const Value boxes = join_columns(in_format == "center" ? corners_of(given) : centers_of(given));
    const Value converted =
        concatenate({slice_axis(rows, 2, 0, coord_start), cast(boxes, rows.dtype()),
                     slice_axis(rows, 2, coord_start + 4, rows.extent(2) - coord_start - 4)},
                    2);
    const auto unchanged = [](const Backward& backward) { return Values{backward.gradient()}; };
    return with_gradient({{rows}, {converted}, unchanged})[0];
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const Value rows = as_batch(in[0]);
    check_columns(rows.extent(2));
    const Value positions =
        topk == 0 ? broadcast_to(row_positions(rows.extent(1)), column(rows, 0).shape())
                  : survivors(measured(rows));
    const auto filled_up = [&](const Value& part) {
      Shape shape = in[0].shape();
      shape.back() = part.extent(2);
      const Shape whole{rows.extent(0), rows.extent(1), part.extent(2)};
      return reshape(embed(part, {0, 0, 0}, {1, 1, 1}, whole, -1), shape);
    };
    return {filled_up(rows_at(in_output_format(rows), positions)),
            filled_up(cast(positions, rows.dtype()))};
  }
};

struct BipartiteMatching : Operation {
  bool is_ascend = false;
  double threshold = 0;
  int topk = -1;

  void declare(Declaration& op) override {
    op.name("_contrib_bipartite_matching");
    op.doc(
        "Pairs rows with columns greedily, the best score first. Gives each row's column and "
        "each column's row, or -1. There is no gradient.");
    op.input("data", "Scores, as (..., rows, columns).");
    op.outputs({"output0", "output1"});
    op.attribute("is_ascend", is_ascend, "Smaller scores are the better ones.");
    op.attribute("threshold", threshold, "A pair needs a better score than this.").required();
    op.attribute("topk", topk, "If positive, the most pairs to make.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape& scores = shapes.input(0);
    if (!scores.has_rank()) return;
    require_rank(scores, 2);
    shapes.set_output(0, without_axes(scores, {-1}));
    shapes.set_output(1, without_axes(scores, {-2}));
  }

  Values compute(Inputs& in) const override {
    const Value scores = measured(as_batch(in[0]));
    prim::Match rule;
    rule.threshold = is_ascend ? -threshold : threshold;
    if (topk > 0) rule.limit = topk;
    const Matching pairs = match(rule, is_ascend ? -scores : scores);
    const auto result = [&](const Value& partners, int64_t other_axis) {
      return reshape(cast(partners, in[0].dtype()), without_axes(in[0].shape(), {other_axis}));
    };
    return {result(pairs.column_of_row, -1), result(pairs.row_of_column, -2)};
  }
};

const Register<BoxNms> box_nms;
const Register<BipartiteMatching> bipartite_matching;

}  // namespace
}  // namespace moxie
