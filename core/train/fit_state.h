// What a module remembers about fitting: how to validate, and how far it has come.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/checkpoint.h"
#include "io/iterator.h"
#include "train/metric.h"

namespace moxie {

class Initializer;

// Scoring after each epoch, and stopping when the first metric no longer improves.
struct Validation {
  std::shared_ptr<Iterator> iterator;
  std::vector<std::shared_ptr<Metric>> metrics;  // at least one
  bool higher_is_better = false;
  double least_gain = 0;
  std::optional<int64_t> patience;  // epochs in a row that may bring no gain
  bool restores_best = false;
};

struct BestEpoch {
  int64_t epoch = 0;
  double value = 0;
  ArrayMap parameters;  // empty unless they are to be restored
};

struct FitProgress {
  int64_t epoch = 0;                 // the one that is under way, or comes next
  int64_t batches = 0;               // of it that are done
  std::vector<MetricState> metrics;  // of an epoch that is under way
  std::optional<BestEpoch> best;
  int64_t epochs_without_gain = 0;
  std::optional<IteratorPosition> validation_position;
};

struct FitState {
  std::shared_ptr<const Initializer> initializer;  // for parameters that have no value yet
  std::optional<Validation> validation;
  std::optional<FitProgress> progress;  // of the latest fit
  bool is_resumed = false;              // the next fit goes on from `progress`
  std::optional<IteratorPosition> resumed_position;
};

}  // namespace moxie
