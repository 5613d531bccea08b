// What the poolings over regions of interest have in common. Each divides a region into bins, and
// describes them with Values that broadcast to (regions, bins down, bins across).
#pragma once

#include "ops/spatial/feature_maps.h"

namespace moxie {

// The most points along a side of a bin that an attribute may ask for.
inline constexpr int kMaxSamplesPerSide = 256;

// A table with a row for each region, which starts with the index of its image. No gradient passes.
class Regions {
 public:
  explicit Regions(const Value& rois) : table_(widened(stop_gradient(rois))) {}

  DType dtype() const { return table_.dtype(); }
  Value column(int index) const {
    return reshape(slice_axis(table_, 1, index, 1), {table_.extent(0), 1, 1});
  }
  // The index into as_images(data, ...), where each of data's images has `parts` of them.
  Value image(const Value& data, int64_t parts = 1, const Term& part = 0.0) const {
    const Value index = clip(column(0), -1, static_cast<double>(data.extent(0)));
    return cast(index, DType::kInt64) * static_cast<double>(parts) + part;
  }

 private:
  Value table_;
};

struct RoiOperation : Operation {
  Dims bins;
  double spatial_scale = 0;

  static void declare_inputs(Declaration& op,
                             const char* rois_doc =
                                 "A row for each region: the index of its image, and then left, "
                                 "top, right and bottom. If there is no such image, it gives 0.") {
    op.input("data", "Feature maps: (batch, channels, height, width).");
    op.input("rois", rois_doc);
  }

  void declare_bins(Declaration& op) const {
    op.attribute("pooled_size", bins, "The number of bins down and across.")
        .required()
        .range(1, kMaxMapSide);
  }

  void declare_scale(Declaration& op) const {
    op.attribute("spatial_scale", spatial_scale, "Turns the regions' coordinates into the data's.")
        .required()
        .range(0, 1);
  }

  void configure(Signature& /*signature*/) override {
    require_height_and_width("pooled_size", bins);
  }

  virtual int64_t columns() const { return 5; }
  // The data's channels may be unknown.
  virtual int64_t output_channels(int64_t channels) const { return channels; }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(4));
    shapes.set_input(1, {kUnknownExtent, columns()});
    const int64_t channels = output_channels(shapes.input(0)[1]);
    for (size_t i = 0; i < shapes.output_count(); ++i) {
      shapes.set_output(i, {shapes.input(1)[0], channels, bins[0], bins[1]});
    }
    shapes.set_input(1, {shapes.output()[0], columns()});
  }

  // Axis 0 is down, and axis 1 across.
  double bin_count(int axis) const { return static_cast<double>(bins[axis]); }
  Value bin_index(int axis, DType dtype) const { return counting(bins[axis], axis + 1, 3, dtype); }

  // From (regions, bins down, bins across, channels).
  static Value as_output(const Value& pooled, const Value& data) {
    return cast(move_axis(pooled, 3, 1), data.dtype());
  }
};

// A lattice whose rows and columns are those of the image.
inline Lattice upright(const Value& rows, const Value& columns, const Value& down,
                       const Value& across) {
  const Value zero = full({{}, down.dtype()}, 0);
  return {rows, columns, {down, zero}, {zero, across}};
}

}  // namespace moxie
