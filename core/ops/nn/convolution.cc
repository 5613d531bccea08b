// Convolution and its transpose, over one to three spatial axes.
#include "ops/nn/sliding.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/quantized/layers.h"
#include "ops/registry.h"

namespace moxie {
namespace {

// Subclasses see only shapes and values whose channels are on axis 1.
struct Filtering : Sliding {
  int num_filter = 0;
  int num_group = 1;
  int64_t workspace = 1024;
  bool no_bias = false;
  std::string cudnn_tune = "None";
  bool cudnn_off = false;
  std::string layout = "None";

  void declare_operands(Declaration& op, const char* weight_doc) const {
    op.input("data", "A batch with channels and one to three spatial axes.");
    op.input("weight", weight_doc, InputRole::kWeight);
    op.input("bias", "One number for each filter.", InputRole::kWeight);
    declare_window(op);
  }

  void declare_filters(Declaration& op) const {
    op.attribute("num_filter", num_filter, "The number of output channels.").required().at_least(1);
    op.attribute("num_group", num_group, "The number of separate groups of channels.").at_least(1);
    op.attribute("workspace", workspace, "Has no effect.").at_least(0);
    op.attribute("no_bias", no_bias, "Leave out the bias.");
    op.attribute("cudnn_tune", cudnn_tune, "Has no effect.")
        .choices({"None", "off", "limited_workspace", "fastest"});
    op.attribute("cudnn_off", cudnn_off, "Has no effect.");
    op.attribute("layout", layout, "The axes of data and weights; by default, channels come first.")
        .choices({"None", "NCW", "NCHW", "NCDHW", "NHWC", "NDHWC"});
  }

  void configure(Signature& signature) override {
    if (no_bias) signature.drop_input("bias");
    Sliding::configure(signature);
    channel_order();
    MOXIE_REQUIRE(num_filter % num_group == 0,
                  "expected num_filter to be a multiple of num_group {}, found {}", num_group,
                  num_filter);
  }

  ChannelOrder channel_order() const { return {layout, kernel.size() + 2}; }

  // The first two extents of the weights.
  virtual Shape weight_matrix(int64_t channels) const = 0;
  virtual int64_t output_extent(int axis, int64_t data_extent) const = 0;
  // Unknown unless the output determines it.
  virtual int64_t data_extent(int /*axis*/, int64_t /*output_extent*/) const {
    return kUnknownExtent;
  }
  virtual Value filter(const Value& data, const Value& weights) const = 0;

  Shape output_shape(const Shape& data) const {
    Shape output{data[0], num_filter};
    for (int axis = 0; axis < kernel.size(); ++axis) {
      const int64_t extent = data[axis + 2];
      output.push_back(extent == kUnknownExtent ? extent : output_extent(axis, extent));
    }
    return output;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank()) return;
    const ChannelOrder order = channel_order();
    Shape data = order.to_first(shapes.input(0));
    MOXIE_REQUIRE(data[1] == kUnknownExtent || data[1] % num_group == 0,
                  "expected the channels to be a multiple of num_group {}, found {}", num_group,
                  data[1]);
    Shape weights = weight_matrix(data[1]);
    weights.append(kernel);
    shapes.set_input(1, order.from_first(weights));
    if (!no_bias) shapes.set_input(2, {num_filter});
    shapes.set_output(0, order.from_first(output_shape(data)));

    const Shape output = order.to_first(shapes.output());
    data[0] = output[0];
    for (int axis = 2; axis < data.rank(); ++axis) {
      if (data[axis] != kUnknownExtent || output[axis] == kUnknownExtent) continue;
      data[axis] = data_extent(axis - 2, output[axis]);
    }
    shapes.set_input(0, order.from_first(data));
  }

  Values compute(Inputs& in) const override {
    const ChannelOrder order = channel_order();
    Value y = filter(order.to_first(in[0]), order.to_first(in[1]));
    if (!no_bias) y = y + along_axis(in[2], 1, y.rank());
    return {order.from_first(y)};
  }
};

struct Convolution : Filtering {
  void declare(Declaration& op) override {
    op.name("Convolution", {"_npx_convolution"});
    op.doc("Slides filters over the data, and adds a bias.");
    declare_operands(op, "The filters: (num_filter, channels / num_group, kernel...).");
    declare_filters(op);
  }

  Shape weight_matrix(int64_t channels) const override {
    return {num_filter, channels == kUnknownExtent ? channels : channels / num_group};
  }

  int64_t output_extent(int axis, int64_t extent) const override {
    return window_positions(window, axis, extent);
  }

  int64_t data_extent(int axis, int64_t positions) const override {
    const int64_t extent = checked_add(positions, window.span(axis) - 1 - 2 * window.pad[axis]);
    return window.stride[axis] == 1 && extent > 0 ? extent : kUnknownExtent;
  }

  Value filter(const Value& data, const Value& weights) const override {
    return convolve(data, weights, window, num_group);
  }

  QuantizableProduct quantizable_product() const override {
    return num_group == 1 ? QuantizableProduct::kConvolution : QuantizableProduct::kNone;
  }
};

struct ConvolutionV1 : Convolution {
  void declare(Declaration& op) override {
    Convolution::declare(op);
    op.name("Convolution_v1");
    op.doc("Convolution, as old models spell it.");
  }
};

struct Deconvolution : Filtering {
  Dims adj;
  Dims target_shape;

  Deconvolution() {
    workspace = 512;
    no_bias = true;
  }

  void declare(Declaration& op) override {
    op.name("Deconvolution", {"_npx_deconvolution"});
    op.doc("The transpose of a convolution, which spreads each element over a window.");
    declare_operands(op, "The filters: (channels, num_filter / num_group, kernel...).");
    op.attribute("adj", adj, "Elements added at the end of the output; fewer than the stride.")
        .range(0, kMaxWindowEntry);
    op.attribute("target_shape", target_shape,
                 "The output's spatial extents, from which pad and adj then follow.")
        .at_least(0);
    declare_filters(op);
  }

  void configure(Signature& signature) override {
    Filtering::configure(signature);
    adj = per_kernel_axis("adj", adj, kernel, 0);
    // Old models spell "no target" as (0, 0).
    target_shape = per_kernel_axis("target_shape", target_shape.contains(0) ? Dims() : target_shape,
                                   kernel, 0);
  }

  struct Margins {
    int64_t pad;
    int64_t adj;
  };

  // The extent of the output before its margins.
  int64_t covered(int axis, int64_t extent) const {
    return checked_add(checked_multiply(extent - 1, window.stride[axis]), window.span(axis));
  }

  Margins margins(int axis, int64_t extent) const {
    if (target_shape[axis] == 0) return {window.pad[axis], adj[axis]};
    const int64_t whole = covered(axis, extent);
    MOXIE_REQUIRE(target_shape[axis] <= whole,
                  "attribute 'target_shape': expected at most {} along spatial axis {}, found {}",
                  whole, axis, target_shape);
    const int64_t excess = whole - target_shape[axis];
    return {ceil_div(excess, 2), excess % 2};
  }

  Shape weight_matrix(int64_t channels) const override {
    return {channels, num_filter / num_group};
  }

  int64_t output_extent(int axis, int64_t extent) const override {
    const Margins margin = margins(axis, extent);
    MOXIE_REQUIRE(margin.adj < window.stride[axis],
                  "expected adj to be less than stride {}, found {} along spatial axis {}",
                  window.stride, margin.adj, axis);
    const int64_t result = checked_add(covered(axis, extent), margin.adj - 2 * margin.pad);
    MOXIE_REQUIRE(extent > 0 && result > 0,
                  "expected an output along spatial axis {}, but {} elements with pad {} give none",
                  axis, extent, margin.pad);
    return result;
  }

  Value filter(const Value& data, const Value& weights) const override {
    Window padded = window;
    for (int axis = 0; axis < window.rank(); ++axis) {
      padded.pad[axis] = margins(axis, data.extent(axis + 2)).pad;
    }
    return convolve_transposed(data, weights, padded, num_group, output_shape(data.shape()));
  }
};

const Register<Convolution> convolution;
const Register<QuantizedProduct<Convolution>> quantized_convolution{
    QuantizedProduct<Convolution>("_contrib_quantized_conv")};
const Register<ConvolutionV1> convolution_v1;
const Register<Deconvolution> deconvolution;

}  // namespace
}  // namespace moxie
