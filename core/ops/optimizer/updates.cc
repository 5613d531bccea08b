// One step of an optimizer on one weight. Callers pass the weight as the output too.
#include "ops/optimizer/update_rules.h"
#include "ops/registry.h"

namespace moxie {
namespace {

struct WeightUpdate : Operation {
  double lr = 0;
  double wd = 0;
  double rescale_grad = 1;
  double clip_gradient = -1;
  bool lazy_update = true;

  // Declares the name, and the state and attributes that are particular to the rule.
  virtual void declare_rule(Declaration& op) = 0;
  virtual Values rule(const Values& in, const StepTerms& terms) const = 0;

  void declare(Declaration& op) final {
    op.input("weight", "The weight before the step.");
    op.input("grad", "Its gradient.");
    op.attribute("lr", lr, "The learning rate.").required();
    declare_rule(op);
    op.attribute("wd", wd, "Weight decay: this times the weight is added to the gradient.");
    op.attribute("rescale_grad", rescale_grad, "The gradient is first multiplied by this.");
    op.attribute("clip_gradient", clip_gradient,
                 "The greatest magnitude of an element of the gradient; no limit if negative.");
    op.attribute("lazy_update", lazy_update, "Has no effect on dense arrays.");
  }

  void infer_shapes(ShapeFacts& shapes) const final { shapes.unify(); }

  Values compute(Inputs& in) const final {
    const Values results = fuse([&] { return rule(in, {lr, rescale_grad, wd, clip_gradient}); });
    std::copy(results.begin() + 1, results.end(), in.begin() + 2);
    return {results[0]};
  }
};

struct SgdUpdate : WeightUpdate {
  void declare_rule(Declaration& op) override {
    op.name("sgd_update", {"_sparse_sgd_update"});
    op.doc("A step of stochastic gradient descent: weight - lr * (grad + wd * weight).");
  }

  Values rule(const Values& in, const StepTerms& terms) const override {
    return sgd_rule(in[0], in[1], terms);
  }
};

struct MomentumUpdate : WeightUpdate {
  double momentum = 0;

  void declare_rule(Declaration& op) override {
    op.name("sgd_mom_update", {"_sparse_sgd_mom_update"});
    op.doc(
        "A step of gradient descent with momentum: mom becomes momentum * mom - lr * (grad + wd * "
        "weight), and is added to the weight.");
    op.input("mom", "The last step, which is updated.", InputRole::kState);
    op.attribute("momentum", momentum, "Share of the last step that is kept.");
  }

  Values rule(const Values& in, const StepTerms& terms) const override {
    return momentum_rule(in[0], in[1], in[2], momentum, terms);
  }
};

struct AdamUpdate : WeightUpdate {
  AdamDecay decay;

  void declare_rule(Declaration& op) override {
    op.name("adam_update", {"_sparse_adam_update"});
    op.doc(
        "A step of Adam: weight - lr * mean / (sqrt(var) + epsilon). The caller corrects lr for "
        "the bias of the averages.");
    op.input("mean", "The moving average of the gradient, which is updated.", InputRole::kState);
    op.input("var", "The moving average of its square, which is updated.", InputRole::kState);
    decay.declare(op);
  }

  Values rule(const Values& in, const StepTerms& terms) const override {
    return adam_rule(in[0], in[1], in[2], in[3], decay, terms);
  }
};

const Register<SgdUpdate> sgd_update;
const Register<MomentumUpdate> sgd_mom_update;
const Register<AdamUpdate> adam_update;

}  // namespace
}  // namespace moxie
