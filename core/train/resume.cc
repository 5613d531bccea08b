#include "train/resume.h"

#include "train/state_file.h"

namespace moxie {
namespace {

std::string state_path(const std::string& prefix, int epoch) {
  const std::string params = checkpoint_params_path(prefix, epoch);
  return params.substr(0, params.rfind('.')) + ".state";
}

}  // namespace

void save_training(Module& module, const Iterator* iterator, const std::string& prefix, int epoch) {
  const std::string path = state_path(prefix, epoch);
  const Checkpoint checkpoint{module.symbol(), module.parameters()};
  TrainingState state{module.updater_states(), checksum_of(checkpoint.parameters), random_state()};
  if (iterator) state.iterator = iterator->position();
  module.with_fit_state([&](const FitState& fit) { state.progress = fit.progress; });

  // No file is replaced until all three are written in full.
  AtomicFile file = in_file(path, [&] { return AtomicFile(path); });
  in_file(path, [&] {
    write_training_state(file, state);
    file.finish();
  });
  save_checkpoint(prefix, epoch, checkpoint);
  in_file(path, [&] { file.commit(); });
}

FitProgress resume_training(Module& module, Iterator* iterator, const std::string& prefix,
                            int epoch) {
  const std::string path = state_path(prefix, epoch);
  const std::string params_path = checkpoint_params_path(prefix, epoch);
  const Parameters parameters =
      split_parameters(load_params(params_path), quoted_path(params_path));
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
