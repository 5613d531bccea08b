// Normalizations that take their statistics from each example alone.
#include "ops/nn/normalization.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct ExampleNorm : Operation {
  double eps = 1e-5F;
  bool output_mean_var = false;

  // How a layer looks at its data.
  struct Arrangement {
    Shape shape;
    int parameter_axis;
    Dims axes;  // those that each mean is taken over
  };

  // For complete shapes.
  virtual Arrangement arrange(const Shape& data) const = 0;
  // These two take shapes of known rank.
  virtual int64_t parameter_count(const Shape& data) const = 0;
  virtual Shape statistics_shape(const Shape& data) const = 0;

  static void declare_ports(Declaration& op, std::string_view unit) {
    op.input("data", "A batch of examples.");
    op.input("gamma", fmt::format("The scale of each {}.", unit), InputRole::kWeight);
    op.input("beta", fmt::format("The shift of each {}.", unit), InputRole::kWeight);
    op.outputs({"output", "mean", "std"}, 2);
  }

  void declare_eps(Declaration& op) const {
    op.attribute("eps", eps, "Added to the variance.").at_least(0);
  }

  void declare_statistics(Declaration& op) const {
    declare_eps(op);
    op.attribute("output_mean_var", output_mean_var,
                 "Also output the mean and the standard deviation, which pass no gradient.");
  }

  void configure(Signature& signature) override {
    if (output_mean_var) signature.hidden_outputs = 0;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    const Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    for (const size_t i : {1, 2}) {
      shapes.set_output(i, statistics_shape(data));
      shapes.set_input(i, {parameter_count(data)});
    }
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const DType wide = compute_type(in[0].dtype());
    const Arrangement view = arrange(in[0].shape());
    const auto spread = [&](const Value& parameter) {
      return along_axis(cast(parameter, wide), view.parameter_axis, view.shape.rank());
    };
    Normalization norm{reshape(cast(in[0], wide), view.shape), spread(in[1]), spread(in[2]),
                       view.axes};
    const Value y = norm.by_own_statistics(eps);
    const auto reported = [&](const Value& statistic) {
      return stop_gradient(
          reshape(cast(statistic, in[0].dtype()), statistics_shape(in[0].shape())));
    };
    return {reshape(cast(y, in[0].dtype()), in[0].shape()), reported(norm.mean),
            reported(1 / norm.inverse_deviation)};
  }
};

struct LayerNorm : ExampleNorm {
  int axis = -1;

  void declare(Declaration& op) override {
    op.name("LayerNorm", {"_npx_layer_norm"});
    op.doc("Normalizes along one axis, then scales and shifts each position on it.");
    declare_ports(op, "position along the axis");
    op.attribute("axis", axis, "The axis.");
    declare_statistics(op);
  }

  int axis_of(const Shape& data) const { return normalize_axis(axis, data.rank()); }

  Arrangement arrange(const Shape& data) const override {
    return {data, axis_of(data), {axis_of(data)}};
  }

  int64_t parameter_count(const Shape& data) const override { return data[axis_of(data)]; }

  Shape statistics_shape(const Shape& data) const override {
    Shape shape = data;
    shape[axis_of(data)] = 1;
    return shape;
  }
};

// Normalizes runs of channels, one for each parameter.
struct ChannelRunNorm : ExampleNorm {
  Arrangement arrange(const Shape& data) const override {
    const int64_t runs = parameter_count(data);
    return {{data[0], runs, data.from(1).product() / std::max<int64_t>(runs, 1)}, 1, {2}};
  }

  Shape statistics_shape(const Shape& data) const override {
    require_rank(data, 3);
    return {data[0], parameter_count(data)};
  }
};

struct InstanceNorm : ChannelRunNorm {
  InstanceNorm() { eps = 1e-3F; }

  void declare(Declaration& op) override {
    op.name("InstanceNorm");
    op.doc("Normalizes each channel of each example, then scales and shifts it.");
    declare_ports(op, "channel");
    declare_eps(op);
  }

  int64_t parameter_count(const Shape& data) const override { return data[1]; }
};

struct GroupNorm : ChannelRunNorm {
  int num_groups = 1;

  void declare(Declaration& op) override {
    op.name("GroupNorm");
    op.doc("Normalizes each group of channels of each example, then scales and shifts it.");
    declare_ports(op, "group");
    op.attribute("num_groups", num_groups, "The number of groups along axis 1.").at_least(1);
    declare_statistics(op);
  }

  int64_t parameter_count(const Shape& data) const override {
    MOXIE_REQUIRE(data[1] == kUnknownExtent || data[1] % num_groups == 0,
                  "expected the channels to be a multiple of num_groups {}, found {}", num_groups,
                  data[1]);
    return num_groups;
  }
};

struct RmsNorm : Operation {
  double eps = 1e-5F;

  void declare(Declaration& op) override {
    op.name("RMSNorm");
    op.doc("Divides by the root mean square along the last axis, then scales each position on it.");
    op.input("data", "A batch of examples.");
    op.input("gamma", "The scale of each position along the axis.", InputRole::kWeight);
    op.attribute("eps", eps, "Added to the mean square.").at_least(0);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    if (!shapes.input(0).has_rank()) return;
    require_rank(shapes.input(0), 1);
    shapes.set_input(1, {shapes.input(0).back()});
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const DType wide = compute_type(in[0].dtype());
    const int rank = in[0].rank();
    Normalization norm{.x = cast(in[0], wide),
                       .gamma = along_axis(cast(in[1], wide), -1, rank),
                       .axes = {rank - 1},
                       .centers = false};
    return {cast(norm.by_own_statistics(eps), in[0].dtype())};
  }
};

const Register<RmsNorm> rms_norm;
const Register<LayerNorm> layer_norm;
const Register<InstanceNorm> instance_norm;
const Register<GroupNorm> group_norm;

}  // namespace
}  // namespace moxie
