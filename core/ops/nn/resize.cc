// Resizing a batch of feature maps.
#include "ops/primitives/resize.h"

#include "ops/tensor/common.h"

namespace moxie {
namespace {

constexpr int kMaxSide = 1 << 24;

struct Resizing : Operation {
  // The new extent of axis 2 or 3, if it is known. All inputs are of rank 4.
  virtual int64_t resized(int axis, const std::vector<Shape>& inputs) const = 0;
  virtual Interpolation interpolation(int64_t new_extent) const = 0;

  void infer_shapes(ShapeFacts& shapes) const override {
    std::vector<Shape> inputs;
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      shapes.set_input(i, Shape::of_rank(4));
      inputs.push_back(shapes.input(i));
    }
    shapes.set_output(0, {inputs[0][0], inputs[0][1], resized(2, inputs), resized(3, inputs)});
    shapes.set_input(0, forget_extent(forget_extent(shapes.output(), 2), 3));
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    std::vector<Shape> inputs;
    for (const Value& input : in) inputs.push_back(input.shape());
    const Dims size{resized(2, inputs), resized(3, inputs)};
    return {resize(in[0], size, interpolation(size[0]), interpolation(size[1]))};
  }
};

struct AdaptiveAvgPooling : Resizing {
  Dims output_size;

  void declare(Declaration& op) override {
    op.name("_contrib_AdaptiveAvgPooling2D");
    op.doc("Averages over windows that are chosen to give an output of a certain size.");
    op.input("data", "Images: (batch, channels, height, width).");
    op.attribute("output_size", output_size, "Height and width, or one for both; by default 1.")
        .range(1, kMaxSide);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(output_size.size() <= 2,
                  "attribute 'output_size': expected at most 2 entries, found {}", output_size);
    if (output_size.size() < 2) output_size = Dims::filled(2, output_size.product());
  }

  int64_t resized(int axis, const std::vector<Shape>& /*inputs*/) const override {
    return output_size[axis - 2];
  }

  Interpolation interpolation(int64_t /*new_extent*/) const override {
    return Interpolation::kMeanOfOverlapped;
  }
};

struct BilinearResize : Resizing {
  int height = 1;
  int width = 1;
  std::optional<double> scale_height;
  std::optional<double> scale_width;
  std::string mode = "size";
  bool align_corners = true;

  void declare(Declaration& op) override {
    op.name("_contrib_BilinearResize2D");
    op.doc("Resizes images by linear interpolation along both axes.");
    op.input("data", "Images: (batch, channels, height, width).");
    op.input("like", "In mode 'like', images of the wanted height and width.");
    op.attribute("height", height, "The new height, in mode 'size'.").range(1, kMaxSide);
    op.attribute("width", width, "The new width, in mode 'size'.").range(1, kMaxSide);
    op.attribute("scale_height", scale_height, "A factor for the height, in place of 'height'.")
        .range(0, kMaxSide);
    op.attribute("scale_width", scale_width, "A factor for the width, in place of 'width'.")
        .range(0, kMaxSide);
    op.attribute("mode", mode,
                 "size: as the attributes say. odd_scale: an odd extent n becomes (n - 1) * scale "
                 "+ 1. like: as the second input. The others: the nearest even or odd extent.")
        .choices({"size", "odd_scale", "like", "to_even_down", "to_even_up", "to_odd_down",
                  "to_odd_up"});
    op.attribute("align_corners", align_corners,
                 "Match the centres of the corner pixels, and not their outer edges.");
  }

  void configure(Signature& signature) override {
    if (mode != "like") signature.drop_input("like");
    MOXIE_REQUIRE(mode != "odd_scale" || (scale_height && scale_width),
                  "mode 'odd_scale' needs the attributes 'scale_height' and 'scale_width'");
  }

  // In single precision, as in MXNet, where 10 * 0.7 is 7.
  static int64_t scaled(int64_t extent, double scale) {
    const float product = static_cast<float>(extent) * static_cast<float>(scale);
    MOXIE_REQUIRE(product <= kMaxSide, "expected a new extent of at most {}, found {}", kMaxSide,
                  product);
    return static_cast<int64_t>(product);
  }

  int64_t from_extent(int64_t extent, double scale) const {
    const bool is_odd = extent % 2 == 1;
    if (mode == "odd_scale" && is_odd) return scaled(extent - 1, scale) + 1;
    if (!mode.starts_with("to_")) return scaled(extent, scale);
    if (is_odd == mode.starts_with("to_odd")) return extent;
    return checked_add(extent, mode.ends_with("up") ? 1 : -1);
  }

  int64_t resized(int axis, const std::vector<Shape>& inputs) const override {
    if (mode == "like") return inputs[1][axis];
    const std::optional<double>& scale = axis == 2 ? scale_height : scale_width;
    if (mode == "size" && !scale) return axis == 2 ? height : width;
    if (inputs[0][axis] == kUnknownExtent) return kUnknownExtent;
    const int64_t extent = from_extent(inputs[0][axis], scale.value_or(1));
    MOXIE_REQUIRE(extent > 0, "expected a positive new extent for axis {} of shape {}, found {}",
                  axis, inputs[0], extent);
    return extent;
  }

  // A single new pixel is the first old one, however corners are aligned.
  Interpolation interpolation(int64_t new_extent) const override {
    return align_corners || new_extent == 1 ? Interpolation::kLinearBetweenCorners
                                            : Interpolation::kLinear;
  }
};

const Register<AdaptiveAvgPooling> adaptive_avg_pooling;
const Register<BilinearResize> bilinear_resize;

}  // namespace
}  // namespace moxie
