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

void Trainer::set_kvstore(std::shared_ptr<const KVStore> store) {
  const std::lock_guard lock(exchange_mutex_);
  Exchange::connect(exchange_, std::move(store));
  shared_.clear();
  if (exchange_) share_parameters();
}

// Nothing keeps the names themselves apart.
std::string Trainer::name_in_job(size_t position) const {
  return fmt::format("{} (number {})", parameters_[position].name, position);
}

void Trainer::share_parameters() {
  std::vector<dist::Named> values;
  std::set<size_t> added;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (shared_.contains(i) || !parameters_[i].parameter->has_value()) continue;
    values.push_back({name_in_job(i), parameters_[i].value().array});
    added.insert(i);
  }
  exchange_->share(values);
  shared_.merge(added);
}

void Trainer::require_own_state() const {
  const std::lock_guard lock(exchange_mutex_);
  MOXIE_REQUIRE(!exchange_ || exchange_->is_synchronous(), ErrorKind::kNotImplemented,
                "the state of an asynchronous trainer is divided among the workers, and can be "
                "neither saved nor loaded");
}

void Trainer::save(const std::string& path) const {
  require_own_state();
  updater_.save(path);
}

void Trainer::load(const std::string& path) {
  require_own_state();
  updater_.load(path);
}

void Trainer::step(int64_t batch_size, bool skips_stale) {
  MOXIE_REQUIRE(batch_size > 0, ErrorKind::kValue, "expected a batch size of at least 1, found {}",
                batch_size);
  std::vector<std::pair<int64_t, autograd::Tracked>> due;
  std::vector<TrainedWeight> weights;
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
    if (!is_fresh) continue;
    Array gradient = value.origin.node->leaf()->gradient;
    // An updater takes rescale_grad in place of the batch size, where Gluon applies both.
    if (has_own_scale_) {
      gradient = invoke("_div_scalar", {gradient}, {{"scalar", std::to_string(batch_size)}})[0];
    }
    weights.push_back({name_in_job(i), {options.lr_mult, options.wd_mult}, value.array, gradient});
    due.emplace_back(i, std::move(value));
  }

  const std::lock_guard lock(exchange_mutex_);
  const bool updates_here = !exchange_ || exchange_->is_synchronous();
  if (exchange_) share_parameters();
  if (exchange_ && updates_here) {
    exchange_->begin_step(batch_size);
    exchange_->sum(weights);
  } else if (exchange_) {
    exchange_->serve(updater_.optimizer(), weights);
    exchange_->update(weights, batch_size);
  }
  for (size_t i = 0; i < due.size(); ++i) {
    const auto& [index, value] = due[i];
    if (updates_here) {
      parameters_[index].in_context([&](Parameter&) {
        updater_.update(index, value.array, weights[i].gradient, batch_size);
      });
    }
    value.origin.node->leaf()->has_fresh_gradient = false;
  }
}

}  // namespace moxie::nn
