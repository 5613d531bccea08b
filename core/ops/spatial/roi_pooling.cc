// Pooling regions of interest to a fixed size.
#include <numbers>

#include "ops/spatial/roi.h"

namespace moxie {
namespace {

struct RoiPooling : RoiOperation {
  void declare(Declaration& op) override {
    op.name("ROIPooling", {"_npx_roi_pooling"});
    op.doc("Takes the maximum in each bin of regions, which are rounded to whole pixels.");
    declare_inputs(op);
    op.outputs({"output", "maxidx"}, 1);
    declare_bins(op);
    declare_scale(op);
  }

  Values compute(Inputs& in) const override {
    const Regions regions(in[1]);
    const auto edges = [&](int axis) {
      const Value first = round(regions.column(2 - axis) * spatial_scale);
      const Value last = round(regions.column(4 - axis) * spatial_scale);
      const Value bin = maximum(last - first + 1, 1) / bin_count(axis);
      const Value index = bin_index(axis, regions.dtype());
      return std::pair{first + floor(index * bin), first + ceil((index + 1) * bin)};
    };
    const auto [top, bottom] = edges(0);
    const auto [left, right] = edges(1);
    const auto [value, pixel] =
        box_maximum(as_images(in[0]), regions.image(in[0]), {top, left}, {bottom, right});
    return {as_output(value, in[0]), as_output(pixel, in[0])};
  }
};

struct Aligning : RoiOperation {
  int samples = -1;

  void declare_samples(Declaration& op, const char* name) const {
    op.attribute(name, samples,
                 "The number of points along each side of a bin. If it is not positive, there is "
                 "about one for each pixel.")
        .range(INT32_MIN, kMaxSamplesPerSide);
  }

  // Evenly spread points along one axis of each bin.
  struct Points {
    Value first;  // from the start of the region
    Value count;
    Value step;
  };

  Points points(int axis, const Value& length) const {
    const Value bin = length / bin_count(axis);
    const Value count = samples > 0 ? full({{}, bin.dtype()}, samples) : ceil(bin);
    const Value step = bin / count;
    return {bin_index(axis, bin.dtype()) * bin + step / 2, count, step};
  }
};

struct RoiAlign : Aligning {
  bool position_sensitive = false;
  bool aligned = false;

  void declare(Declaration& op) override {
    op.name("_contrib_ROIAlign");
    op.doc("Averages interpolated points in each bin of regions.");
    declare_inputs(op);
    declare_bins(op);
    declare_scale(op);
    declare_samples(op, "sample_ratio");
    op.attribute("position_sensitive", position_sensitive,
                 "For each channel of the output, the data have one for each bin.");
    op.attribute("aligned", aligned,
                 "Whole coordinates are the edges of pixels, and not their centres. A region may "
                 "then be smaller than a pixel.");
  }

  int64_t parts() const { return position_sensitive ? bins.product() : 1; }

  int64_t output_channels(int64_t channels) const override {
    if (channels == kUnknownExtent) return channels;
    MOXIE_REQUIRE(channels % parts() == 0,
                  "expected the channels to be a multiple of the {} bins, found {}", parts(),
                  channels);
    return channels / parts();
  }

  Values compute(Inputs& in) const override {
    const Regions regions(in[1]);
    const auto along = [&](int axis) {
      const Value start = regions.column(2 - axis) * spatial_scale;
      const Value length = regions.column(4 - axis) * spatial_scale - start;
      Points result = points(axis, aligned ? length : maximum(length, 1));
      result.first = (aligned ? start - 0.5 : start) + result.first;
      return result;
    };
    const Points y = along(0);
    const Points x = along(1);
    const Value image =
        position_sensitive
            ? regions.image(in[0], parts(), reshape(iota(parts(), DType::kInt64), bins))
            : regions.image(in[0]);
    return {as_output(interpolate(as_images(in[0], 1, parts()), image, {y.first, x.first},
                                  upright(y.count, x.count, y.step, x.step), Border::kRepeatOne),
                      in[0])};
  }
};

struct RotatedRoiAlign : Aligning {
  void declare(Declaration& op) override {
    op.name("_contrib_RROIAlign");
    op.doc("Averages interpolated points in each bin of rotated regions.");
    declare_inputs(op,
                   "A row for each region: the index of its image, the x and y of its centre, its "
                   "width and height, and its anticlockwise angle in degrees.");
    declare_bins(op);
    declare_scale(op);
    declare_samples(op, "sampling_ratio");
  }

  int64_t columns() const override { return 6; }

  Values compute(Inputs& in) const override {
    const Regions regions(in[1]);
    const Value height = maximum(regions.column(4) * spatial_scale, 1);
    const Value width = maximum(regions.column(3) * spatial_scale, 1);
    const Points y = points(0, height);
    const Points x = points(1, width);
    const Value angle = regions.column(5) * (std::numbers::pi / 180);
    const Value cosine = cos(angle);
    const Value sine = sin(angle);
    const auto rotated = [&](const Term& down, const Term& across) {
      return Point{down * cosine - across * sine, across * cosine + down * sine};
    };
    const Point from_centre = rotated(y.first - height / 2, x.first - width / 2);
    const Point first{regions.column(2) * spatial_scale + from_centre.y,
                      regions.column(1) * spatial_scale + from_centre.x};
    const Lattice lattice{y.count, x.count, rotated(y.step, 0.0), rotated(0.0, x.step)};
    return {as_output(
        interpolate(as_images(in[0]), regions.image(in[0]), first, lattice, Border::kRepeatOne),
        in[0])};
  }
};

const Register<RoiPooling> roi_pooling;
const Register<RoiAlign> roi_align;
const Register<RotatedRoiAlign> rotated_roi_align;

}  // namespace
}  // namespace moxie
