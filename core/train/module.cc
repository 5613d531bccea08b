#include "train/module.h"

#include "base/text.h"

namespace moxie {
namespace {

void check_against_values(const UpdaterState& state, const ArrayMap& values) {
  for (const auto& [name, arrays] : state.arrays) {
    const auto value = values.find(name);
    MOXIE_REQUIRE(value != values.end(), ErrorKind::kValue,
                  "expected optimizer state only for parameters, found some for {}", quoted(name));
    for (const Array& array : arrays) {
      MOXIE_REQUIRE(array.type() == value->second.type(), ErrorKind::kValue,
                    "parameter {}: expected optimizer state of {}, found {}", quoted(name),
                    value->second.type(), array.type());
    }
  }
}

}  // namespace

int64_t Feed::example_count() const {
  if (examples) return *examples;
  return !data.empty() && data[0].shape().rank() > 0 ? data[0].shape()[0] : 1;
}

std::vector<Array> Module::step(const Feed& feed) {
  std::vector<Array> results = forward(feed, true);
  backward({});
  update();
  return results;
}

void Module::update() {
  for (ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    MOXIE_REQUIRE(set->update(), "expected a backward before each update");
  }
}

void Module::initialize(const Initializer& initializer) {
  ArrayMap values;
  for (const ParameterSet* set : parameter_sets()) {
    for (const Parameter& parameter : set->all()) {
      // An initializer may be the user's, and may use the module, so it runs without the lock.
      auto held = set->lock();
      const Weight weight = *parameter.weight;
      held.unlock();
      if (!weight.value.is_none()) continue;
      MOXIE_REQUIRE(weight.type.shape.has_rank(),
                    "the shape of parameter {} is unknown: bind the module before initializing it",
                    quoted(parameter.name()));
      values[parameter.name()] = initializer.initial_value(
          {parameter.name(), weight.type, set->store()->device, parameter.variable->attributes});
    }
  }
  set_parameters(values, {.allow_missing = true});
}

void Module::check_names(const ArrayMap& values, Leniency leniency) {
  std::vector<const Node*> variables;
  std::vector<std::string> missing;
  for (const ParameterSet* set : parameter_sets()) {
    std::ranges::copy(set->graph().variables(), std::back_inserter(variables));
    for (const Parameter& parameter : set->all()) {
      if (!values.contains(parameter.name())) missing.push_back(parameter.name());
    }
  }
  // Some checkpoints hold arrays for the inputs too, which do no harm.
  if (!leniency.allow_extra) {
    for (const auto& entry : values) position_of(variables, entry.first, "parameter");
  }
  MOXIE_REQUIRE(leniency.allow_missing || missing.empty(), ErrorKind::kValue,
                "expected a value for every parameter, found none for {}", list_names(missing));
}

void Module::set_parameters(const ArrayMap& values, Leniency leniency) {
  check_names(values, leniency);
  for (const ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    set->check(values);
  }
  for (ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    set->assign(values);
  }
}

Parameters Module::parameters() {
  Parameters copies;
  for (const ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    set->require_values();
    for (const Parameter& parameter : set->all()) {
      (parameter.is_auxiliary ? copies.auxiliary_states : copies.arguments)
          .emplace(parameter.name(), parameter.weight->value.clone(Device{}));
    }
  }
  return copies;
}

NamedArrays Module::gradients() {
  NamedArrays result;
  for (ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    const std::vector<Array> arrays = set->gradients();
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i].is_none()) continue;
      result.names.push_back(set->graph().arguments()[i]->name);
      result.arrays.push_back(arrays[i]);
    }
  }
  return result;
}

void Module::set_optimizer(const std::shared_ptr<Optimizer>& optimizer) {
  for (const ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    WeightStore& store = *set->store();
    store.updater.emplace(optimizer, store.device);
    ++store.settings_version;
  }
}

std::shared_ptr<Optimizer> Module::optimizer() {
  const ParameterSet& set = *parameter_sets().front();
  const auto held = set.lock();
  const std::optional<Updater>& updater = set.store()->updater;
  return updater ? updater->optimizer() : nullptr;
}

void Module::set_kvstore(const std::shared_ptr<const KVStore>& kvstore) {
  for (const ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    WeightStore& store = *set->store();
    const std::shared_ptr<Exchange> before = store.exchange;
    Exchange::connect(store.exchange, kvstore);
    if (store.exchange == before) continue;
    for (auto& [name, weight] : store.weights) weight.is_shared = false;
    ++store.settings_version;
  }
}

void Module::set_multipliers(std::string_view name, std::optional<double> rate,
                             std::optional<double> decay) {
  Multipliers{rate.value_or(1), decay.value_or(1)}.check();
  std::vector<std::string> names;
  for (const ParameterSet* set : parameter_sets()) {
    for (const Parameter& parameter : set->all()) {
      if (names.emplace_back(parameter.name()) != name) continue;
      const auto held = set->lock();
      if (rate) parameter.weight->rate_multiplier = rate;
      if (decay) parameter.weight->decay_multiplier = decay;
      ++set->store()->settings_version;
      return;
    }
  }
  fail(ErrorKind::kValue, "expected the name of a parameter, found {}{}", quoted(name),
       suggest(name, names));
}

std::vector<UpdaterState> Module::updater_states() {
  std::vector<UpdaterState> states;
  for (const ParameterSet* set : parameter_sets()) {
    const auto held = set->lock();
    states.push_back(set->updater_state());
  }
  return states;
}

void Module::restore(const ArrayMap& values, std::span<const UpdaterState> states) {
  const std::vector<ParameterSet*> sets = parameter_sets();
  MOXIE_REQUIRE(states.size() == sets.size(), ErrorKind::kValue,
                "expected the state of a module of {} stages, found that of one of {}", sets.size(),
                states.size());
  std::vector<std::shared_ptr<Optimizer>> optimizers;
  std::shared_ptr<Optimizer> made;  // for all the stages that had the same
  for (size_t i = 0; i < sets.size(); ++i) {
    const UpdaterState& state = states[i];
    if (!made || made->name() != state.optimizer || made->options() != state.options) {
      made = make_optimizer(state.optimizer, state.options);
    }
    const auto held = sets[i]->lock();
    const std::optional<Updater>& own = sets[i]->store()->updater;
    Updater::check(state, *optimizers.emplace_back(own ? own->optimizer() : made));
    check_against_values(state, values);
  }
  set_parameters(values);
  for (size_t i = 0; i < sets.size(); ++i) {
    const auto held = sets[i]->lock();
    WeightStore& store = *sets[i]->store();
    if (!store.updater) store.updater.emplace(optimizers[i], store.device);
    sets[i]->restore_updater(states[i]);
    restore_learning_rate(*optimizers[i], states[i]);
  }
}

void Module::with_fit_state(FunctionRef<void(FitState&)> use) {
  const std::lock_guard lock(fit_mutex_);
  use(fit_state_);
}

}  // namespace moxie
