#include "trainer.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "files.h"
#include "model.h"
#include "text.h"

namespace moxie::cli {
namespace {

// Smaller gains in the validation's loss do not count as better. The second is of a mean square, in
// variances of the label.
constexpr double kLeastCrossEntropyGain = 1e-3;
constexpr double kLeastSquareGain = 1e-5;

}  // namespace

Trainer::Trainer(const TrainFlags& flags, const Plan& plan, const Labels& labels, Workers workers,
                 Module module, Batches training, Batches validation)
    : flags_(flags),
      plan_(plan),
      predicts_numbers_(labels.kind == Labels::Kind::kNumbers),
      workers_(std::move(workers)),
      module_(std::move(module)),
      training_(std::move(training)),
      validation_(std::move(validation)),
      optimizer_(make_optimizer(flags.optimizer)),
      training_metrics_(make_metrics()),
      validation_metrics_(make_metrics()),
      saved_(plan.saved_epoch) {
  check(MoxieOptimizerGetLearningRate(optimizer_, &first_rate_));
  first_rate_ = flags.learning_rate.value_or(first_rate_);
  check(MoxieModuleSetOptimizer(module_, optimizer_));
  check(MoxieModuleSetKVStore(module_, workers_.store()));
  workers_.shard(training_);
  // With too few rows to divide, each worker validates on all.
  if (validation_.rows >= workers_.count()) workers_.shard(validation_);
  if (validation_.iterator) watch_validation(predicts_numbers_ ? labels.scaling.deviation[0] : 1);
  history_.names = {predicts_numbers_ ? "rmse" : "loss", predicts_numbers_ ? "mae" : "accuracy"};
  history_.load(flags.output + "-history.csv", saved_);
  if (plan.resumes) {
    int64_t epoch = 0;
    int64_t batches = 0;
    check(MoxieModuleResumeTraining(module_, training_.iterator, flags.output.c_str(), saved_,
                                    &epoch, &batches));
  }
}

Trainer::Metrics Trainer::make_metrics() const {
  Metrics metrics;
  check(MoxieMetricCreate(predicts_numbers_ ? "mse" : "cross-entropy", 0, nullptr, nullptr,
                          metrics[0].out()));
  check(MoxieMetricCreate(predicts_numbers_ ? "mae" : "accuracy", 0, nullptr, nullptr,
                          metrics[1].out()));
  return metrics;
}

Scores Trainer::scores_of(const Metrics& metrics) const {
  Scores scores{};
  for (size_t i = 0; i < scores.size(); ++i) check(MoxieMetricGet(metrics[i], &scores[i]));
  if (predicts_numbers_) scores[0] = std::sqrt(scores[0]);
  return scores;
}

std::string Trainer::to_text(const Scores& scores, std::string_view prefix) const {
  std::string text;
  for (size_t i = 0; i < scores.size(); ++i) {
    text += fmt::format(
        "  {}{} {}", prefix, history_.names[i],
        predicts_numbers_ ? fmt::format("{:#.6g}", scores[i]) : fmt::format("{:.4f}", scores[i]));
  }
  return text;
}

std::string Trainer::title(int64_t epoch) const {
  return fmt::format("epoch {}/{}", epoch, plan_.last_epoch);
}

void Trainer::watch_validation(double deviation) {
  Options options;
  if (plan_.patience) {
    const double gain =
        predicts_numbers_ ? kLeastSquareGain * deviation * deviation : kLeastCrossEntropyGain;
    options = {{"patience", std::to_string(*plan_.patience)}, {"min_delta", fmt::to_string(gain)}};
  }
  const MoxieMetric metrics[] = {validation_metrics_[0], validation_metrics_[1]};
  check(MoxieModuleSetValidation(module_, validation_.iterator, std::ssize(metrics), metrics,
                                 options.size(), options.keys(), options.values()));
}

int64_t Trainer::run() {
  if (saved_ >= plan_.last_epoch) return saved_;
  using Hooks = std::array<Callback, 2>;
  Hooks hooks = {Callback([this](int64_t epoch, int64_t batches) {
                   show_progress(epoch, batches);
                   return !stop_requested();
                 }),
                 Callback([this](int64_t epoch, int64_t /*batches*/) {
                   finish_epoch(epoch);
                   start_epoch(epoch + 1);
                   return !stop_requested();
                 })};
  const MoxieMetric metrics[] = {training_metrics_[0], training_metrics_[1]};
  start_epoch(saved_ + 1);
  const int status = MoxieModuleFit(
      module_, training_.iterator, std::ssize(metrics), metrics, saved_ + 1, plan_.last_epoch + 1,
      Callback::call,
      [](void* first, int64_t epoch, int64_t batches) {
        return Callback::call(static_cast<Callback*>(first) + 1, epoch, batches);
      },
      hooks.data());
  bar_.reset();
  hooks[1].check(0);
  hooks[0].check(status);

  report_skipped(training_.iterator);
  if (validation_.iterator) report_skipped(validation_.iterator);
  const auto best = std::ranges::find(history_.epochs, saved_, &History::Epoch::number);
  if (plan_.patience && !stop_requested() && best != history_.epochs.end() && best->validation) {
    fmt::println("The best was epoch {}:{}", saved_, to_text(*best->validation, "val_").substr(1));
  }
  return saved_;
}

void Trainer::start_epoch(int64_t epoch) {
  check(MoxieOptimizerSetLearningRate(optimizer_, first_rate_ * std::pow(flags_.decay, epoch - 1)));
  clock_ = Stopwatch();
}

void Trainer::show_progress(int64_t epoch, int64_t batches) {
  seconds_ = clock_.seconds();
  if (!bar_) bar_.emplace(title(epoch));
  if (!bar_->is_due()) return;
  const auto rows = static_cast<double>(training_.rows);
  const double done = std::min(static_cast<double>(batches * training_.batch_size), rows);
  const double speed = done / seconds_;
  // How many epochs early stopping will take is not known.
  const int64_t epochs = plan_.patience ? 1 : plan_.last_epoch - epoch + 1;
  bar_->draw(done / rows,
             fmt::format("{} {:.3f}  {:>6} samples/s  {} left", history_.names[1],
                         scores_of(training_metrics_)[1], with_commas(std::llround(speed)),
                         as_duration((static_cast<double>(epochs) * rows - done) / speed)));
}

void Trainer::finish_epoch(int64_t epoch) {
  bar_.reset();
  History::Epoch result{epoch, scores_of(training_metrics_)};
  if (validation_.iterator) result.validation = scores_of(validation_metrics_);
  history_.epochs.push_back(result);
  save(epoch);
  fmt::println("{}{}{}  {} samples/s", title(epoch), to_text(result.training, ""),
               result.validation ? to_text(*result.validation, "val_") : "",
               with_commas(std::llround(static_cast<double>(training_.rows) / seconds_)));
  std::fflush(stdout);
}

void Trainer::save(int64_t epoch) {
  const std::string& prefix = flags_.output;
  int64_t best = epoch;
  double value = 0;
  if (plan_.patience) check(MoxieModuleGetBestEpoch(module_, &best, &value));
  if (best == epoch) {
    check(MoxieModuleSaveTraining(module_, training_.iterator, prefix.c_str(), epoch));
    const int64_t before = std::exchange(saved_, epoch);
    std::remove(workers_.own_file(state_path(prefix, before)).c_str());
    if (workers_.leads() && plan_.patience && (before > plan_.saved_epoch || plan_.resumes)) {
      std::remove(params_path(prefix, before).c_str());
    }
  }
  if (!workers_.leads()) return;
  write_file(prefix + "-history.csv", history_.to_csv());
  write_file(prefix + "-curve.svg", draw_learning_curve(history_, prefix, saved_));
}

}  // namespace moxie::cli
