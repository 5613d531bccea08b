#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/registry.h"

namespace moxie {
namespace {

// One channel's statistics and parameters, shaped to broadcast against the data.
struct Normalization {
  Value x;
  Value gamma;
  Value mean;
  Value inverse_deviation;
  Dims axes;  // all but the channel axis

  double count() const { return static_cast<double>(x.shape().permuted(axes).product()); }

  // As a product and a sum, which is the form that folds into the weights of the layer before.
  Value folded(const Value& beta) const {
    const Value scale = gamma * inverse_deviation;
    return x * scale + (beta - mean * scale);
  }

  // Subtracting first keeps the precision of data that is far from zero.
  Value centered(const Value& beta) const {
    const Value scale = gamma * inverse_deviation;
    return fuse_one([&] { return (x - mean) * scale + beta; });
  }

  // For x, gamma and beta, with the statistics being those of x. Two passes over the data.
  Values batch_gradient(const Value& g) const {
    const Values sums = fused_sums(axes, [&] { return Values{g, g * (x - mean)}; });
    const Value of_gamma = sums[1] * inverse_deviation;
    const Value offset = sums[0] / count();
    const Value slope = of_gamma * inverse_deviation / count();
    const Value scale = gamma * inverse_deviation;
    return {fuse_one([&] { return (g - offset - (x - mean) * slope) * scale; }), of_gamma, sums[0]};
  }
};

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
    op.name("BatchNorm");
    op.doc(
        "Normalizes each channel, then scales and shifts it. Training uses the statistics of the "
        "batch, and its backward pass updates the moving ones, which inference uses.");
    op.input("data", "A batch of examples.");
    op.input("gamma", "The scale of each channel.", InputRole::kWeight);
    op.input("beta", "The shift of each channel.", InputRole::kWeight);
    op.input("moving_mean", "The running mean.", InputRole::kStateUpdatedInBackward,
             R"(["zero", {}])");
    op.input("moving_var", "The running variance.", InputRole::kStateUpdatedInBackward,
             R"(["one", {}])");
    op.outputs({"output", "mean", "var"}, 2);
    op.attribute("eps", eps, "Added to the variance.").at_least(0);
    op.attribute("momentum", momentum, "The share of the moving statistics that an update keeps.");
    op.attribute("fix_gamma", fix_gamma, "Scale by 1, whatever gamma holds.");
    op.attribute("use_global_stats", use_global_stats,
                 "Use the moving statistics in training too.");
    op.attribute("output_mean_var", output_mean_var,
                 "Also output the mean and the inverse standard deviation.");
    op.attribute("axis", axis, "The channel axis.");
    op.attribute("cudnn_off", cudnn_off, "Ignored.");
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

  Values compute(Inputs& in) const override {
    const int rank = in[0].rank();
    const TensorType vector = in[1].type();
    const auto spread = [&](const Value& value) { return along_axis(value, axis, rank); };
    const auto gather = [&](const Value& value) { return reshape(value, vector.shape); };
    const Value beta = spread(in[2]);
    Normalization norm{cast(in[0], vector.dtype), spread(fix_gamma ? full(vector, 1) : in[1])};
    norm.axes = other_axes({axis}, rank);

    Value y;
    if (is_training() && !use_global_stats && norm.count() > 0) {
      norm.mean = mean(norm.x, norm.axes);
      const Value variance =
          fused_sums(norm.axes, [&] { return Values{square(norm.x - norm.mean)}; })[0] /
          norm.count();
      norm.inverse_deviation = 1 / sqrt(variance + eps);
      y = with_gradient(
          {{norm.x, norm.gamma, beta}, {norm.centered(beta)}, [norm](const Backward& b) {
             return norm.batch_gradient(b.gradient());
           }})[0];
      in[3] = in[3] * momentum + gather(norm.mean) * (1 - momentum);
      in[4] = in[4] * momentum + gather(variance) * (1 - momentum);
    } else {
      norm.mean = spread(stop_gradient(in[3]));
      norm.inverse_deviation = spread(1 / sqrt(stop_gradient(in[4]) + eps));
      y = norm.folded(beta);
    }
    return {cast(y, in[0].dtype()), stop_gradient(gather(norm.mean)),
            stop_gradient(gather(norm.inverse_deviation))};
  }
};

const Register<BatchNorm> batch_norm;

}  // namespace
}  // namespace moxie
