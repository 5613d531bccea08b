#include "train/resume.h"

#include "train/job_loops.h"
#include "train/previous_parameters.h"
#include "train/state_file.h"

namespace moxie {
namespace {

std::string state_path(const std::string& prefix, int epoch) {
  const std::string params = checkpoint_params_path(prefix, epoch);
  return params.substr(0, params.rfind('.')) + ".state";
}

std::string worker_state_path(const std::string& prefix, int epoch, int rank) {
  return fmt::format("{}.{}", state_path(prefix, epoch), rank);
}

// No file is replaced until the state, and whatever `save_others` saves, are written in full.
void save_state(const std::string& path, const TrainingState& state,
                FunctionRef<void()> save_others) {
  AtomicFile file = in_file(path, [&] { return AtomicFile(path); });
  in_file(path, [&] {
    write_training_state(file, state);
    file.finish();
  });
  save_others();
  in_file(path, [&] { file.commit(); });
}

std::vector<ExchangeState> exchange_states(Module& module) {
  std::vector<ExchangeState> states;
  for (const ParameterSet* set : module.parameter_sets()) {
    const auto held = set->lock();
    const std::shared_ptr<Exchange>& exchange = set->store()->exchange;
    states.push_back(exchange ? exchange->state() : ExchangeState());
  }
  return states;
}

// Replaces what rank 0's state says of rank 0 alone. A job of another size starts every worker from
// that, and without the residuals of compression.
void take_own_state(TrainingState& state, const std::string& prefix, int epoch) {
  const dist::Job* job = dist::Job::joined();
  const int workers = job ? job->size() : 1;
  if (workers != state.workers) {
    for (const ExchangeState& exchange : std::exchange(state.exchanges, {})) {
      MOXIE_REQUIRE(
          exchange.shard.empty(), ErrorKind::kValue,
          "expected the {} workers among which the optimizer's state is divided, found {}",
          state.workers, workers);
    }
    if (state.progress && state.workers > 1 && job && job->rank() != 0)
      state.progress->metrics.clear();
  } else if (job && job->rank() != 0) {
    const std::string path = worker_state_path(prefix, epoch, job->rank());
    TrainingState own = in_file(path, [&] { return read_training_state(path); });
    MOXIE_REQUIRE(own.parameters_checksum == state.parameters_checksum, ErrorKind::kValue,
                  "expected {} to be of the same checkpoint, found one of another",
                  quoted_path(path));
    own.updaters = std::move(state.updaters);
    if (own.progress && state.progress) own.progress->best = std::move(state.progress->best);
    state = std::move(own);
  }
}

}  // namespace

void save_training(Module& module, const Iterator* iterator, const std::string& prefix, int epoch) {
  const std::string place = fmt::format("the saving of epoch {}", epoch);
  meet_workers(module, place);
  const Checkpoint checkpoint{module.symbol(), module.parameters()};
  TrainingState state{module.updater_states(), checksum_of(checkpoint.parameters), random_state()};
  if (iterator) state.iterator = iterator->position();
  module.with_fit_state([&](const FitState& fit) { state.progress = fit.progress; });
  const auto save_all = [&] {
    const std::string path = state_path(prefix, epoch);
    save_over_previous(checkpoint_params_path(prefix, epoch), path, [&] {
      save_state(path, state, [&] { save_checkpoint(prefix, epoch, checkpoint); });
    });
  };
  const std::shared_ptr<Exchange> exchange = exchange_of(module);
  if (!exchange) return save_all();

  dist::Job& job = exchange->job();
  state.workers = job.size();
  state.exchanges = exchange_states(module);
  if (job.rank() != 0) {
    state.updaters.clear();
    if (state.progress) state.progress->best.reset();
    save_state(worker_state_path(prefix, epoch, job.rank()), state, [] {});
  }
  job.barrier(place);
  if (job.rank() == 0) save_all();
  job.barrier(place);
}

FitProgress resume_training(Module& module, Iterator* iterator, const std::string& prefix,
                            int epoch) {
  const std::string path = state_path(prefix, epoch);
  const std::string params_path = checkpoint_params_path(prefix, epoch);
  const Parameters parameters = load_parameters_of_state(params_path, path);
  return in_file(path, [&] {
    TrainingState state = read_training_state(path);
    MOXIE_REQUIRE(state.parameters_checksum, ErrorKind::kValue,
                  "expected the state of a module, found that of an updater");
    MOXIE_REQUIRE(
        state.parameters_checksum == in_file(params_path, [&] { return checksum_of(parameters); }),
        ErrorKind::kValue,
        "expected the state that was saved with {}, found one saved with other parameters: one of "
        "the two files has been replaced or damaged",
        quoted_path(params_path));
    take_own_state(state, prefix, epoch);
    MOXIE_REQUIRE(!iterator || state.iterator, ErrorKind::kValue,
                  "expected the position of an iterator, found a state that was saved without one");

    const auto before = iterator ? std::optional(iterator->position()) : std::nullopt;
    try {
      if (iterator) iterator->seek(*state.iterator);
      module.restore(by_name(parameters), state.updaters);
    } catch (...) {
      if (before) iterator->seek(*before);
      throw;
    }
    const std::vector<ParameterSet*> sets = module.parameter_sets();
    state.exchanges.resize(sets.size());
    for (size_t i = 0; i < sets.size(); ++i) {
      const auto held = sets[i]->lock();
      sets[i]->store()->resumed_exchange = std::move(state.exchanges[i]);
    }
    // Last, since an iterator may draw random numbers while it seeks.
    restore_random_state(state.random);
    // Without its iterator, an epoch that was under way can only start again.
    if (!iterator && state.progress) state.progress->batches = 0;
    module.with_fit_state([&](FitState& fit) {
      fit.progress = state.progress;
      fit.is_resumed = true;
      fit.resumed_position = state.iterator;
    });
    return state.progress.value_or(FitProgress{epoch});
  });
}

}  // namespace moxie
