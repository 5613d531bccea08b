// Steps of SGD and AdamW on several weights, and AdamW's form for one.
#include <limits>

#include "ops/optimizer/update_operation.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

Value element(const Value& vector, size_t index) {
  return reshape(slice_axis(vector, 0, index, 1), Shape{});
}

// A preloaded update takes its rates and decays as inputs.
template <bool kIsPreloaded, bool kHasMomentum>
struct MultiSgdUpdate : UpdateOperation {
  std::vector<double> lrs;
  std::vector<double> wds;
  SgdRule rule;

  static constexpr Port kRates{"lrs", "The learning rate of each weight."};
  static constexpr Port kDecays{"wds", "The decay of each weight."};

  explicit MultiSgdUpdate(Precision precision)
      : UpdateOperation(precision, kHasMomentum ? Ports{kLastStep} : Ports{},
                        kIsPreloaded ? Ports{kRates, kDecays} : Ports{}) {}

  void declare(Declaration& op) override {
    const char* name = kHasMomentum ? "sgd_mom_update" : "sgd_update";
    declare_several(op, kIsPreloaded ? "preloaded_multi_" : "multi_", name,
                    fmt::format("Applies {} to several weights.", name));
    if (!kIsPreloaded) {
      op.attribute(kRates.name, lrs, kRates.doc).required();
      op.attribute(kDecays.name, wds, kDecays.doc).required();
    }
    if (kHasMomentum) rule.declare(op);
    declare_scale(op);
    declare_limit(op);
    declare_count(op, "num_weights");
  }

  void configure(Signature& signature) override {
    UpdateOperation::configure(signature);
    if (kIsPreloaded) return;
    require_one_per_weight(kRates.name, lrs.size());
    require_one_per_weight(kDecays.name, wds.size());
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    UpdateOperation::infer_shapes(shapes);
    for (size_t i = count_ * group_size(); i < shapes.input_count(); ++i) {
      shapes.set_input(i, {count_});
    }
  }

  Values step(size_t index, const Operands& group, std::span<const Value> shared) const override {
    const Value rate = kIsPreloaded ? element(shared[0], index) : Value();
    const Value decay = kIsPreloaded ? element(shared[1], index) : Value();
    return fused(group, [&](const Operands& x) {
      if (!kIsPreloaded) return rule(x, {lrs[index], scale_, wds[index], limit_});
      const DType dtype = x.weight.dtype();
      return rule(x, {cast(rate, dtype), scale_, cast(decay, dtype), limit_});
    });
  }
};

struct AdamWUpdate : UpdateOperation {
  AdamDecay decay;

  explicit AdamWUpdate(Precision precision)
      : UpdateOperation(precision, {kMean, kVariance},
                        {{"rescale_grad",
                          "One number that multiplies the gradient. If it is 0 or not finite, "
                          "nothing changes."}}) {}

  void infer_shapes(ShapeFacts& shapes) const override {
    UpdateOperation::infer_shapes(shapes);
    const size_t scale = shapes.input_count() - 1;
    if (shapes.input(scale) != Shape{}) shapes.set_input(scale, {1});
  }

  Values update(const Operands& group, const Value& given_scale, double lr, double wd,
                double eta) const {
    const Value scale = reshape(given_scale, Shape{});
    return fuse([&] {
      const Operands x = widened(group);
      const Values results =
          adamw_rule(x, {lr, cast(scale, x.weight.dtype()), wd, limit_}, decay, eta);
      const Value is_usable =
          less(abs(scale), std::numeric_limits<double>::infinity()) * not_equal(scale, 0);
      return only_if(is_usable, narrowed(results, group), group);
    });
  }
};

struct SingleAdamWUpdate : AdamWUpdate {
  double lr = 0;
  double wd = 0;
  double eta = 0;

  using AdamWUpdate::AdamWUpdate;

  void declare(Declaration& op) override {
    declare_one(
        op, "_", "adamw_update",
        "A step of AdamW: weight - eta * (lr * mean / (sqrt(var) + epsilon) + wd * weight).");
    op.attribute("lr", lr, "The learning rate.").required();
    decay.declare(op);
    op.attribute("wd", wd, "Weight decay, which is applied apart from the gradient.");
    op.attribute("eta", eta, "Multiplies the whole step.").required();
    declare_limit(op);
  }

  Values step(size_t /*index*/, const Operands& group,
              std::span<const Value> shared) const override {
    return update(group, shared[0], lr, wd, eta);
  }
};

struct MultiAdamWUpdate : AdamWUpdate {
  std::vector<double> lrs;
  std::vector<double> wds;
  std::vector<double> etas;

  using AdamWUpdate::AdamWUpdate;

  void declare(Declaration& op) override {
    declare_several(op, "_multi_", "adamw_update", "Applies _adamw_update to several weights.");
    op.attribute("lrs", lrs, "The learning rate of each weight.").required();
    decay.declare(op);
    op.attribute("wds", wds, "The decay of each weight.").required();
    op.attribute("etas", etas, "The multiplier of each weight's whole step.").required();
    declare_limit(op);
    declare_count(op, "num_weights");
  }

  void configure(Signature& signature) override {
    UpdateOperation::configure(signature);
    require_one_per_weight("lrs", lrs.size());
    require_one_per_weight("wds", wds.size());
    require_one_per_weight("etas", etas.size());
  }

  Values step(size_t index, const Operands& group, std::span<const Value> shared) const override {
    return update(group, shared[0], lrs[index], wds[index], etas[index]);
  }
};

const BothPrecisions<MultiSgdUpdate<false, false>> multi_sgd;
const BothPrecisions<MultiSgdUpdate<false, true>> multi_sgd_mom;
const BothPrecisions<MultiSgdUpdate<true, false>> preloaded_multi_sgd;
const BothPrecisions<MultiSgdUpdate<true, true>> preloaded_multi_sgd_mom;
const BothPrecisions<SingleAdamWUpdate> adamw;
const BothPrecisions<MultiAdamWUpdate> multi_adamw;

}  // namespace
}  // namespace moxie
