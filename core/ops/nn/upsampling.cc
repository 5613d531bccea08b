#include "ops/nn/window.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// Repeats each pixel so that the images get the given height and width.
Value repeat_pixels(const Value& images, int64_t height, int64_t width) {
  const Shape& shape = images.shape();
  require_rank(shape, 4, 4);
  const int64_t scale = height / std::max<int64_t>(shape[2], 1);
  MOXIE_REQUIRE(shape[2] * scale == height && checked_multiply(shape[3], scale) == width,
                "expected images that one whole factor enlarges to {} x {}, found shape {}", height,
                width, shape);
  const Value pixels = reshape(images, {shape[0], shape[1], shape[2], 1, shape[3], 1});
  return reshape(broadcast_to(pixels, {shape[0], shape[1], shape[2], scale, shape[3], scale}),
                 {shape[0], shape[1], height, width});
}

struct UpSampling : Operation {
  int scale = 0;
  int num_filter = 0;
  std::string sample_type;
  std::string multi_input_mode = "concat";
  int num_args = 0;
  int64_t workspace = 512;

  void declare(Declaration& op) override {
    op.name("UpSampling");
    op.doc("Enlarges images by a whole factor.");
    op.variadic_input("data",
                      "For nearest, batches (N, C, H, W) that all get the size of the first one's "
                      "result. For bilinear, one batch and the weights.");
    op.attribute("scale", scale, "The factor.").required().range(1, kMaxWindowEntry / 2.0);
    op.attribute("num_filter", num_filter, "Has no effect: each channel has a filter.").at_least(0);
    op.attribute("sample_type", sample_type,
                 "Repeat pixels, or apply a transposed convolution that starts out as bilinear.")
        .required()
        .choices({"nearest", "bilinear"});
    op.attribute("multi_input_mode", multi_input_mode, "How several batches are combined.")
        .choices({"concat", "sum"});
    op.attribute("num_args", num_args, "The number of inputs.").required();
    op.attribute("workspace", workspace, "Has no effect.").at_least(0);
  }

  bool is_bilinear() const { return sample_type == "bilinear"; }
  int64_t kernel() const { return 2 * scale - scale % 2; }

  void configure(Signature& signature) override {
    if (!is_bilinear()) return;
    signature.inputs = {{"data"}, {"weight", InputRole::kWeight, R"(["bilinear", {}])"}};
  }

  Shape enlarged(Shape shape) const {
    for (const int axis : {2, 3}) {
      if (shape[axis] != kUnknownExtent) shape[axis] = checked_multiply(shape[axis], scale);
    }
    return shape;
  }

  static int64_t total_channels(const ShapeFacts& shapes) {
    int64_t total = 0;
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      const Shape& images = shapes.input(i);
      if (images.rank() != 4 || images[1] == kUnknownExtent) return kUnknownExtent;
      total = checked_add(total, images[1]);
    }
    return total;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank()) return;
    require_rank(shapes.input(0), 4, 4);
    Shape output = enlarged(shapes.input(0));
    if (is_bilinear()) {
      shapes.set_input(1, {output[1], 1, kernel(), kernel()});
    } else if (multi_input_mode == "concat") {
      output[1] = total_channels(shapes);
    }
    shapes.set_output(0, output);
  }

  Values compute(Inputs& in) const override {
    const Shape shape = enlarged(in[0].shape());
    if (is_bilinear()) {
      if (shape.contains(0)) return {full({shape, in[0].dtype()}, 0)};
      const Window window =
          make_window({kernel(), kernel()}, {scale, scale}, {}, {scale / 2, scale / 2});
      return {convolve_transposed(in[0], in[1], window, shape[1], shape)};
    }
    Values parts;
    for (const Value& images : in) parts.push_back(repeat_pixels(images, shape[2], shape[3]));
    if (multi_input_mode == "concat") return {concatenate(parts, 1)};
    Value total = parts[0];
    for (size_t i = 1; i < parts.size(); ++i) {
      MOXIE_REQUIRE(parts[i].shape() == shape,
                    "expected equal batches and channels to sum, found shapes {} and {}",
                    in[0].shape(), in[i].shape());
      total = total + parts[i];
    }
    return {total};
  }
};

const Register<UpSampling> upsampling;

}  // namespace
}  // namespace moxie
