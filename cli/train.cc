// moxie train

#include <fmt/ranges.h>

#include <algorithm>

#include "commands.h"
#include "networks.h"
#include "preparation.h"
#include "text.h"
#include "trainer.h"

namespace moxie::cli {
namespace {

using Kind = Labels::Kind;

constexpr int64_t kDefaultEpochs = 10;
constexpr int64_t kDefaultPatience = 10;
constexpr int64_t kMostEpochsWithPatience = 100;
constexpr int64_t kLeastRowsToHoldOut = 10;
// A small data set gets smaller batches, or it would have too few updates to learn from.
constexpr int64_t kLeastBatchesInEpoch = 16;
constexpr int64_t kLeastBatchSize = 8;

ModelFiles find_source(const ModelFlags& flags) {
  // Here a built-in name always means a new network, even beside checkpoints of that name.
  const bool is_new =
      flags.names.empty() || (flags.names.size() == 1 && is_built_in(flags.names[0]));
  if (is_new && flags.epoch)
    fail("--epoch chooses a checkpoint to start from; did you mean --epochs?");
  return is_new ? ModelFiles() : find_model(flags, Companion::kSymbol);
}

Batches open_validation(const TrainFlags& flags, const Preparation& job, const Reading& reading) {
  DataFlags source = flags.data;
  source.paths = {flags.validation_path};
  source.label_file = flags.validation_label_file;
  const auto data = open_dataset(source, {.needs_labels = true,
                                          .kind = job.data->labels.kind,
                                          .classes = job.class_names,
                                          .recipe = job.data->recipe});
  if (data->has_images() != job.data->has_images()) {
    fail("'{}' and '{}' are data of different kinds", data->path, job.data->path);
  }
  if (!data->has_images() && element_count(data->row_shape) != element_count(job.row_shape)) {
    fail("'{}' has {} values in a row, but '{}' has {}", data->path, element_count(data->row_shape),
         job.data->path, element_count(job.row_shape));
  }
  require_classes(*data, job.outputs);
  return data->open(reading);
}

// For training, and for validation.
std::pair<Batches, Batches> open_batches(const TrainFlags& flags, const Preparation& job,
                                         int workers) {
  const Dataset& data = *job.data;
  const bool may_hold_out = flags.validation_path.empty() && data.rows >= kLeastRowsToHoldOut;
  Reading reading{
      .row_shape = job.row_shape,
      .batch_size = flags.model.batch_size.value_or(std::clamp(
          data.rows / workers / kLeastBatchesInEpoch, kLeastBatchSize, kDefaultBatchSize)),
      .shuffles = true,
      .augments = !flags.skips_augmenting,
      .holdout = flags.holdout.value_or(may_hold_out ? data.default_holdout : 0),
      .seed = flags.seed};
  Batches training = data.open(reading);
  reading.shuffles = reading.augments = false;
  if (!flags.validation_path.empty())
    return {std::move(training), open_validation(flags, job, reading)};
  reading.takes_held_out = true;
  return {std::move(training), reading.holdout > 0 ? data.open(reading) : Batches()};
}

std::string json_of(SymbolHandle symbol) {
  const char* json = nullptr;
  check(MXSymbolSaveToJSON(symbol, &json));
  return json;
}

// Training must not go on under a prefix whose earlier checkpoints it would make meaningless.
void require_same_job(const Preparation& job, const std::string& prefix, bool resumes) {
  Symbol saved;
  check(MXSymbolCreateFromFile(symbol_path(prefix).c_str(), saved.out()));
  const bool has_other_classes = !job.class_names.empty() && is_file(synset_path(prefix)) &&
                                 read_lines(synset_path(prefix)) != job.class_names;
  if (has_other_classes ||
      (resumes ? json_of(saved) != json_of(job.model.symbol()) : job.has_new_head)) {
    fail(
        "'{}' is of another model, data or classes; {}", symbol_path(prefix),
        resumes ? "--resume needs the command that began the training" : "choose another --output");
  }
}

Plan make_plan(const TrainFlags& flags, int64_t saved_epoch, bool resumes, bool validates) {
  if (flags.patience && !validates) fail("--patience needs --holdout or --val-data");
  Plan plan{.saved_epoch = saved_epoch, .resumes = resumes, .patience = flags.patience};
  if (validates && !flags.epochs && !flags.patience) plan.patience = kDefaultPatience;
  plan.last_epoch = (resumes ? 0 : saved_epoch) +
                    flags.epochs.value_or(plan.patience ? kMostEpochsWithPatience : kDefaultEpochs);
  return plan;
}

void introduce(const Preparation& job, const Summary& summary, int64_t rows,
               int64_t validation_rows) {
  const Dataset& data = *job.data;
  for (const std::string& remark : data.remarks) fmt::println("{}", remark);
  fmt::println(
      "Training {} ({} parameters) on {} {} {}{}", printable(job.name),
      with_commas(summary.parameters.value_or(0)), with_commas(rows),
      data.has_images() ? fmt::format("{}x{} images", job.row_shape[2], job.row_shape[1]) : "rows",
      data.labels.kind == Kind::kNumbers ? "to predict a number"
                                         : fmt::format("of {} classes", job.outputs),
      validation_rows > 0 ? ", validating on " + with_commas(validation_rows) : "");
  if (!job.class_names.empty()) fmt::println("Classes: {}", some_of(job.class_names));
  std::fflush(stdout);
}

Trainer make_trainer(const TrainFlags& flags) {
  Workers workers(flags.job);
  const std::string& prefix = flags.output;
  const ModelFiles files = find_source(flags.model);
  prepare_folder(prefix);
  const auto resumed = flags.resumes ? epoch_to_resume(prefix) : std::nullopt;
  const int64_t saved_epoch = resumed ? *resumed : require_free_prefix(prefix, files);

  check(MXRandomSeed(flags.seed));
  const Preparation job = prepare_training(flags, files);
  if (latest_epoch(prefix)) require_same_job(job, prefix, resumed.has_value());
  auto [training, validation] = open_batches(flags, job, workers.count());
  const Plan plan = make_plan(flags, saved_epoch, resumed.has_value(), validation.rows > 0);
  const Shape batch = with_batch_axis(training.batch_size, job.row_shape);
  Module module = job.model.bind({{job.model.only_input(), batch}}, flags.model);

  introduce(job, job.model.summarize_batch(batch, job.data->path), training.rows, validation.rows);
  if (workers.count() > 1) {
    fmt::println("{} workers, each with {} rows of a batch", workers.count(), training.batch_size);
  }
  workers.meet();  // No file changes until all have looked at them.
  if (workers.leads() && !job.class_names.empty()) {
    write_file(synset_path(prefix), fmt::format("{}\n", fmt::join(job.class_names, "\n")));
  } else if (workers.leads() && !latest_epoch(prefix)) {
    std::remove(synset_path(prefix).c_str());  // of an attempt that failed
  }
  return {flags,
          plan,
          job.data->labels,
          std::move(workers),
          std::move(module),
          std::move(training),
          std::move(validation)};
}

}  // namespace

void train(const TrainFlags& flags) {
  Trainer trainer = make_trainer(flags);
  defer_stop_signals();
  const int64_t saved = trainer.run();
  const std::string checkpoint = printable(params_path(flags.output, saved));
  if (stop_requested()) {
    fmt::println(stderr, "moxie: stopped; {}",
                 saved > 0 ? "--resume goes on from " + checkpoint : "no epoch was complete");
    stop();
  }
  fmt::println("Saved {}; the learning curve is {}-curve.svg", checkpoint, printable(flags.output));
}

}  // namespace moxie::cli
