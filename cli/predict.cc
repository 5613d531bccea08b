// moxie predict

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "commands.h"
#include "dataset.h"
#include "preparation.h"
#include "text.h"

namespace moxie::cli {
namespace {

using Kind = Labels::Kind;
using Values = std::span<const float>;

// How many values each output has for a row.
std::vector<int64_t> output_widths(const Summary& summary, int64_t batch_size) {
  std::vector<int64_t> widths;
  for (const Summary::Entry& output : summary.outputs) {
    const auto shape = summary.shape(output);
    if (!shape) fail("cannot infer the shape of the model's output from that of its input");
    if (batch_size > 1 && (shape->empty() || shape->front() != batch_size)) {
      fail(
          "output {} has the shape {}, which does not start with the batch size {}; use "
          "--batch-size 1",
          widths.size(), to_text(*shape), batch_size);
    }
    widths.push_back(element_count(*shape) / batch_size);
  }
  return widths;
}

// Best first; of equal scores, the lower class.
std::vector<int64_t> top_classes(Values scores, int64_t count) {
  std::vector<int64_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::partial_sort(classes, classes.begin() + count, [&](int64_t a, int64_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  classes.resize(count);
  return classes;
}

std::string class_name(const std::vector<std::string>& names, int64_t number) {
  return names.empty() ? std::to_string(number) : csv_cell(names.at(number));
}

// Prints a line of CSV for each row, and keeps the score.
class Printer {
 public:
  Printer(const PredictFlags& flags, const Dataset& data, std::vector<int64_t> widths,
          std::vector<std::string> names)
      : flags_(flags), data_(data), widths_(std::move(widths)), names_(std::move(names)) {
    if (widths_.size() > 1) {
      if (!flags.raw) fail("the model has {} outputs; use --raw", widths_.size());
    } else if (widths_[0] == 1) {
      if (flags.top > 1) fail("--top {}: the model gives one number, not classes", flags.top);
      has_labels_ = data.labels.kind == Kind::kNumbers;
    } else {
      if (flags.top > widths_[0]) fail("--top {}: the model has {} classes", flags.top, widths_[0]);
      has_labels_ = data.labels.kind == Kind::kClasses;
      match_classes();
    }
  }

  void print_header() const {
    fmt::print("{}{}", data_.row_title(), has_labels_ ? ",label" : "");
    if (flags_.raw) {
      for (size_t output = 0; output < widths_.size(); ++output) {
        for (int64_t i = 0; i < widths_[output]; ++i) fmt::print(",output{}_{}", output, i);
      }
    } else {
      fmt::print("{}", widths_[0] == 1 ? ",prediction" : ",class,score");
      for (int64_t rank = 2; rank <= flags_.top; ++rank) fmt::print(",class{0},score{0}", rank);
    }
    fmt::print("\n");
  }

  // `outputs` are those of the whole batch.
  void print_row(uint64_t index, float label, const std::vector<std::vector<float>>& outputs,
                 int64_t row) {
    const auto part = [&](size_t i) {
      return Values(outputs[i]).subspan(row * widths_[i], widths_[i]);
    };
    const Values scores = part(0);
    std::string line = csv_cell(data_.row_name(index));
    if ((has_labels_ || !flags_.raw) &&
        std::ranges::any_of(scores, [](float x) { return std::isnan(x); })) {
      fail("the model gives NaN for {} {}", data_.row_title(), line);
    }
    if (has_labels_) line += "," + keep_score(label, scores);
    if (flags_.raw || widths_[0] == 1) {
      for (size_t i = 0; i < outputs.size(); ++i)
        line += fmt::format(",{}", fmt::join(part(i), ","));
    } else {
      for (const int64_t best : top_classes(scores, flags_.top)) {
        line += fmt::format(",{},{}", class_name(names_, best), scores[best]);
      }
    }
    fmt::println("{}", line);
  }

  void print_score() const {
    if (rows_ == 0) return;
    std::fflush(stdout);
    const auto rows = static_cast<double>(rows_);
    if (widths_[0] == 1) {
      fmt::println(stderr, "rmse {:.6g}  mae {:.6g} ({} rows)", std::sqrt(squares_ / rows),
                   errors_ / rows, rows_);
    } else {
      fmt::println(stderr, "accuracy {:.4f} ({} of {} rows)", static_cast<double>(correct_) / rows,
                   correct_, rows_);
    }
  }

 private:
  // Finds the model's number for each of the data's classes.
  void match_classes() {
    if (!names_.empty() && std::ssize(names_) != widths_[0]) {
      fail("the model has {} classes, but its synset has {} names; name another with --synset",
           widths_[0], names_.size());
    }
    const Labels& labels = data_.labels;
    if (labels.names.empty()) {
      require_classes(data_, widths_[0]);
      expected_.resize(labels.classes);
      std::iota(expected_.begin(), expected_.end(), 0);
    } else {
      expected_ = match_names(labels.names, names_, widths_[0]);
      // Subfolders need not be classes.
      has_labels_ = !flags_.data.table.label.empty() ||
                    std::ranges::any_of(expected_, [](int64_t number) { return number >= 0; });
    }
  }

  // Returns the label as text.
  std::string keep_score(float label, Values scores) {
    ++rows_;
    if (widths_[0] == 1) {
      const double error = std::abs(static_cast<double>(scores[0]) - label);
      errors_ += error;
      squares_ += error * error;
      return fmt::to_string(label);
    }
    const auto number = static_cast<int64_t>(label);
    correct_ += top_classes(scores, 1).front() == expected_.at(number) ? 1 : 0;
    return class_name(data_.labels.names.empty() ? names_ : data_.labels.names, number);
  }

  const PredictFlags& flags_;
  const Dataset& data_;
  std::vector<int64_t> widths_;
  std::vector<std::string> names_;  // of the model's classes
  bool has_labels_ = false;
  std::vector<int64_t> expected_;
  int64_t rows_ = 0;
  int64_t correct_ = 0;
  double errors_ = 0;
  double squares_ = 0;
};

std::vector<std::vector<float>> run(const Module& module, NDArrayHandle batch) {
  check(MoxieModuleForward(module, 1, &batch, 0, nullptr, 0));
  int64_t count = 0;
  const NDArrayHandle* handles = nullptr;
  check(MoxieModuleGetOutputs(module, &count, &handles));
  std::vector<std::vector<float>> outputs;
  for (const Array& output : std::vector<Array>(handles, handles + count)) {
    outputs.push_back(values_of(output));
  }
  return outputs;
}

}  // namespace

void predict(const PredictFlags& flags) {
  const std::string& name = flags.model.names.front();
  const ModelFiles files = find_model(flags.model, Companion::kEither);
  if (files.params.empty()) fail("found no weights for '{}'; name its .params file too", name);
  Model model = Model::load(files, name);

  const auto data = open_dataset(flags.data, {.kind = kind_of(model), .recipe = recipe_of(model)});
  const Shape row_shape = model.row_shape(flags.model, data->row_shape, data->path);
  standardize_as_asked(model, flags.data.images, row_shape);
  const Batches batches = data->open(
      {.row_shape = row_shape, .batch_size = flags.model.batch_size.value_or(kDefaultBatchSize)});
  const Shape batch_shape = with_batch_axis(batches.batch_size, row_shape);
  const Summary summary = model.summarize_batch(batch_shape, data->path);
  const Module module = model.bind({{model.only_input(), batch_shape}}, flags.model);
  const std::string synset = flags.synset.empty() ? find_synset(files) : flags.synset;
  Printer printer(flags, *data, output_widths(summary, batches.batch_size),
                  synset.empty() ? std::vector<std::string>() : read_lines(synset));

  Batch batch = next_batch(batches.iterator);
  printer.print_header();
  for (; batch.data; batch = next_batch(batches.iterator)) {
    const auto outputs = run(module, batch.data);
    const std::vector<float> labels = values_of(batch.labels);
    uint64_t* indices = nullptr;
    uint64_t count = 0;
    check(MXDataIterGetIndex(batches.iterator, &indices, &count));
    for (int64_t row = 0; row < batches.batch_size - batch.padding; ++row) {
      printer.print_row(indices[row], labels.at(row), outputs, row);
    }
  }
  report_skipped(batches.iterator);
  printer.print_score();
}

}  // namespace moxie::cli
