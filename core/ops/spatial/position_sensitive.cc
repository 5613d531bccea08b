// The poolings of R-FCN, in which each part of a region reads channels of its own.
#include "ops/primitives/indexing.h"
#include "ops/spatial/roi.h"

namespace moxie {
namespace {

struct PositionSensitive : RoiOperation {
  int output_dim = 0;
  int pooled_size = 0;
  int group_size = 0;

  void declare_channels(Declaration& op) const {
    declare_scale(op);
    op.attribute("output_dim", output_dim,
                 "The output's channels. The data have group_size * group_size for each.")
        .required()
        .at_least(1);
  }

  void declare_side(Declaration& op) const {
    op.attribute("pooled_size", pooled_size, "The number of bins along each side.")
        .required()
        .range(1, kMaxMapSide);
  }

  void configure(Signature& /*signature*/) override {
    bins = {pooled_size, pooled_size};
    if (group_size == 0) group_size = pooled_size;
  }

  int64_t groups() const { return int64_t{group_size} * group_size; }

  int64_t output_channels(int64_t channels) const override {
    const int64_t expected = checked_multiply(output_dim, groups());
    MOXIE_REQUIRE(channels == kUnknownExtent || channels == expected,
                  "expected output_dim * group_size * group_size = {} channels, found {}", expected,
                  channels);
    return output_dim;
  }

  // Which of `count` equal parts of a side each bin starts in.
  Value part_of_bin(int axis, int count) const {
    return bin_index(axis, DType::kInt64) * count / pooled_size;
  }
  Value group_of_bin() const {
    return part_of_bin(0, group_size) * group_size + part_of_bin(1, group_size);
  }

  // Along one axis. A region includes its last pixel.
  std::pair<Value, Value> start_and_length(const Regions& regions, int axis) const {
    const Value start = round(regions.column(2 - axis)) * spatial_scale;
    const Value end = (round(regions.column(4 - axis)) + 1) * spatial_scale;
    return {start, maximum(end - start, 0.1)};
  }
};

struct PsRoiPooling : PositionSensitive {
  void declare(Declaration& op) override {
    op.name("_contrib_PSROIPooling");
    op.doc("Averages each bin of regions, in channels that depend on where in the region it is.");
    declare_inputs(op);
    declare_channels(op);
    declare_side(op);
    op.attribute("group_size", group_size,
                 "The parts of a side that have their own channels; by default, pooled_size.")
        .range(0, kMaxMapSide);
  }

  Values compute(Inputs& in) const override {
    const Regions regions(in[1]);
    const auto pixels = [&](int axis) {
      const auto [start, length] = start_and_length(regions, axis);
      const Value bin = length / pooled_size;
      const Value index = bin_index(axis, regions.dtype());
      const auto extent = static_cast<double>(in[0].extent(axis + 2));
      const Value first = clip(floor(index * bin + start), 0, extent);
      return std::pair{first, clip(ceil((index + 1) * bin + start), 0, extent) - first};
    };
    const auto [top, rows] = pixels(0);
    const auto [left, columns] = pixels(1);
    const Value one = full({{}, regions.dtype()}, 1);
    return {as_output(
        interpolate(as_images(in[0], 1, groups()), regions.image(in[0], groups(), group_of_bin()),
                    {top, left}, upright(rows, columns, one, one), Border::kZeros),
        in[0])};
  }
};

struct DeformablePsRoiPooling : PositionSensitive {
  int part_size = 0;
  int sample_per_part = 1;
  double trans_std = 0;
  bool no_trans = false;

  void declare(Declaration& op) override {
    op.name("_contrib_DeformablePSROIPooling");
    op.doc(
        "Moves each bin of regions, and averages its interpolated points that are within the "
        "image, in channels that depend on where in the region it is.");
    declare_inputs(op);
    op.input("trans",
             "How far each part moves in x and y, as a share of its region: (regions, 2 * classes, "
             "part_size, part_size). The output's channels are divided evenly among the classes.");
    op.outputs({"output", "top_count"}, 1);
    declare_channels(op);
    op.attribute("group_size", group_size, "The parts of a side that have their own channels.")
        .required()
        .range(0, kMaxMapSide);
    declare_side(op);
    op.attribute("part_size", part_size,
                 "The parts of a side that move separately; by default, pooled_size.")
        .range(0, kMaxMapSide);
    op.attribute("sample_per_part", sample_per_part, "The number of points along a side of a bin.")
        .range(1, kMaxSamplesPerSide);
    op.attribute("trans_std", trans_std, "A factor for 'trans'.").range(0, 1);
    op.attribute("no_trans", no_trans, "Leave out 'trans', and move nothing.");
  }

  void configure(Signature& signature) override {
    PositionSensitive::configure(signature);
    if (part_size == 0) part_size = pooled_size;
    if (no_trans) signature.drop_input("trans");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    PositionSensitive::infer_shapes(shapes);
    if (!no_trans) shapes.set_input(2, {shapes.input(1)[0], kUnknownExtent, part_size, part_size});
  }

  int64_t class_count(const Inputs& in) const {
    if (no_trans) return 1;
    const int64_t channels = in[2].extent(1);
    MOXIE_REQUIRE(channels > 0 && channels % 2 == 0 && output_dim % (channels / 2) == 0,
                  "expected 'trans' to have 2 channels for each class, and the classes to divide "
                  "output_dim {}, found shape {}",
                  output_dim, in[2].shape());
    return channels / 2;
  }

  // (classes, regions, bins down, bins across)
  Value shift(const Value& trans, int axis) const {
    const Value parts = slice_axis(widened(trans), 1, 1 - axis, trans.extent(1) / 2, 2);
    const auto chosen = [&](int side) {
      return reshape(part_of_bin(side, part_size), {pooled_size});
    };
    return swap_axes(take(take(parts, chosen(0), 2), chosen(1), 3), 0, 1) * trans_std;
  }

  Values compute(Inputs& in) const override {
    const Regions regions(in[1]);
    const DType wide = regions.dtype();
    const int64_t classes = class_count(in);
    const auto first_and_step = [&](int axis) {
      const auto [start, length] = start_and_length(regions, axis);
      const Value bin = length / pooled_size;
      const Value first = bin_index(axis, wide) * bin + (start - 0.5);
      return std::pair{no_trans ? first : first + shift(in[2], axis) * length,
                       bin / sample_per_part};
    };
    const auto [y, down] = first_and_step(0);
    const auto [x, across] = first_and_step(1);
    const Value count = full({{}, wide}, sample_per_part);
    const Lattice lattice = upright(count, count, down, across);
    const Value part =
        counting(classes, 0, 4, DType::kInt64) * static_cast<double>(groups()) + group_of_bin();
    const Value means = interpolate(as_images(in[0], classes, groups()),
                                    regions.image(in[0], classes * groups(), part), {y, x}, lattice,
                                    Border::kRepeatHalf);

    // An image of ones tells which share of the points is inside.
    const Value ones = full({{1, in[0].extent(2), in[0].extent(3), 1}, wide}, 1);
    const Value share =
        interpolate(ones, full({{}, DType::kInt64}, 0), {stop_gradient(y), stop_gradient(x)},
                    lattice, Border::kRepeatHalf);
    const double points = sample_per_part * sample_per_part;
    const Value inside = round(share * points);
    const auto join_classes = [&](const Value& pooled) {
      const Value parts = move_axis(broadcast_to(pooled, means.shape()), 0, 3);
      return as_output(reshape(parts, {in[1].extent(0), bins[0], bins[1], output_dim}), in[0]);
    };
    return {join_classes(means * (points / maximum(inside, 1))), join_classes(inside)};
  }
};

const Register<PsRoiPooling> ps_roi_pooling;
const Register<DeformablePsRoiPooling> deformable_ps_roi_pooling;

}  // namespace
}  // namespace moxie
