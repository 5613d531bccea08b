#include "train/updater.h"

#include <cmath>

#include "base/text.h"
#include "ops/eager.h"

namespace moxie {
namespace {

// An Update's state is these scalars, the optimizer's coefficients, and then its arrays for each
// weight in turn.
enum Scalar : uint8_t { kLearningRate, kGradientScale, kFirstCoefficient };

// What differs from one weight to the next.
struct WeightSettings {
  double rate_multiplier;
  double weight_decay;
};

double multiplier(const Node& variable, std::string_view key, double otherwise) {
  const auto found = variable.attributes.find(key);
  if (found == variable.attributes.end()) return otherwise;
  const auto number = parse_real(found->second);
  MOXIE_REQUIRE(number && std::isfinite(*number), ErrorKind::kValue,
                "{}: expected a number for {}, found {}", variable.describe(), key,
                quoted(found->second));
  return *number;
}

WeightSettings settings_of(const Node& variable, const Optimizer& optimizer) {
  const bool decays = variable.name.ends_with("_weight") || variable.name.ends_with("_gamma");
  return {multiplier(variable, "__lr_mult__", 1),
          multiplier(variable, "__wd_mult__", decays ? 1 : 0) * optimizer.weight_decay()};
}

void update_weights(const Optimizer& optimizer, const std::vector<WeightSettings>& settings,
                    Values& weights, const Values& gradients, Values& state) {
  const size_t count = optimizer.state_count();
  const size_t scalar_count = state.size() - weights.size() * count;
  const std::span coefficients = std::span(state).first(scalar_count).subspan(kFirstCoefficient);
  for (size_t i = 0; i < weights.size(); ++i) {
    const std::span own = std::span(state).subspan(scalar_count + i * count, count);
    const Values results = optimizer.update(
        {weights[i], gradients[i], own},
        {state[kLearningRate], state[kGradientScale], coefficients, settings[i].rate_multiplier,
         settings[i].weight_decay, optimizer.gradient_limit(), weights[i].dtype()});
    weights[i] = results[0];
    std::copy(results.begin() + 1, results.end(), own.begin());
  }
}

}  // namespace

Updater::Updater(std::shared_ptr<const Optimizer> optimizer,
                 const std::vector<const Parameter*>& trained, const Device& device)
    : optimizer_(std::move(optimizer)),
      device_(device),
      coefficients_(optimizer_->coefficients(1, {})) {
  Update update;
  for (size_t i = 0; i < kFirstCoefficient + coefficients_.size(); ++i) {
    update.state.emplace_back(TensorType{}, device);
  }
  std::vector<WeightSettings> settings;
  for (const Parameter* parameter : trained) {
    update.trained.push_back(parameter->position);
    settings.push_back(settings_of(*parameter->variable, *optimizer_));
    for (size_t i = 0; i < optimizer_->state_count(); ++i) {
      update.state.push_back(Array::zeros(parameter->type, device));
    }
  }
  update.rule = [optimizer = optimizer_, settings = std::move(settings)](
                    Values& weights, const Values& gradients, Values& state) {
    update_weights(*optimizer, settings, weights, gradients, state);
  };
  update_ = std::make_shared<const Update>(std::move(update));
}

void Updater::set_scalars(int64_t batch_size) const {
  const auto set = [&](size_t scalar, float value) {
    update_->state[scalar].copy_from_host(&value, 1);
  };
  set(kLearningRate, optimizer_->schedule().rate(optimizer_->learning_rate(), number_) *
                         optimizer_->rate_correction(number_));
  set(kGradientScale, optimizer_->gradient_scale(batch_size));
  for (size_t i = 0; i < coefficients_.size(); ++i) set(kFirstCoefficient + i, coefficients_[i]);
}

void Updater::advance() { coefficients_ = optimizer_->coefficients(++number_, coefficients_); }

void Updater::step(Executor& executor, int64_t batch_size) {
  set_scalars(batch_size);
  executor.step(update_);
  advance();
}

void Updater::apply(const Bindings& bindings, int64_t batch_size) {
  set_scalars(batch_size);
  const size_t count = update_->trained.size();
  std::vector<Array> operands;  // gradients, weights, state
  for (const size_t i : update_->trained) operands.push_back(bindings.gradients[i]);
  for (const size_t i : update_->trained) operands.push_back(bindings.arguments[i]);
  operands.insert(operands.end(), update_->state.begin(), update_->state.end());

  const std::vector<Array> results = evaluate_eagerly(device_, operands, [&](const Values& in) {
    const Values gradients(in.begin(), in.begin() + count);
    Values changed(in.begin() + count, in.begin() + 2 * count);
    Values state(in.begin() + 2 * count, in.end());
    update_->rule(changed, gradients, state);
    changed.insert(changed.end(), state.begin(), state.end());
    return changed;
  });
  for (size_t i = 0; i < results.size(); ++i) operands[count + i].copy_from(results[i]);
  advance();
}

}  // namespace moxie
