#include "train/layers/trainer.h"

#include "base/text.h"
#include "ops/eager.h"

namespace moxie::nn {

Trainer::Trainer(std::shared_ptr<Optimizer> optimizer, NamedParameters parameters)
    : has_own_scale_(optimizer->gradient_scale(1) == optimizer->gradient_scale(2)),
      parameters_(distinct(std::move(parameters))),
      updater_(std::move(optimizer)) {
  MOXIE_REQUIRE(!parameters_.empty(), ErrorKind::kValue,
                "expected parameters to train, found none");
}

void Trainer::step(int64_t batch_size, bool skips_stale) {
  MOXIE_REQUIRE(batch_size > 0, ErrorKind::kValue, "expected a batch size of at least 1, found {}",
                batch_size);
  std::vector<std::pair<int64_t, autograd::Tracked>> due;
  for (int64_t i = 0; i < std::ssize(parameters_); ++i) {
    const NamedParameter& each = parameters_[i];
    const ParameterOptions options = each.parameter->options();
    if (options.grad_req == "null" || (skips_stale && each.parameter->awaits_shape())) continue;
    autograd::Tracked value = each.value();
    const bool is_fresh = value.origin.node && value.origin.node->leaf()->has_fresh_gradient;
    MOXIE_REQUIRE(is_fresh || skips_stale,
                  "parameter {}: expected a gradient from a backward pass since the last step; if "
                  "the pass leaves it out on purpose, ignore stale gradients",
                  quoted(each.name));
    updater_.set_multipliers(i, {options.lr_mult, options.wd_mult});
    if (is_fresh) due.emplace_back(i, std::move(value));
  }
  for (const auto& [index, value] : due) {
    autograd::Leaf& leaf = *value.origin.node->leaf();
    // An updater takes rescale_grad in place of the batch size, where Gluon applies both.
    const Array gradient = has_own_scale_ ? invoke("_div_scalar", {leaf.gradient},
                                                   {{"scalar", std::to_string(batch_size)}})[0]
                                          : leaf.gradient;
    parameters_[index].in_context(
        [&](Parameter&) { updater_.update(index, value.array, gradient, batch_size); });
    leaf.has_fresh_gradient = false;
  }
}

}  // namespace moxie::nn
