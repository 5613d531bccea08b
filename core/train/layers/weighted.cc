// Dense, convolution, embedding and normalization layers.
#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

Symbols joined(const Symbol& input, Symbols parameters) {
  parameters.insert(parameters.begin(), input);
  return parameters;
}

struct Linear : BuiltinLayer {
  std::string activation = "None";
  bool use_bias = true;
  DType dtype = DType::kFloat32;
  std::string weight_initializer;
  std::string bias_initializer = "zeros";

  void declare(Schema& schema) override {
    schema.attribute("activation", activation, "An act_type of Activation, or None.");
    schema.attribute("use_bias", use_bias, "Whether a bias is added.");
    schema.attribute("dtype", dtype, "That of the parameters.");
    schema.attribute("weight_initializer", weight_initializer, "The weight's own initializer.");
    schema.attribute("bias_initializer", bias_initializer, "The bias's own initializer.");
  }

  void add_weights(const Shape& shape, int outputs) {
    add_parameter("weight", {shape, dtype, weight_initializer});
    if (use_bias) add_parameter("bias", {{outputs}, dtype, bias_initializer});
  }

  Symbol activated(std::string_view op, const Symbols& operands, AttributeMap attributes) const {
    attributes["no_bias"] = text(!use_bias);
    const Symbol sum = call(op, operands, std::move(attributes));
    return activation == "None" ? sum : call("Activation", {sum}, {{"act_type", activation}});
  }
};

struct Dense : Linear {
  int units = 0;
  int in_units = 0;
  bool flatten = true;

  void declare(Schema& schema) override {
    schema.attribute("units", units, "The number of outputs.").required().at_least(1);
    schema.attribute("in_units", in_units, "The number of inputs, if known.").at_least(0);
    schema.attribute("flatten", flatten, "Whether all axes but the first are inputs.");
    Linear::declare(schema);
  }
  void build() override { add_weights({units, deferred(in_units)}, units); }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return activated("FullyConnected", joined(in[0], parameters),
                     {{"num_hidden", text(units)}, {"flatten", text(flatten)}});
  }
};

struct Convolution : Linear {
  Convolution(int axes, bool transposed) : rank(axes), is_transposed(transposed) {}

  int rank;
  bool is_transposed;
  int channels = 0;
  int in_channels = 0;
  int groups = 1;
  Dims kernel_size;
  Dims strides{1};
  Dims padding{0};
  Dims output_padding{0};
  Dims dilation{1};
  std::string layout = channels_first(rank);

  void declare(Schema& schema) override {
    schema.attribute("channels", channels, "Those of the output.").required().at_least(1);
    schema.attribute("kernel_size", kernel_size, "The window.").required().at_least(1);
    schema.attribute("strides", strides, "The distance between windows.").at_least(1);
    schema.attribute("padding", padding, "The zeros on both sides.").at_least(0);
    if (is_transposed) {
      schema.attribute("output_padding", output_padding, "Added to the output's size.").at_least(0);
    }
    schema.attribute("dilation", dilation, "The distance between taps.").at_least(1);
    schema.attribute("groups", groups, "The number of separate sets of channels.").at_least(1);
    schema.attribute("layout", layout, "The order of the axes.").choices({layout});
    schema.attribute("in_channels", in_channels, "Those of the input, if known.").at_least(0);
    Linear::declare(schema);
  }

  void build() override {
    MOXIE_REQUIRE(channels % groups == 0 && in_channels % groups == 0, ErrorKind::kValue,
                  "expected channels and in_channels that divide into {} groups, found {} and {}",
                  groups, channels, in_channels);
    Shape shape = is_transposed ? Shape{deferred(in_channels), channels / groups}
                                : Shape{channels, deferred(in_channels / groups)};
    shape.append(per_axis("kernel_size", kernel_size, rank));
    add_weights(shape, channels);
  }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    AttributeMap attributes{{"kernel", text(per_axis("kernel_size", kernel_size, rank))},
                            {"stride", text(per_axis("strides", strides, rank))},
                            {"pad", text(per_axis("padding", padding, rank))},
                            {"dilate", text(per_axis("dilation", dilation, rank))},
                            {"num_filter", text(channels)},
                            {"num_group", text(groups)},
                            {"layout", layout}};
    if (is_transposed) attributes["adj"] = text(per_axis("output_padding", output_padding, rank));
    return activated(is_transposed ? "Deconvolution" : "Convolution", joined(in[0], parameters),
                     std::move(attributes));
  }
};

struct Embedding : BuiltinLayer {
  int input_dim = 0;
  int output_dim = 0;
  DType dtype = DType::kFloat32;
  std::string weight_initializer;

  void declare(Schema& schema) override {
    schema.attribute("input_dim", input_dim, "The number of indices.").required().at_least(1);
    schema.attribute("output_dim", output_dim, "The size of a vector.").required().at_least(1);
    schema.attribute("dtype", dtype, "That of the vectors.");
    schema.attribute("weight_initializer", weight_initializer, "Their own initializer.");
  }
  void build() override {
    add_parameter("weight", {{input_dim, output_dim}, dtype, weight_initializer});
  }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return call(
        "Embedding", joined(in[0], parameters),
        {{"input_dim", text(input_dim)},
         {"output_dim", text(output_dim)},
         {"dtype", std::string(format_as(own_parameters()[0].parameter->options().dtype))}});
  }
};

struct Normalization : BuiltinLayer {
  Normalization(int default_axis, bool scales) : axis(default_axis), scale(scales) {}

  int axis;
  bool scale;
  bool center = true;
  double epsilon = 1e-5;
  int in_channels = 0;
  DType dtype = DType::kFloat32;
  std::string beta_initializer = "zeros";
  std::string gamma_initializer = "ones";

  void declare(Schema& schema) override {
    declare_axis(schema);
    schema.attribute("epsilon", epsilon, "Added to the variance.").at_least(0);
    schema.attribute("center", center, "Whether beta is learned.");
    schema.attribute("scale", scale, "Whether gamma is learned.");
    schema.attribute("beta_initializer", beta_initializer, "The shift's own initializer.");
    schema.attribute("gamma_initializer", gamma_initializer, "The scale's own initializer.");
    schema.attribute("dtype", dtype, "That of the parameters.");
  }
  virtual void declare_axis(Schema& schema) {
    schema.attribute("axis", axis, "The axis that the parameters lie along.");
    schema.attribute("in_channels", in_channels, "The extent of the axis, if known.").at_least(0);
  }

  void add_vector(std::string name, const std::string& initializer, bool is_learned) {
    add_parameter(std::move(name),
                  {{deferred(in_channels)}, dtype, initializer, is_learned ? "write" : "null"});
  }
  void build() override {
    add_vector("gamma", gamma_initializer, scale);
    add_vector("beta", beta_initializer, center);
  }
};

struct BatchNorm : Normalization {
  BatchNorm() : Normalization(1, true) {}

  double momentum = 0.9;
  bool use_global_stats = false;
  std::string mean_initializer = "zeros";
  std::string variance_initializer = "ones";

  void declare(Schema& schema) override {
    Normalization::declare(schema);
    schema.attribute("momentum", momentum, "The share of the statistics that is kept.").range(0, 1);
    schema.attribute("use_global_stats", use_global_stats, "Whether training uses them too.");
    schema.attribute("running_mean_initializer", mean_initializer, "That of the mean.");
    schema.attribute("running_variance_initializer", variance_initializer, "That of the variance.");
  }
  void build() override {
    Normalization::build();
    add_vector("running_mean", mean_initializer, false);
    add_vector("running_var", variance_initializer, false);
  }
  DType parameter_type(DType data) const override {
    return data == DType::kFloat16 ? DType::kFloat32 : data;
  }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return call("BatchNorm", joined(in[0], parameters),
                {{"axis", text(axis)},
                 {"eps", text(epsilon)},
                 {"momentum", text(momentum)},
                 {"fix_gamma", text(!scale)},
                 {"use_global_stats", text(use_global_stats)}});
  }
};

struct LayerNorm : Normalization {
  LayerNorm() : Normalization(-1, true) {}

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return call("LayerNorm", joined(in[0], parameters),
                {{"axis", text(axis)}, {"eps", text(epsilon)}});
  }
};

struct InstanceNorm : Normalization {
  InstanceNorm() : Normalization(1, false) {}

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    const auto swapped = [&](const Symbol& x) { return axis == 1 ? x : swap_axes(x, 1, axis); };
    return swapped(
        call("InstanceNorm", joined(swapped(in[0]), parameters), {{"eps", text(epsilon)}}));
  }
};

// It has a scale and a shift for each group, so `in_channels` counts the groups.
struct GroupNorm : Normalization {
  GroupNorm() : Normalization(1, true) { in_channels = 1; }

  void declare_axis(Schema& schema) override {
    schema.attribute("num_groups", in_channels, "The number of groups of channels.").at_least(1);
  }
  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return call("GroupNorm", joined(in[0], parameters),
                {{"num_groups", text(in_channels)}, {"eps", text(epsilon)}});
  }
};

struct Prelu : BuiltinLayer {
  int in_channels = 1;
  DType dtype = DType::kFloat32;
  std::string alpha_initializer = R"(["constant", {"value": 0.25}])";

  void declare(Schema& schema) override {
    schema.attribute("alpha_initializer", alpha_initializer, "The slopes' own initializer.");
    schema.attribute("in_channels", in_channels, "The number of slopes.").at_least(1);
    schema.attribute("dtype", dtype, "That of the slopes.");
  }
  void build() override { add_parameter("alpha", {{in_channels}, dtype, alpha_initializer}); }

  Symbol apply(const Symbols& in, const Symbols& parameters) const override {
    return call("LeakyReLU", joined(in[0], parameters), {{"act_type", "prelu"}});
  }
};

constexpr CatalogEntry<Layer> kLayers[] = {
    {"dense", make_builtin<Dense>},
    {"conv1d", make_builtin<Convolution, 1, false>},
    {"conv2d", make_builtin<Convolution, 2, false>},
    {"conv3d", make_builtin<Convolution, 3, false>},
    {"conv1dtranspose", make_builtin<Convolution, 1, true>},
    {"conv2dtranspose", make_builtin<Convolution, 2, true>},
    {"conv3dtranspose", make_builtin<Convolution, 3, true>},
    {"embedding", make_builtin<Embedding>},
    {"batchnorm", make_builtin<BatchNorm>},
    {"layernorm", make_builtin<LayerNorm>},
    {"instancenorm", make_builtin<InstanceNorm>},
    {"groupnorm", make_builtin<GroupNorm>},
    {"prelu", make_builtin<Prelu>},
};

}  // namespace

LayerCatalog weighted_layers() { return kLayers; }

}  // namespace moxie::nn
