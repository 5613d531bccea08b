// moxie train

#include <algorithm>
#include <cmath>
#include <random>

#include "commands.h"
#include "data.h"
#include "model.h"
#include "networks.h"
#include "progress.h"
#include "text.h"

namespace moxie::cli {
namespace {

RowReader open_labelled(const DataFlags& data, const CsvFlags& csv, Split split,
                        std::string_view label_flag) {
  RowReader reader(data, csv, split);
  if (!reader.has_labels()) {
    fail("'{}' needs labels; name their file with {}", reader.files().data, label_flag);
  }
  return reader;
}

// Moves a random share of the rows out, since a file may well be sorted by label.
Rows hold_out(Rows& rows, double share, int seed) {
  Rows held{.count = std::llround(share * rows.count)};
  if (held.count == 0 || held.count == rows.count) {
    fail("--holdout {} of {} rows leaves none to {}", share, rows.count,
         held.count == 0 ? "validate on" : "train on");
  }
  const int64_t width = std::ssize(rows.values) / rows.count;
  std::mt19937_64 random(seed);
  for (int64_t i = 0; i < held.count; ++i) {
    const auto chosen = static_cast<int64_t>(random() % rows.count);
    const auto row = rows.values.begin() + chosen * width;
    held.values.insert(held.values.end(), row, row + width);
    held.labels.push_back(rows.labels[chosen]);
    const int64_t last = --rows.count;
    if (chosen != last) std::copy_n(rows.values.begin() + last * width, width, row);
    rows.labels[chosen] = rows.labels[last];
  }
  rows.values.resize(rows.count * width);
  rows.labels.resize(rows.count);
  return held;
}

struct Batches {
  Iterator iterator;  // null if there are no rows
  int64_t rows = 0;
  int64_t batch_size = 0;
};

Batches make_batches(Rows&& source, const Shape& row_shape, int64_t batch_size, bool shuffle) {
  const Rows rows = std::move(source);  // freed here, once the library has its copy
  if (rows.count == 0) return {};
  Batches batches{.rows = rows.count, .batch_size = std::min(batch_size, rows.count)};
  const Array data = make_array(with_batch_axis(rows.count, row_shape), rows.values);
  const Array labels = make_array({rows.count}, rows.labels);
  const NDArrayHandle handles[] = {data, labels};
  Options options{{"batch_size", std::to_string(batches.batch_size)},
                  {"shuffle", shuffle ? "1" : "0"},
                  {"last_batch_handle", "pad"}};
  check(MoxieArrayIteratorCreate(1, &handles[0], 1, &handles[1], options.size(), options.keys(),
                                 options.values(), batches.iterator.out()));
  return batches;
}

// The number of classes that the model tells apart. Throws if it is not a classifier.
int64_t class_count(const Model& model, const Summary& summary) {
  const auto output = summary.shape(summary.outputs.front());
  if (!output) fail("cannot infer the shape of the model's output from that of its input");
  if (model.labels().size() != 1 || output->size() != 2 || output->back() < 2) {
    fail(
        "expected a classifier, with one label and a score for each of several classes, but the "
        "model takes {} labels and gives the shape {}",
        model.labels().size(), to_text(*output));
  }
  return output->back();
}

Metric make_metric(const char* name) {
  Metric metric;
  check(MoxieMetricCreate(name, 0, nullptr, nullptr, metric.out()));
  return metric;
}

double value_of(const Metric& metric) {
  double value = 0;
  check(MoxieMetricGet(metric, &value));
  return value;
}

class Trainer {
 public:
  Trainer(const TrainFlags& flags, Module module, Batches training, Batches validation)
      : flags_(flags),
        module_(std::move(module)),
        training_(std::move(training)),
        validation_(std::move(validation)) {
    check(MoxieOptimizerGetLearningRate(optimizer_, &first_rate_));
    first_rate_ = flags.learning_rate.value_or(first_rate_);
    check(MoxieModuleSetOptimizer(module_, optimizer_));
  }

  // Trains for the epochs after `saved`, saving each. Returns the last that was saved.
  int64_t run(int64_t saved) {
    last_epoch_ = saved + flags_.epochs;
    for (epoch_ = saved + 1; epoch_ <= last_epoch_ && !stop_requested(); ++epoch_) {
      if (!fit_epoch()) break;
      const double seconds = clock_.seconds();
      check(MoxieModuleSaveCheckpoint(module_, flags_.output.c_str(), epoch_));
      saved = epoch_;
      std::string line = fmt::format("{}  loss {:.4f}  accuracy {:.4f}", title(), value_of(loss_),
                                     value_of(accuracy_));
      if (validation_.iterator) line += fmt::format("  validation {:.4f}", validate());
      fmt::println("{}  {} samples/s", line, with_commas(std::llround(training_.rows / seconds)));
      std::fflush(stdout);
    }
    return saved;
  }

 private:
  std::string title() const { return fmt::format("epoch {}/{}", epoch_, last_epoch_); }

  // False if it was stopped before the end.
  bool fit_epoch() {
    const double rate = first_rate_ * std::pow(flags_.decay, epoch_ - 1);
    check(MoxieOptimizerSetLearningRate(optimizer_, rate));
    ProgressBar bar(title());
    clock_ = Stopwatch();
    int64_t done = 0;
    auto after_batch = [&](int64_t batches) {
      done = std::min(batches * training_.batch_size, training_.rows);
      if (bar.is_due()) draw(bar, done);
      return stop_requested() ? MOXIE_STOP : MOXIE_CONTINUE;
    };
    const MoxieFitCallback callback = [](void* closure, int64_t, int64_t batches) -> int {
      try {
        return (*static_cast<decltype(after_batch)*>(closure))(batches);
      } catch (const std::exception&) {
        return -1;  // no exception may cross the ABI; this makes the fit fail
      }
    };
    const MoxieMetric metrics[] = {loss_, accuracy_};
    check(MoxieModuleFit(module_, training_.iterator, std::ssize(metrics), metrics, epoch_,
                         epoch_ + 1, callback, nullptr, &after_batch));
    return done == training_.rows;
  }

  void draw(ProgressBar& bar, int64_t done) const {
    const double speed = done / clock_.seconds();
    const double left = static_cast<double>(last_epoch_ - epoch_ + 1) * training_.rows - done;
    bar.draw(static_cast<double>(done) / training_.rows,
             fmt::format("accuracy {:.3f}  {:>6} samples/s  {} left", value_of(accuracy_),
                         with_commas(std::llround(speed)), as_duration(left / speed)));
  }

  double validate() const {
    const MoxieMetric metric = accuracy_;
    check(MoxieModuleScore(module_, validation_.iterator, -1, 1, &metric));
    return value_of(accuracy_);
  }

  const TrainFlags& flags_;
  Module module_;
  Batches training_;
  Batches validation_;
  Optimizer optimizer_ = make_optimizer(flags_.optimizer);
  Metric loss_ = make_metric("cross-entropy");
  Metric accuracy_ = make_metric("accuracy");
  double first_rate_ = 0;
  int64_t epoch_ = 0;
  int64_t last_epoch_ = 0;
  Stopwatch clock_;  // since the start of the epoch
};

Trainer make_trainer(const TrainFlags& flags, const ModelFiles& files) {
  RowReader reader = open_labelled(flags.data, flags.csv, Split::kTrain, "--label-file");
  Rows training = reader.read(INT64_MAX);

  const std::string& name = flags.model.names.front();
  Model model = files.symbol.empty()
                    ? Model(built_in_network(name, std::max<int64_t>(reader.classes_seen(), 2)))
                    : Model::load(files, name);
  if (model.output_count() != 1) {
    fail("expected a model with one output, found {}", model.output_count());
  }
  model.ensure_loss();
  const Shape row_shape = model.row_shape(flags.model, reader.row_shape(), reader.files().data);
  model.declare_row_shape(row_shape);

  const int64_t batch_size = flags.model.batch_size.value_or(kDefaultBatchSize);
  const Shape batch = with_batch_axis(std::min(batch_size, training.count), row_shape);
  const Summary summary = model.summarize_batch(batch, reader.files().data);
  const int64_t classes = class_count(model, summary);
  reader.require_classes(classes);

  Rows validation;
  if (flags.holdout > 0) validation = hold_out(training, flags.holdout, flags.seed);
  if (!flags.validation.path.empty()) {
    RowReader other = open_labelled(flags.validation, flags.csv, Split::kTest, "--val-label-file");
    if (element_count(other.row_shape()) != element_count(row_shape)) {
      fail("'{}' has {} values in a row, but '{}' has {}", other.files().data,
           element_count(other.row_shape()), reader.files().data, element_count(row_shape));
    }
    other.require_classes(classes);
    validation = other.read(INT64_MAX);
  }

  check(MXRandomSeed(flags.seed));
  Module module = model.bind({{model.only_input(), batch}});
  fmt::println("Training {} ({} parameters) on {} rows of {} classes{}",
               printable(files.params.empty() ? name : files.params),
               with_commas(summary.parameters.value_or(0)), with_commas(training.count), classes,
               validation.count ? ", validating on " + with_commas(validation.count) : "");
  std::fflush(stdout);
  return {flags, std::move(module), make_batches(std::move(training), row_shape, batch_size, true),
          make_batches(std::move(validation), row_shape, batch_size, false)};
}

}  // namespace

void train(const TrainFlags& flags) {
  // Here a built-in name always means a new network, even beside checkpoints of that name.
  const bool is_new = flags.model.names.size() == 1 && is_built_in(flags.model.names.front());
  if (is_new && flags.model.epoch) {
    fail("--epoch chooses a checkpoint to start from; did you mean --epochs?");
  }
  const ModelFiles files = is_new ? ModelFiles() : find_model(flags.model, Companion::kSymbol);
  const int64_t start = prepare_checkpoints(flags.output, files);
  Trainer trainer = make_trainer(flags, files);

  defer_stop_signals();
  const int64_t saved = trainer.run(start);
  const std::string checkpoint = printable(params_path(flags.output, saved));
  if (stop_requested()) {
    fmt::println(stderr, "moxie: stopped; {}",
                 saved > 0 ? "the last checkpoint is " + checkpoint : "no epoch was complete");
    stop();
  }
  fmt::println("Saved {}", checkpoint);
}

}  // namespace moxie::cli
