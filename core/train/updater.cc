#include "train/updater.h"

#include <cmath>

#include "base/text.h"
#include "ops/eager.h"
#include "ops/sparse/lazy_update.h"

namespace moxie {
namespace {

// These scalars are followed by the optimizer's coefficients.
enum Scalar : uint8_t { kLearningRate, kGradientScale, kFirstCoefficient };

// The new weight, and then its new state.
Values update_weight(const Optimizer& optimizer, const Multipliers& multipliers,
                     std::span<const Value> scalars, const Operands& operands) {
  return optimizer.update(operands, {scalars[kLearningRate], scalars[kGradientScale],
                                     scalars.subspan(kFirstCoefficient), multipliers.rate,
                                     multipliers.decay * optimizer.weight_decay(),
                                     optimizer.gradient_limit(), operands.weight.dtype()});
}

std::map<std::string, std::vector<Array>> copies_on(
    const Device& device, std::map<std::string, std::vector<Array>> arrays) {
  for (auto& [name, own] : arrays) {
    for (Array& array : own) array = array.clone(device);
  }
  return arrays;
}

}  // namespace

void Multipliers::check() const {
  MOXIE_REQUIRE(std::isfinite(rate) && std::isfinite(decay), ErrorKind::kValue,
                "expected finite numbers for lr_mult and wd_mult, found {} and {}", rate, decay);
}

Updater::Updater(std::shared_ptr<Optimizer> optimizer, const Device& device)
    : optimizer_(std::move(optimizer)),
      device_(device),
      coefficients_(optimizer_->coefficients(1, {})) {
  for (size_t i = 0; i < kFirstCoefficient + coefficients_.size(); ++i) {
    scalars_.emplace_back(TensorType{}, device);
  }
}

const std::vector<Array>& Updater::arrays_of(const TrainedWeight& weight) {
  const TensorType& type = weight.value.type();
  std::vector<Array>& arrays = arrays_[weight.name];
  while (arrays.size() < optimizer_->state_count()) arrays.push_back(Array::zeros(type, device_));
  for (const Array& array : arrays) {
    MOXIE_REQUIRE(array.type() == type, ErrorKind::kValue,
                  "weight {}: expected {} like the optimizer's state for it, found {}",
                  quoted(weight.name), array.type(), type);
  }
  return arrays;
}

// The Update's state is the scalars, and then the arrays of each weight in turn.
std::shared_ptr<const Update> Updater::plan(std::span<const TrainedWeight> weights,
                                            std::vector<size_t> positions) {
  Update update{.trained = std::move(positions), .state = scalars_};
  std::vector<Multipliers> multipliers;
  for (const TrainedWeight& weight : weights) {
    multipliers.push_back(weight.multipliers);
    std::ranges::copy(arrays_of(weight), std::back_inserter(update.state));
  }
  update.rule = [optimizer = optimizer_, multipliers, scalar_count = scalars_.size()](
                    Values& values, const Values& gradients, Values& state) {
    const size_t count = optimizer->state_count();
    for (size_t i = 0; i < values.size(); ++i) {
      const std::span own = std::span(state).subspan(scalar_count + i * count, count);
      const Values results =
          update_weight(*optimizer, multipliers[i], std::span(state).first(scalar_count),
                        {values[i], gradients[i], own});
      values[i] = results[0];
      std::copy(results.begin() + 1, results.end(), own.begin());
    }
  };
  return std::make_shared<const Update>(std::move(update));
}

void Updater::set_scalars(int64_t batch_size, int64_t place_in_schedule) const {
  const auto set = [&](size_t scalar, float value) { scalars_[scalar].copy_from_host(&value, 1); };
  set(kLearningRate,
      optimizer_->scheduled_rate(place_in_schedule) * optimizer_->rate_correction(updates_ + 1));
  set(kGradientScale, optimizer_->gradient_scale(batch_size));
  for (size_t i = 0; i < coefficients_.size(); ++i) set(kFirstCoefficient + i, coefficients_[i]);
}

void Updater::advance() {
  ++updates_;
  coefficients_ = optimizer_->coefficients(updates_ + 1, coefficients_);
}

void Updater::step(Executor& executor, const std::shared_ptr<const Update>& plan,
                   int64_t batch_size) {
  set_scalars(batch_size, updates_ + 1);
  executor.step(plan);
  advance();
}

void Updater::apply(std::span<const TrainedWeight> weights, int64_t batch_size,
                    int64_t place_in_schedule, const Array& proceeds) {
  set_scalars(batch_size, place_in_schedule);
  for (const TrainedWeight& weight : weights) {
    // Takes and returns the weight, and then its state.
    const auto rule = [&](const Array& gradient, const std::vector<Array>& changed) {
      std::vector<Array> operands = scalars_;
      if (!proceeds.is_none()) operands.push_back(proceeds);
      operands.push_back(gradient);
      const size_t first = operands.size();
      operands.insert(operands.end(), changed.begin(), changed.end());
      return evaluate_eagerly(device_, operands, [&](const Values& in) {
        const Operands before{in[first], in[first - 1], std::span(in).subspan(first + 1)};
        Values after = update_weight(*optimizer_, weight.multipliers,
                                     std::span(in).first(scalars_.size()), before);
        if (proceeds.is_none()) return after;
        return fuse([&] { return only_if(in[scalars_.size()], after, before); });
      });
    };
    std::vector<Array> changed{weight.value};
    std::ranges::copy(arrays_of(weight), std::back_inserter(changed));
    if (weight.gradient.storage_type() == StorageType::kRowSparse && optimizer_->is_lazy()) {
      update_lazily(changed, weight.gradient, rule);
      continue;
    }
    const std::vector<Array> results = rule(weight.gradient, changed);
    for (size_t i = 0; i < results.size(); ++i) move_into(changed[i], results[i]);
  }
  advance();
}

UpdaterState Updater::state() const {
  return {optimizer_->name(), optimizer_->options(), optimizer_->learning_rate(),
          updates_,           coefficients_,         copies_on(Device{}, arrays_)};
}

void Updater::check(const UpdaterState& state, const Optimizer& optimizer) {
  MOXIE_REQUIRE(state.optimizer == optimizer.name(), ErrorKind::kValue,
                "expected the state of optimizer {}, found that of {}", quoted(optimizer.name()),
                quoted(state.optimizer));
  // The saved options must make an optimizer, and the saved rate must suit it.
  make_optimizer(state.optimizer, state.options)->set_learning_rate(state.learning_rate);
  const size_t coefficient_count = optimizer.coefficients(1, {}).size();
  MOXIE_REQUIRE(state.coefficients.size() == coefficient_count, ErrorKind::kValue,
                "expected {} coefficients of optimizer {}, found {}", coefficient_count,
                quoted(state.optimizer), state.coefficients.size());
  for (const auto& [name, arrays] : state.arrays) {
    MOXIE_REQUIRE(arrays.size() == optimizer.state_count(), ErrorKind::kValue,
                  "expected {} arrays of state for weight {}, found {}: the saved optimizer had "
                  "other options, such as momentum",
                  optimizer.state_count(), quoted(name), arrays.size());
  }
}

void Updater::restore(const UpdaterState& state) {
  for (auto& [name, arrays] : copies_on(device_, state.arrays)) arrays_[name] = std::move(arrays);
  updates_ = state.updates;
  coefficients_ = state.coefficients;
}

void restore_learning_rate(Optimizer& optimizer, const UpdaterState& state) {
  if (make_optimizer(state.optimizer, state.options)->learning_rate() ==
      make_optimizer(optimizer.name(), optimizer.options())->learning_rate()) {
    optimizer.set_learning_rate(state.learning_rate);
  }
}

}  // namespace moxie
