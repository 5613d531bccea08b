#include "train/parameters.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "array/sparse.h"
#include "base/text.h"
#include "graph/inference.h"
#include "ops/eager.h"
#include "train/inputs.h"

namespace moxie {
namespace {

constexpr size_t kMostNamesInMessage = 5;

void require_distinct_names(const Graph& graph) {
  std::set<std::string_view> names;
  for (const Node* variable : graph.variables()) {
    MOXIE_REQUIRE(names.insert(variable->name).second, ErrorKind::kValue,
                  "expected each variable to have a name of its own, found two called {}",
                  quoted(variable->name));
  }
}

double annotated(const Node& variable, std::string_view key, double otherwise) {
  const auto found = variable.attributes.find(key);
  if (found == variable.attributes.end()) return otherwise;
  const auto number = parse_real(found->second);
  MOXIE_REQUIRE(number && std::isfinite(*number), ErrorKind::kValue,
                "{}: expected a number for {}, found {}", variable.describe(), key,
                quoted(found->second));
  return *number;
}

TrainedWeight to_train(const Parameter& parameter) {
  const Node& variable = *parameter.variable;
  const Weight& weight = *parameter.weight;
  const bool decays = variable.name.ends_with("_weight") || variable.name.ends_with("_gamma");
  return {variable.name,
          {weight.rate_multiplier.value_or(annotated(variable, "__lr_mult__", 1)),
           weight.decay_multiplier.value_or(annotated(variable, "__wd_mult__", decays ? 1 : 0))},
          weight.value,
          weight.gradient};
}

}  // namespace

ArrayMap by_name(Parameters parameters) {
  parameters.arguments.merge(parameters.auxiliary_states);
  return std::move(parameters.arguments);
}

std::string list_names(std::span<const std::string> names) {
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), kMostNamesInMessage))) {
    shown.push_back(quoted(name));
  }
  const size_t more = names.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

ParameterSet::ParameterSet(const Graph& graph, std::shared_ptr<WeightStore> store,
                           std::span<const size_t> inputs, std::span<const std::string> fixed_names)
    : graph_(graph), store_(std::move(store)) {
  require_distinct_names(graph);
  std::set<const Node*> fixed;
  for (const std::string& name : fixed_names) {
    fixed.insert(graph.variables()[position_of(graph.variables(), name, "fixed parameter")]);
  }
  const auto held = lock();
  for (const bool is_auxiliary : {false, true}) {
    const auto& variables = is_auxiliary ? graph.auxiliary_states() : graph.arguments();
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!is_auxiliary && std::ranges::find(inputs, i) != inputs.end()) continue;
      parameters_.push_back({variables[i], is_auxiliary, i,
                             is_auxiliary || fixed.contains(variables[i]),
                             &store_->weights[variables[i]->name]});
    }
  }
}

std::vector<TensorType> ParameterSet::infer(std::vector<Shape> shapes,
                                            std::vector<DType> dtypes) const {
  // The inputs speak first, so that a mismatch is laid at a parameter and not at an operator.
  shapes = infer_shapes(graph_, std::move(shapes));
  for (const Parameter& parameter : parameters_) {
    const Array& value = parameter.weight->value;
    if (value.is_none()) continue;
    const size_t entry = graph_.entry_id(*parameter.variable);
    MOXIE_REQUIRE(shapes[entry].merge(value.shape()), ErrorKind::kValue,
                  "parameter {}: expected shape {} for inputs of these shapes, found {}",
                  quoted(parameter.name()), shapes[entry], value.shape());
    dtypes[entry] = value.dtype();
  }
  return infer_completely(graph_, std::move(shapes), std::move(dtypes));
}

void ParameterSet::settle(const std::vector<TensorType>& types) {
  for (const Parameter& parameter : parameters_) {
    parameter.weight->type = types[graph_.entry_id(*parameter.variable)];
  }
}

void ParameterSet::check(const ArrayMap& values) const {
  for (const Parameter& parameter : parameters_) {
    const auto found = values.find(parameter.name());
    if (found == values.end()) continue;
    const Array& given = found->second;
    const TensorType& type = parameter.weight->type;
    given.wait_to_read();
    MOXIE_REQUIRE(!type.shape.has_rank() || given.type() == type, ErrorKind::kValue,
                  "parameter {}: expected {}, found {}", quoted(parameter.name()), type,
                  given.type());
  }
}

void ParameterSet::assign(const ArrayMap& values) {
  for (const Parameter& parameter : parameters_) {
    const auto found = values.find(parameter.name());
    if (found == values.end()) continue;
    Array& value = parameter.weight->value;
    if (value.type() != found->second.type()) value = Array(found->second.type(), store_->device);
    value.copy_from(found->second);
    parameter.weight->is_shared = false;
  }
}

void ParameterSet::require_values() const {
  std::vector<std::string> missing;
  for (const Parameter& parameter : parameters_) {
    if (parameter.weight->value.is_none()) missing.push_back(parameter.name());
  }
  MOXIE_REQUIRE(missing.empty(),
                "expected parameters that have been initialized or set, found no value for {}",
                list_names(missing));
}

Bindings ParameterSet::bindings() const {
  require_values();
  Bindings result;
  if (store_->loss_scale) result.loss_scale = store_->loss_scale->factor();
  result.arguments.resize(graph_.arguments().size());
  result.auxiliary_states.resize(graph_.auxiliary_states().size());
  for (const Parameter& parameter : parameters_) {
    (parameter.is_auxiliary ? result.auxiliary_states : result.arguments)[parameter.position] =
        parameter.weight->value;
  }
  return result;
}

std::vector<const Parameter*> ParameterSet::trained() const {
  require_values();
  std::vector<const Parameter*> result;
  for (const Parameter& parameter : parameters_) {
    if (parameter.is_trained()) result.push_back(&parameter);
  }
  return result;
}

std::vector<Array> ParameterSet::gradients(std::span<const StorageType> storage) {
  std::vector<Array> result(graph_.arguments().size());
  for (const Parameter* parameter : trained()) {
    Weight& weight = *parameter->weight;
    if (weight.gradient.type() != weight.value.type()) {
      weight.gradient =
          zeros_stored_as(storage.empty() ? StorageType::kDense : storage[parameter->position],
                          weight.value.type(), store_->device);
    }
    result[parameter->position] = weight.gradient;
  }
  return result;
}

Updater& ParameterSet::updater() const {
  MOXIE_REQUIRE(store_->updater,
                "expected a module with an optimizer, found one that has none yet");
  return *store_->updater;
}

void ParameterSet::share_weights() {
  Exchange* const exchange = store_->exchange.get();
  if (!exchange) return;
  // All workers must see an overflow in time to skip the same update.
  MOXIE_REQUIRE(
      !store_->loss_scale || (exchange->is_synchronous() && !exchange->is_compressed()),
      ErrorKind::kNotImplemented,
      "precision float16 needs a synchronous store without compression; bfloat16 does not");
  require_values();
  // Those of other modules too, since workers may begin with different buckets.
  std::vector<dist::Named> assigned;
  for (const auto& [name, weight] : store_->weights) {
    if (!weight.is_shared && !weight.value.is_none()) assigned.push_back({name, weight.value});
  }
  exchange->share(assigned);
  for (const dist::Named& each : assigned) store_->weights[each.name].is_shared = true;
  if (!store_->updater) return;
  if (!exchange->is_synchronous()) {
    std::vector<TrainedWeight> weights;
    for (const Parameter* parameter : trained()) weights.push_back(to_train(*parameter));
    exchange->serve(updater().optimizer(), weights);
  }
  if (auto resumed = std::exchange(store_->resumed_exchange, {})) {
    exchange->restore(std::move(*resumed));
  }
}

void ParameterSet::step(Executor& executor, int64_t examples) {
  Exchange* const exchange = store_->exchange.get();
  if (plan_version_ != store_->settings_version) {
    std::vector<TrainedWeight> weights;
    std::vector<size_t> positions;
    for (const Parameter* parameter : trained()) {
      weights.push_back(to_train(*parameter));
      positions.push_back(parameter->position);
    }
    plan_ = updater().plan(weights, std::move(positions));
    if (store_->loss_scale) plan_ = store_->loss_scale->guard(*plan_);
    if (exchange) plan_ = exchange->overlap_sum(*plan_, weights);
    plan_version_ = store_->settings_version;
  }
  updater().step(executor, plan_, exchange ? exchange->begin_step(examples) : examples);
  for (const Parameter& parameter : parameters_) parameter.weight->gradient_examples = 0;
}

void ParameterSet::before_backward(GradientRequest request) {
  if (request != GradientRequest::kAdd) return;
  for (const Parameter* parameter : trained()) {
    const Weight& weight = *parameter->weight;
    if (weight.gradient_examples > 0) continue;
    move_into(weight.gradient, zeros_stored_as(weight.gradient.storage_type(),
                                               weight.gradient.type(), store_->device));
  }
}

void ParameterSet::after_backward(GradientRequest request, int64_t examples) {
  for (const Parameter* parameter : trained()) {
    int64_t& count = parameter->weight->gradient_examples;
    count = request == GradientRequest::kAdd ? count + examples : examples;
  }
}

bool ParameterSet::update() {
  const std::vector<const Parameter*> candidates = trained();
  std::vector<TrainedWeight> weights;
  int64_t examples = 0;
  for (const Parameter* parameter : candidates) {
    if (parameter->weight->gradient_examples == 0) continue;
    examples = std::max(examples, parameter->weight->gradient_examples);
    weights.push_back(to_train(*parameter));
  }
  if (weights.empty()) return candidates.empty();
  Updater& own = updater();
  Exchange* const exchange = store_->exchange.get();
  share_weights();
  for (TrainedWeight& weight : weights) {
    if (exchange) weight.gradient = stored_as(weight.gradient, StorageType::kDense);
  }
  if (exchange && exchange->is_synchronous()) {
    examples = exchange->begin_step(examples);
    exchange->sum(weights);
  }
  if (exchange && !exchange->is_synchronous()) {
    exchange->update(weights, examples);
  } else {
    const std::optional<LossScale>& scale = store_->loss_scale;
    own.apply(weights, examples, own.updates() + 1, scale ? scale->admit(weights) : Array());
  }
  for (const Parameter* parameter : candidates) parameter->weight->gradient_examples = 0;
  return true;
}

UpdaterState ParameterSet::updater_state() const {
  UpdaterState state = updater().state();
  if (store_->loss_scale) state.loss_scale = store_->loss_scale->state();
  std::set<std::string_view> own;
  for (const Parameter& parameter : parameters_) own.insert(parameter.name());
  std::erase_if(state.arrays, [&](const auto& entry) { return !own.contains(entry.first); });
  return state;
}

void ParameterSet::restore_updater(const UpdaterState& state) {
  for (const Parameter& parameter : parameters_) {
    updater().forget(parameter.name());
    parameter.weight->gradient_examples = 0;
  }
  ++store_->settings_version;
  updater().restore(state);
  if (store_->loss_scale) store_->loss_scale->restore(state.loss_scale);
}

}  // namespace moxie
