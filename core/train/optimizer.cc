#include "train/optimizer.h"

#include <cmath>

#include "train/catalog.h"

namespace moxie {
namespace {

struct Sgd : Optimizer {
  double momentum = 0;

  Sgd() : Optimizer(0.01) {}

  void declare(Schema& schema) {
    declare_common(schema);
    schema.attribute("momentum", momentum, "Share of the last step that is kept.").range(0, 1);
  }

  size_t state_count() const override { return momentum == 0 ? 0 : 1; }

  Values rule(const Value& weight, const Value& gradient, std::span<const Value> state,
              const StepTerms& terms) const override {
    return SgdRule{momentum}({weight, gradient, state}, terms);
  }
};

struct Adam : Optimizer {
  AdamDecay decay;

  Adam() : Optimizer(0.001) {}

  void declare(Schema& schema) {
    declare_common(schema);
    decay.declare(schema);
  }

  size_t state_count() const override { return 2; }

  double rate_of_update(int64_t number) const override {
    MOXIE_REQUIRE(decay.beta1 < 1 && decay.beta2 < 1, ErrorKind::kValue,
                  "optimizer 'adam': expected beta1 and beta2 below 1, found {} and {}",
                  decay.beta1, decay.beta2);
    return learning_rate() * std::sqrt(1 - std::pow(decay.beta2, number)) /
           (1 - std::pow(decay.beta1, number));
  }

  Values rule(const Value& weight, const Value& gradient, std::span<const Value> state,
              const StepTerms& terms) const override {
    return adam_rule({weight, gradient, state}, terms, decay);
  }
};

constexpr CatalogEntry<Optimizer> kOptimizers[] = {
    {"adam", make_configured<Optimizer, Adam>},
    {"sgd", make_configured<Optimizer, Sgd>},
};

}  // namespace

void Optimizer::set_learning_rate(double rate) {
  MOXIE_REQUIRE(rate >= 0 && std::isfinite(rate), ErrorKind::kValue,
                "expected a finite learning rate of at least 0, found {}", rate);
  std::atomic_ref(learning_rate_).store(rate);
}

void Optimizer::declare_common(Schema& schema) {
  schema.attribute("learning_rate", learning_rate_, "The size of a step.").at_least(0);
  schema.attribute("wd", weight_decay_, "This times the weight is added to its gradient.")
      .at_least(0);
  schema.attribute("rescale_grad", gradient_scale_,
                   "Gradients are first multiplied by this; by default, 1 / batch size.");
  schema.attribute("clip_gradient", gradient_limit_,
                   "The greatest magnitude of an element of a gradient, if positive.");
}

std::shared_ptr<Optimizer> make_optimizer(std::string_view name, const AttributeMap& attributes) {
  auto optimizer = make_from_catalog<Optimizer>(kOptimizers, "optimizer", name, attributes);
  // What a Schema's closed ranges let through fails here, and not in the middle of a fit.
  for (const auto& [key, text] : attributes) {
    MOXIE_REQUIRE(std::isfinite(parse_real(text).value_or(0)), ErrorKind::kValue,
                  "optimizer {}: expected a finite number for {}, found {}", quoted(name),
                  quoted(key), quoted(text));
  }
  optimizer->rate_of_update(1);
  return optimizer;
}

}  // namespace moxie
