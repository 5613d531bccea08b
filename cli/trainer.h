// The epochs of `moxie train`, with what they show and save.
#pragma once

#include <optional>

#include "dataset.h"
#include "history.h"
#include "progress.h"
#include "workers.h"

namespace moxie::cli {

struct Plan {
  int64_t saved_epoch = 0;  // the one that training follows
  int64_t last_epoch = 0;
  bool resumes = false;
  // With it, training stops early, and only the best epoch stays saved.
  std::optional<int64_t> patience;
};

class Trainer {
 public:
  // The validation's iterator may be null.
  Trainer(const TrainFlags& flags, const Plan& plan, const Labels& labels, Workers workers,
          Module module, Batches training, Batches validation);

  // Returns the latest epoch that is saved, or 0.
  int64_t run();

 private:
  using Metrics = std::array<Metric, 2>;

  Metrics make_metrics() const;
  Scores scores_of(const Metrics& metrics) const;
  std::string to_text(const Scores& scores, std::string_view prefix) const;
  std::string title(int64_t epoch) const;

  void watch_validation(double deviation);
  void start_epoch(int64_t epoch);
  void show_progress(int64_t epoch, int64_t batches);
  void finish_epoch(int64_t epoch);
  void save(int64_t epoch);

  const TrainFlags& flags_;
  Plan plan_;
  bool predicts_numbers_;
  Workers workers_;
  Module module_;
  Batches training_;
  Batches validation_;
  Optimizer optimizer_;
  double first_rate_ = 0;
  Metrics training_metrics_;
  Metrics validation_metrics_;
  History history_;
  int64_t saved_;
  std::optional<ProgressBar> bar_;
  Stopwatch clock_;     // since the start of the epoch
  double seconds_ = 0;  // that its batches have taken
};

}  // namespace moxie::cli
