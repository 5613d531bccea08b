// One step of an optimizer on one weight.
#include "ops/optimizer/update_operation.h"

namespace moxie {
namespace {

struct WeightUpdate : UpdateOperation {
  double lr = 0;
  double wd = 0;
  bool lazy_update = true;

  WeightUpdate(Precision precision, Ports states) : UpdateOperation(precision, std::move(states)) {}

  virtual Values rule(const Operands& x, const StepTerms& terms) const = 0;

  // A rule's own attributes come between these two.
  void declare_head(Declaration& op, std::string_view name, std::string doc,
                    std::vector<std::string> aliases = {}) {
    declare_one(op, "", name, std::move(doc), std::move(aliases));
    op.attribute("lr", lr, "The learning rate.").required();
  }
  void declare_tail(Declaration& op, std::string limit_name = "clip_gradient") {
    op.attribute("wd", wd, "Weight decay: this times the weight is added to the gradient.");
    declare_scale(op);
    declare_limit(op, std::move(limit_name));
  }

  void declare_laziness(Declaration& op) {
    op.attribute("lazy_update", lazy_update,
                 "Given a row_sparse gradient, update only the rows that it stores.");
  }

  Values step(size_t /*index*/, const Operands& group,
              std::span<const Value> /*shared*/) const final {
    return fused(group, [&](const Operands& x) { return rule(x, {lr, scale_, wd, limit_}); });
  }
};

// An update whose rule holds its own attributes.
template <class Rule>
struct RuleUpdate : WeightUpdate {
  Rule arithmetic;

  using WeightUpdate::WeightUpdate;
  Values rule(const Operands& x, const StepTerms& terms) const override {
    return arithmetic(x, terms);
  }
};

struct SgdUpdate : RuleUpdate<SgdRule> {
  bool has_momentum;

  SgdUpdate(Precision precision, const Ports& states)
      : RuleUpdate(precision, states), has_momentum(!states.empty()) {}

  void declare(Declaration& op) override {
    const std::string name = has_momentum ? "sgd_mom_update" : "sgd_update";
    declare_head(op, name,
                 has_momentum
                     ? "A step of gradient descent with momentum: mom becomes momentum * mom - lr "
                       "* (grad + wd * weight), and is added to the weight."
                     : "A step of stochastic gradient descent: weight - lr * (grad + wd * weight).",
                 is_mixed() ? std::vector<std::string>{} : std::vector{"_sparse_" + name});
    if (has_momentum) arithmetic.declare(op);
    declare_tail(op);
    declare_laziness(op);
  }
};

struct NagUpdate : RuleUpdate<NagRule> {
  explicit NagUpdate(Precision precision) : RuleUpdate(precision, {kLastStep}) {}

  void declare(Declaration& op) override {
    declare_head(op, "nag_mom_update", "A step of gradient descent with Nesterov's momentum.");
    arithmetic.declare(op);
    declare_tail(op);
  }
};

struct SignSgdUpdate : RuleUpdate<SignumRule> {
  SignSgdUpdate() : RuleUpdate(Precision::kOwn, {}) {}

  void declare(Declaration& op) override {
    declare_head(op, "signsgd_update", "Gives weight - lr * (sign(grad) + wd * weight).");
    declare_tail(op);
  }
};

struct SignumUpdate : RuleUpdate<SignumRule> {
  SignumUpdate()
      : RuleUpdate(Precision::kOwn,
                   {{"mom", "The moving average of the negated gradient, which is updated."}}) {}

  void declare(Declaration& op) override {
    declare_head(op, "signum_update", "Gives weight + lr * (sign(mom) - wd_lh * weight).");
    arithmetic.declare(op);
    declare_tail(op);
    arithmetic.declare_shrinkage(op);
  }
};

struct RmsPropUpdate : RuleUpdate<RmsPropRule> {
  static constexpr Port kSquares{"n", "The squared gradient's moving average, which is updated."};

  bool is_centered;

  explicit RmsPropUpdate(bool centered)
      : RuleUpdate(Precision::kOwn,
                   centered ? Ports{kSquares, {"g", kMean.doc}, {"delta", kLastStep.doc}}
                            : Ports{kSquares}),
        is_centered(centered) {}

  void declare(Declaration& op) override {
    declare_head(op, is_centered ? "rmspropalex_update" : "rmsprop_update",
                 is_centered ? "A step of Graves's RMSProp: delta becomes gamma2 * delta - lr * "
                               "grad / sqrt(n - g * g + epsilon), and is added to the weight."
                             : "A step of RMSProp: weight - lr * grad / sqrt(n + epsilon).");
    arithmetic.declare(op, is_centered);
    declare_tail(op);
    op.attribute("clip_weights", arithmetic.weight_limit,
                 "The greatest magnitude of an element of the result; no limit if negative.");
  }
};

struct FtrlUpdate : RuleUpdate<FtrlRule> {
  FtrlUpdate()
      : RuleUpdate(Precision::kOwn, {{"z", "The sum of adjusted gradients, which is updated."},
                                     {"n", "The sum of squared gradients, which is updated."}}) {}

  void declare(Declaration& op) override {
    declare_head(op, "ftrl_update",
                 "A step of FTRL-Proximal, which gives 0 wherever abs(z) is at most lamda1.",
                 {"_sparse_ftrl_update"});
    arithmetic.declare(op);
    declare_tail(op);
  }
};

struct AdaGradUpdate : WeightUpdate {
  double epsilon = 1e-7;

  AdaGradUpdate()
      : WeightUpdate(Precision::kOwn,
                     {{"history", "The sum of squared gradients, which is updated."}}) {}

  void declare(Declaration& op) override {
    declare_head(op, "_sparse_adagrad_update",
                 "A step of AdaGrad: weight - lr * grad / sqrt(history + epsilon), on the rows "
                 "that the gradient stores.");
    op.attribute("epsilon", epsilon, "Added under the root.");
    declare_tail(op);
  }

  Values rule(const Operands& x, const StepTerms& terms) const override {
    return adagrad_rule(x, terms, epsilon);
  }
};

struct AdamUpdate : WeightUpdate {
  AdamDecay decay;

  AdamUpdate() : WeightUpdate(Precision::kOwn, {kMean, kVariance}) {}

  void declare(Declaration& op) override {
    declare_head(op, "adam_update",
                 "A step of Adam: weight - lr * mean / (sqrt(var) + epsilon). The caller corrects "
                 "lr for the bias of the averages.",
                 {"_sparse_adam_update"});
    decay.declare(op);
    declare_tail(op);
    declare_laziness(op);
  }

  Values rule(const Operands& x, const StepTerms& terms) const override {
    return adam_rule(x, terms, decay);
  }
};

struct FtmlUpdate : WeightUpdate {
  AdamDecay decay{.beta1 = 0.6};
  int t = 0;

  FtmlUpdate()
      : WeightUpdate(Precision::kOwn,
                     {{"d", "The last divisor, which is updated."},
                      {"v", RmsPropUpdate::kSquares.doc},
                      {"z", "The moving average of adjusted gradients, which is updated."}}) {}

  void declare(Declaration& op) override {
    declare_head(op, "ftml_update", "A step of Follow the Moving Leader: the weight is -z / d.");
    decay.declare(op);
    op.attribute("t", t, "The number of this step, from 1.").required().at_least(1);
    declare_tail(op, "clip_grad");
  }

  Values rule(const Operands& x, const StepTerms& terms) const override {
    return ftml_rule(x, terms, decay, decay.correction(t));
  }
};

using enum Precision;

const Register<SgdUpdate> sgd{SgdUpdate(kOwn, {}), SgdUpdate(kOwn, {SgdUpdate::kLastStep}),
                              SgdUpdate(kMixed, {}), SgdUpdate(kMixed, {SgdUpdate::kLastStep})};
const BothPrecisions<NagUpdate> nag;
const Register<SignSgdUpdate> signsgd;
const Register<SignumUpdate> signum;
const Register<RmsPropUpdate> rmsprop{RmsPropUpdate(false), RmsPropUpdate(true)};
const Register<FtrlUpdate> ftrl;
const Register<AdaGradUpdate> adagrad;
const Register<AdamUpdate> adam;
const Register<FtmlUpdate> ftml;

}  // namespace
}  // namespace moxie
