#include "train/indexed_updater.h"

#include "base/file.h"
#include "base/text.h"
#include "train/state_file.h"

namespace moxie {

void IndexedUpdater::set_optimizer(std::shared_ptr<Optimizer> optimizer) {
  const std::lock_guard lock(mutex_);
  std::map<int64_t, UpdaterState> states = loaded_;
  for (const auto& [index, updater] : updaters_) {
    if (updater.updates() > 0) states[index] = updater.state();
  }
  for (auto& [index, state] : states) {
    Updater::check(state, *optimizer);
    state.options = optimizer->options();
  }
  optimizer_ = std::move(optimizer);
  updaters_.clear();
  loaded_ = std::move(states);
}

void IndexedUpdater::set_multipliers(int64_t index, const Multipliers& multipliers) {
  multipliers.check();
  const std::lock_guard lock(mutex_);
  multipliers_[index] = multipliers;
}

void IndexedUpdater::update(int64_t index, const Array& weight, const Array& gradient,
                            int64_t batch_size) {
  MOXIE_REQUIRE(!weight.is_none() && is_floating(weight.dtype()), ErrorKind::kType,
                "weight {}: expected an array of floating-point numbers, found {}", index,
                weight.type());
  MOXIE_REQUIRE(gradient.type() == weight.type(), ErrorKind::kValue,
                "weight {}: expected a gradient of {}, found {}", index, weight.type(),
                gradient.type());
  MOXIE_REQUIRE(batch_size > 0, ErrorKind::kValue, "expected a batch size of at least 1, found {}",
                batch_size);
  const std::lock_guard lock(mutex_);
  Updater& updater = updaters_.try_emplace(index, optimizer_, weight.device()).first->second;
  if (const auto state = loaded_.extract(index)) updater.restore(state.mapped());
  const TrainedWeight trained{std::to_string(index), multipliers_[index], weight, gradient};
  updater.apply({&trained, 1}, batch_size, std::max(most_updates_, updater.updates() + 1));
  most_updates_ = std::max(most_updates_, updater.updates());
}

std::shared_ptr<Optimizer> IndexedUpdater::optimizer() const {
  const std::lock_guard lock(mutex_);
  return optimizer_;
}

std::vector<UpdaterState> IndexedUpdater::states() const {
  std::vector<UpdaterState> states;
  const std::lock_guard lock(mutex_);
  for (const auto& [index, loaded] : loaded_) {
    states.emplace_back(loaded).learning_rate = optimizer_->learning_rate();
  }
  for (const auto& [index, updater] : updaters_) {
    if (updater.updates() > 0) states.push_back(updater.state());
  }
  return states;
}

void IndexedUpdater::save(const std::string& path) const {
  const TrainingState state{states()};
  in_file(path, [&] {
    AtomicFile file(path);
    write_training_state(file, state);
    file.commit();
  });
}

void IndexedUpdater::restore(std::vector<UpdaterState> states) {
  const std::lock_guard lock(mutex_);
  std::map<int64_t, UpdaterState> loaded;
  int64_t most_updates = 0;
  for (UpdaterState& one : states) {
    Updater::check(one, *optimizer_);
    const auto index =
        one.arrays.size() == 1 ? parse_integer(one.arrays.begin()->first) : std::nullopt;
    MOXIE_REQUIRE(index, ErrorKind::kValue, "expected each state to be that of one index");
    most_updates = std::max(most_updates, one.updates);
    loaded[*index] = std::move(one);
  }
  if (!loaded.empty()) restore_learning_rate(*optimizer_, loaded.begin()->second);
  updaters_.clear();
  loaded_ = std::move(loaded);
  most_updates_ = most_updates;
}

void IndexedUpdater::load(const std::string& path) {
  in_file(path, [&] {
    TrainingState state = read_training_state(path);
    MOXIE_REQUIRE(!state.parameters_checksum, ErrorKind::kValue,
                  "expected the state of an updater, found that of a module");
    restore(std::move(state.updaters));
  });
}

}  // namespace moxie
