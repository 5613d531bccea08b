// Convolutions whose taps move: the images are interpolated at every tap of every position, and the
// resulting matrix is multiplied by the weights.
#include "ops/nn/sliding.h"
#include "ops/primitives/linear.h"
#include "ops/spatial/feature_maps.h"

namespace moxie {
namespace {

struct DeformableConvolution : Sliding {
  explicit DeformableConvolution(bool has_mask) : has_mask_(has_mask) {}

  int num_filter = 0;
  int num_group = 1;
  int num_deformable_group = 1;
  int64_t workspace = 1024;
  bool no_bias = false;
  int im2col_step = 64;
  std::string layout = "None";

  void declare(Declaration& op) override {
    op.name(has_mask_ ? "_contrib_ModulatedDeformableConvolution"
                      : "_contrib_DeformableConvolution");
    op.doc(has_mask_ ? "A convolution in which each tap moves, and is scaled, at each position."
                     : "A convolution in which each tap moves at each position.");
    op.input("data", "Images: (batch, channels, height, width).");
    op.input("offset",
             "How many pixels each tap moves in y and x: (batch, num_deformable_group * taps * 2, "
             "output height, output width).");
    if (has_mask_) op.input("mask", "A factor for each tap, with half the channels of 'offset'.");
    op.input("weight", "The filters: (num_filter, channels / num_group, kernel...).",
             InputRole::kWeight);
    op.input("bias", "One number for each filter.", InputRole::kWeight);
    declare_window(op);
    op.attribute("num_filter", num_filter, "The number of output channels.").required().at_least(1);
    op.attribute("num_group", num_group, "The number of separate groups of channels.").at_least(1);
    op.attribute("num_deformable_group", num_deformable_group,
                 "The number of groups of channels that have their own offsets.")
        .at_least(1);
    op.attribute("workspace", workspace, "Has no effect.").at_least(0);
    op.attribute("no_bias", no_bias, "Leave out the bias.");
    if (has_mask_) op.attribute("im2col_step", im2col_step, "Has no effect.").at_least(0);
    op.attribute("layout", layout, "The axes of the data, which can only be NCHW.")
        .choices({"None", "NCW", "NCHW", "NCDHW"});
  }

  void configure(Signature& signature) override {
    if (no_bias) signature.drop_input("bias");
    require_height_and_width("kernel", kernel);
    Sliding::configure(signature);
    MOXIE_REQUIRE(layout == "None" || layout == "NCHW",
                  "attribute 'layout': expected NCHW, found {}", layout);
    MOXIE_REQUIRE(num_filter % num_group == 0,
                  "expected num_filter to be a multiple of num_group {}, found {}", num_group,
                  num_filter);
  }

  size_t weight_input() const { return has_mask_ ? 3 : 2; }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(4));
    const Shape data = shapes.input(0);
    const bool has_channels = data[1] != kUnknownExtent;
    MOXIE_REQUIRE(
        !has_channels || (data[1] % num_group == 0 && data[1] % num_deformable_group == 0),
        "expected the channels to be a multiple of num_group {} and of "
        "num_deformable_group {}, found {}",
        num_group, num_deformable_group, data[1]);
    shapes.set_input(
        weight_input(),
        {num_filter, has_channels ? data[1] / num_group : kUnknownExtent, kernel[0], kernel[1]});
    if (!no_bias) shapes.set_input(weight_input() + 1, {num_filter});
    const auto positions = [&](int axis) {
      const int64_t extent = data[axis + 2];
      return extent == kUnknownExtent ? extent : window_positions(window, axis, extent);
    };
    shapes.set_output(0, {data[0], num_filter, positions(0), positions(1)});
    Shape moves = shapes.output();
    moves[1] = checked_multiply(kernel.product(), num_deformable_group);
    if (has_mask_) shapes.set_input(2, moves);
    moves[1] = checked_multiply(moves[1], 2);
    shapes.set_input(1, moves);
    shapes.set_output(0, forget_extent(shapes.input(1), 1));
    shapes.set_input(0, {shapes.output()[0], data[1], data[2], data[3]});
  }

  // Offsets or a mask as (batch, output height, output width, kernel..., deformable groups).
  Value by_tap(const Value& x) const {
    const Shape split{x.extent(0), num_deformable_group, kernel[0],
                      kernel[1],   x.extent(2),          x.extent(3)};
    return transpose(reshape(widened(x), split), {0, 4, 5, 2, 3, 1});
  }

  Value coordinate(const Value& offsets, int axis) const {
    const Value moves = by_tap(slice_axis(offsets, 1, axis, offsets.extent(1) / 2, 2));
    const auto steps = [&](int along, int64_t step) {
      return counting(moves.extent(along), along, 6, moves.dtype()) * static_cast<double>(step);
    };
    return moves + (steps(1 + axis, window.stride[axis]) + steps(3 + axis, window.dilation[axis]) -
                    static_cast<double>(window.pad[axis]));
  }

  Values compute(Inputs& in) const override {
    const Value& data = in[0];
    const int64_t batch = data.extent(0);
    const Value image = reshape(iota(batch * num_deformable_group, DType::kInt64),
                                {batch, 1, 1, 1, 1, num_deformable_group});
    Value taps = interpolate(as_images(data, num_deformable_group), image,
                             {coordinate(in[1], 0), coordinate(in[1], 1)},
                             has_mask_ ? Border::kZeros : Border::kRepeatBehind);
    if (has_mask_) {
      Shape shape = taps.shape();
      shape.back() = 1;
      taps = taps * reshape(by_tap(in[2]), shape);
    }

    const Dims positions = taps.shape().slice(0, 3);
    const int64_t channels = data.extent(1) / num_group;
    const int64_t filters = num_filter / num_group;
    const int64_t depth = kernel.product() * channels;
    taps = reshape(taps, {positions.product(), kernel.product(), num_group, channels});
    const Value weights = move_axis(widened(in[weight_input()]), 1, 3);
    const Value products =
        matmul(reshape(move_axis(taps, 2, 0), {num_group, positions.product(), depth}),
               swap_axes(reshape(weights, {num_group, filters, depth}), 1, 2));
    Value y = reshape(swap_axes(products, 0, 1), {batch, positions[1], positions[2], num_filter});
    if (!no_bias) y = y + widened(in.back());
    return {cast(move_axis(y, 3, 1), data.dtype())};
  }

 private:
  bool has_mask_;
};

const Register<DeformableConvolution> deformable_convolution{DeformableConvolution(false),
                                                             DeformableConvolution(true)};

}  // namespace
}  // namespace moxie
