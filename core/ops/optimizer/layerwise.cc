// LAMB and LARS, which scale each weight's step by its norm.
#include "ops/optimizer/update_operation.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct LambUpdate : UpdateOperation {
  AdamDecay decay{.epsilon = 1e-6};
  bool bias_correction = true;

  explicit LambUpdate(Precision precision) : UpdateOperation(precision, {kMean, kVariance}) {}

  void declare_correction(Declaration& op) {
    op.attribute("bias_correction", bias_correction, "Correct the averages for starting at 0.");
  }

  // The direction, and the two averages.
  Values first_phase(const Operands& group, double wd, double t) const {
    return fuse([&] {
      return lamb_direction(widened(group), {0, scale_, wd, limit_}, decay,
                            bias_correction ? decay.correction(t) : BiasCorrection{});
    });
  }
};

struct LambPhase1 : LambUpdate {
  int t = 0;
  double wd = 0;

  using LambUpdate::LambUpdate;

  void declare(Declaration& op) override {
    declare_one(op, "", "lamb_update_phase1",
                "The direction of a step of LAMB: mean / (sqrt(var) + epsilon) + wd * weight.");
    decay.declare(op);
    op.attribute("t", t, "The number of this step, from 1.").required().at_least(1);
    declare_correction(op);
    op.attribute("wd", wd, "Weight decay.").required();
    declare_scale(op);
    declare_limit(op);
  }

  void infer_types(TypeFacts& types) const override {
    if (!is_mixed()) return types.unify();
    types.unify(2, 0);
    for (size_t i = 2; i < types.input_count(); ++i) types.set_input(i, DType::kFloat32);
    types.set_output(0, DType::kFloat32);
  }

  Values step(size_t /*index*/, const Operands& group,
              std::span<const Value> /*shared*/) const override {
    return first_phase(group, wd, t);
  }
};

struct LambPhase2 : Operation {
  bool is_mixed;
  double lr = 0;
  LambStep rule;

  explicit LambPhase2(Precision precision) : is_mixed(precision == Precision::kMixed) {}

  void declare(Declaration& op) override {
    op.name(is_mixed ? "mp_lamb_update_phase2" : "lamb_update_phase2");
    op.doc(
        fmt::format("A step of LAMB: weight - lr * r1 / r2 * g. The ratio is 1 if either is 0.{}",
                    is_mixed ? kMixedPrecisionDoc : ""));
    op.input("weight", "The weight before the step.");
    op.input("g", "The direction, from the first phase.");
    op.input("r1", "The norm of the weight.");
    op.input("r2", "The norm of the direction.");
    const UpdateOperation::Port& copy = UpdateOperation::kCopy;
    if (is_mixed) op.input(copy.name, copy.doc, InputRole::kState);
    op.attribute("lr", lr, "The learning rate.").required();
    rule.declare(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (is_mixed) shapes.set_input(4, shapes.input(0));
    if (is_mixed) shapes.set_input(0, shapes.input(4));
    shapes.unify(2, 1);
    for (const size_t norm : {2, 3}) {
      if (shapes.input(norm) != Shape{}) shapes.set_input(norm, {1});
    }
  }

  void infer_types(TypeFacts& types) const override {
    if (!is_mixed) return types.unify();
    types.unify(1, 1);
    for (size_t i = 1; i < types.input_count(); ++i) types.set_input(i, DType::kFloat32);
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const Value weight_norm = reshape(in[2], Shape{});
    const Value direction_norm = reshape(in[3], Shape{});
    const Values results = fuse([&] {
      const Value weight = rule(in[is_mixed ? 4 : 0], in[1], weight_norm, direction_norm, lr);
      return is_mixed ? Values{cast(weight, in[0].dtype()), weight} : Values{weight};
    });
    if (is_mixed) in[4] = results[1];
    return {results[0]};
  }
};

struct MultiLambUpdate : LambUpdate {
  std::vector<double> learning_rates;
  std::vector<double> wds;
  std::vector<double> step_count;  // Dims holds too few
  LambStep rule;

  using LambUpdate::LambUpdate;

  void declare(Declaration& op) override {
    declare_several(op, "_multi_", "lamb_update", "Both phases of LAMB, on several weights.");
    op.attribute("learning_rates", learning_rates, "The learning rate of each weight.").required();
    decay.declare(op);
    op.attribute("wds", wds, "The decay of each weight.").required();
    declare_scale(op);
    rule.declare(op);
    declare_limit(op);
    declare_correction(op);
    op.attribute("step_count", step_count, "The number of each weight's step, from 1.")
        .required()
        .at_least(1);
    declare_count(op, "num_tensors");
  }

  void configure(Signature& signature) override {
    UpdateOperation::configure(signature);
    require_one_per_weight("learning_rates", learning_rates.size());
    require_one_per_weight("wds", wds.size());
    require_one_per_weight("step_count", step_count.size());
  }

  Values step(size_t index, const Operands& group,
              std::span<const Value> /*shared*/) const override {
    Values results = first_phase(group, wds[index], step_count[index]);
    const Value weight = is_mixed() ? group.state.back() : group.weight;
    const Value weight_norm = sqrt(sum_of_squares(weight));
    const Value direction_norm = sqrt(sum_of_squares(results[0]));
    results[0] = fuse_one([&] {
      return rule(weight, results[0], weight_norm, direction_norm, learning_rates[index]);
    });
    return narrowed(std::move(results), group);
  }
};

struct MultiLars : SameShapeOperation {
  double eta = 0;
  double eps = 0;
  double rescale_grad = 1;

  void declare(Declaration& op) override {
    op.name("multi_lars");
    op.doc(
        "The rates of LARS: lr * eta * |weight| / (|grad| + wd * |weight| + eps), or lr where a "
        "norm is 0.");
    op.input("lrs", "The learning rate of each weight.");
    op.input("weights_sum_sq", "The sum of the squares of each weight.");
    op.input("grads_sum_sq", "The sum of the squares of each gradient.");
    op.input("wds", "The decay of each weight.");
    op.attribute("eta", eta, "The trust coefficient.").required();
    op.attribute("eps", eps, "Added to the divisor.").required();
    op.attribute("rescale_grad", rescale_grad, "Multiplies the norms of the gradients.");
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    return fuse([&] {
      const Value norm = sqrt(in[1]);
      const Value trust = norm * eta / (sqrt(in[2]) * rescale_grad + in[3] * norm + eps);
      return Values{select(greater(minimum(in[1], in[2]), 0), in[0] * trust, in[0])};
    });
  }
};

const BothPrecisions<LambPhase1> lamb_phase1;
const BothPrecisions<LambPhase2> lamb_phase2;
const BothPrecisions<MultiLambUpdate> multi_lamb;
const Register<MultiLars> multi_lars;

}  // namespace
}  // namespace moxie
