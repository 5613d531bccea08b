// The .state file: what resuming needs, besides the parameters. docs/formats.md has the layout.
#pragma once

#include "base/file.h"
#include "base/random.h"
#include "train/exchange.h"
#include "train/fit_state.h"

namespace moxie {

struct TrainingState {
  std::vector<UpdaterState> updaters;
  // The rest is a module's, and is left out of the file without this checksum.
  std::optional<uint32_t> parameters_checksum;
  RandomState random;
  std::optional<IteratorPosition> iterator;
  std::optional<FitProgress> progress;
  // Of a distributed job: its size, and this worker's state for each set of parameters.
  int64_t workers = 1;
  std::vector<ExchangeState> exchanges;
};

// Of names, types and values, so it does not depend on how they were stored.
uint32_t checksum_of(const Parameters& parameters);

// Callers name the file in errors.
void write_training_state(AtomicFile& file, const TrainingState& state);
TrainingState read_training_state(const std::string& path);

}  // namespace moxie
