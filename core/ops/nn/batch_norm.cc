#include "ops/nn/normalization.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/quantized/layers.h"
#include "ops/registry.h"

namespace moxie {
namespace {

std::vector<Input> moving_statistics() {
  return {{"moving_mean", InputRole::kStateUpdatedInBackward, R"(["zero", {}])"},
          {"moving_var", InputRole::kStateUpdatedInBackward, R"(["one", {}])"}};
}

struct BatchNorm : Operation {
  double eps = 1e-3F;
  double momentum = 0.9;
  bool fix_gamma = true;
  bool use_global_stats = false;
  bool output_mean_var = false;
  int axis = 1;
  bool cudnn_off = false;
  std::optional<double> min_calib_range;
  std::optional<double> max_calib_range;

  void declare(Declaration& op) override {
    op.name("BatchNorm", {"_npx_batch_norm"});
    op.doc(
        "Normalizes each channel, then scales and shifts it. Training uses the statistics of the "
        "batch, and its backward pass updates the moving ones, which inference uses. The output "
        "'var' holds the inverse standard deviation.");
    declare_current_form(op);
  }

  static void declare_ports(Declaration& op) {
    op.input("data", "A batch of examples.");
    op.input("gamma", "The scale of each channel.", InputRole::kWeight);
    op.input("beta", "The shift of each channel.", InputRole::kWeight);
    op.outputs({"output", "mean", "var"}, 2);
  }

  static void declare_states(Declaration& op) {
    for (const Input& state : moving_statistics()) {
      op.input(state.name, "A running statistic of each channel.", state.role, state.initializer);
    }
  }

  void declare_statistics(Declaration& op) const {
    op.attribute("eps", eps, "Added to the variance.").at_least(0);
    op.attribute("momentum", momentum, "The share of the moving statistics that an update keeps.");
    op.attribute("fix_gamma", fix_gamma, "Scale by 1, whatever gamma holds.");
    op.attribute("use_global_stats", use_global_stats,
                 "Use the moving statistics in training too.");
    op.attribute("output_mean_var", output_mean_var, "Also output the statistics.");
  }

  void declare_current_form(Declaration& op) const {
    declare_ports(op);
    declare_states(op);
    declare_statistics(op);
    op.attribute("axis", axis, "The channel axis.");
    op.attribute("cudnn_off", cudnn_off, "Keep from using cuDNN on a GPU.");
    op.attribute("min_calib_range", min_calib_range, "Ignored; for quantized graphs.");
    op.attribute("max_calib_range", max_calib_range, "Ignored; for quantized graphs.");
  }

  void configure(Signature& signature) override {
    if (output_mean_var) signature.hidden_outputs = 0;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    const Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    const Shape channels{data[normalize_axis(axis, data.rank())]};
    for (size_t i = 1; i < shapes.input_count(); ++i) shapes.set_input(i, channels);
    for (size_t i = 1; i < shapes.output_count(); ++i) shapes.set_output(i, channels);
  }

  // Half-precision data has float32 parameters and statistics.
  void infer_types(TypeFacts& types) const override {
    types.unify(1, 1);
    const DType data = types.input(0);
    if (data == DType::kUnknown) return;
    MOXIE_REQUIRE(is_floating(data), "input 'data': expected a floating-point dtype, found {}",
                  data);
    for (size_t i = 1; i < types.input_count(); ++i) types.set_input(i, compute_type(data));
    for (size_t i = 1; i < types.output_count(); ++i) types.set_output(i, compute_type(data));
  }

  virtual Value activated(const Value& y) const { return y; }
  virtual Value reported_spread(const Normalization& norm) const { return norm.inverse_deviation; }

  Values compute(Inputs& in) const override {
    const int rank = in[0].rank();
    const TensorType vector = in[1].type();
    const auto spread = [&](const Value& value) { return along_axis(value, axis, rank); };
    const auto gather = [&](const Value& value) { return reshape(value, vector.shape); };
    Normalization norm{cast(in[0], vector.dtype), spread(fix_gamma ? full(vector, 1) : in[1]),
                       spread(in[2]), other_axes({axis}, rank)};
    Value y;
    if (is_training() && !use_global_stats && norm.count() > 0) {
      y = cudnn_off ? norm.by_own_statistics(eps) : norm.by_batch_statistics(eps, in[0]);
      in[3] = in[3] * momentum + gather(norm.mean) * (1 - momentum);
      in[4] = in[4] * momentum + gather(norm.variance) * (1 - momentum);
    } else {
      norm.mean = spread(stop_gradient(in[3]));
      norm.variance = spread(stop_gradient(in[4]));
      y = norm.by_given_statistics(eps);
    }
    return {cast(activated(y), in[0].dtype()), stop_gradient(gather(norm.mean)),
            stop_gradient(gather(reported_spread(norm)))};
  }
};

struct BatchNormWithReLU : BatchNorm {
  void declare(Declaration& op) override {
    op.name("_contrib_BatchNormWithReLU");
    op.doc("BatchNorm, and then a ReLU.");
    declare_current_form(op);
  }

  Value activated(const Value& y) const override { return relu(y); }
};

struct BatchNormV1 : BatchNorm {
  void declare(Declaration& op) override {
    op.name("BatchNorm_v1");
    op.doc("BatchNorm along axis 1, as old models spell it. The output 'var' is the variance.");
    declare_ports(op);
    declare_statistics(op);
  }

  // Symbols have the moving statistics, though they are not among the declared arguments.
  void configure(Signature& signature) override {
    BatchNorm::configure(signature);
    for (const Input& state : moving_statistics()) signature.inputs.push_back(state);
  }

  Value reported_spread(const Normalization& norm) const override { return norm.variance; }
};

struct SyncBatchNorm : BatchNorm {
  int ndev = 1;
  std::string key;

  void declare(Declaration& op) override {
    op.name("_contrib_SyncBatchNorm");
    op.doc(
        "BatchNorm along axis 1. Each device uses the statistics of its own part of the batch. The "
        "output 'var' is the variance.");
    declare_ports(op);
    declare_states(op);
    declare_statistics(op);
    op.attribute("ndev", ndev, "Ignored: devices do not share statistics.");
    op.attribute("key", key, "Ignored.").required();
  }

  Value reported_spread(const Normalization& norm) const override { return norm.variance; }
};

const Register<BatchNorm> batch_norm;
const Register<QuantizedBatchNorm<BatchNorm>> quantized_batch_norm;
const Register<SyncBatchNorm> sync_batch_norm;
const Register<BatchNormWithReLU> batch_norm_with_relu;
const Register<BatchNormV1> batch_norm_v1;

}  // namespace
}  // namespace moxie
