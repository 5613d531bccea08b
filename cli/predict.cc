// moxie predict

#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "commands.h"
#include "data.h"
#include "model.h"
#include "text.h"

namespace moxie::cli {
namespace {

// Runs batches of up to a fixed size through the predict API.
class BatchRunner {
 public:
  BatchRunner(const Model& model, const std::string& params_path, const Shape& shape)
      : input_(model.only_input()), input_size_(element_count(shape)) {
    const std::string params = read_file(params_path);
    if (params.size() > INT_MAX) fail("'{}' is over the predict API's 2 GiB", params_path);
    if (input_size_ > UINT32_MAX) fail("a batch of {} is too large", to_text(shape));
    const char* json = nullptr;
    check(MXSymbolSaveToJSON(model.symbol(), &json));
    const char* key = input_.c_str();
    const std::vector<uint32_t> extents(shape.begin(), shape.end());
    const uint32_t offsets[] = {0, static_cast<uint32_t>(extents.size())};
    check(MXPredCreate(std::string(json).c_str(), params.data(), static_cast<int>(params.size()),
                       kCpu, 0, 1, &key, offsets, extents.data(), predictor_.out()));
    for (uint32_t i = 0; i < model.output_count(); ++i) add_output(i, shape.front());
  }

  size_t output_count() const { return outputs_.size(); }
  // The values that an output has for each row.
  int64_t width(size_t output) const { return outputs_[output].width; }

  // Zeros fill up a last, short batch.
  void run(std::vector<float> values) {
    values.resize(input_size_);
    check(MXPredSetInput(predictor_, input_.c_str(), values.data(), values.size()));
    check(MXPredForward(predictor_));
    for (uint32_t i = 0; i < outputs_.size(); ++i) {
      check(MXPredGetOutput(predictor_, i, outputs_[i].values.data(), outputs_[i].values.size()));
    }
  }

  std::span<const float> result(size_t output, int64_t row) const {
    return std::span(outputs_[output].values).subspan(row * width(output), width(output));
  }

 private:
  struct Output {
    int64_t width;
    std::vector<float> values;
  };

  void add_output(uint32_t index, int64_t batch_size) {
    uint32_t* extents = nullptr;
    uint32_t rank = 0;
    check(MXPredGetOutputShape(predictor_, index, &extents, &rank));
    const Shape shape(extents, extents + rank);
    if (batch_size > 1 && (shape.empty() || shape.front() != batch_size)) {
      fail(
          "output {} has the shape {}, which does not start with the batch size {}; use "
          "--batch-size 1",
          index, to_text(shape), batch_size);
    }
    const int64_t size = element_count(shape);
    outputs_.push_back({size / batch_size, std::vector<float>(size)});
  }

  std::string input_;
  int64_t input_size_;
  Predictor predictor_;
  std::vector<Output> outputs_;
};

// Best first; of equal scores, the lower class.
std::vector<int64_t> top_classes(std::span<const float> scores, int64_t count, int64_t row) {
  if (std::ranges::any_of(scores, [](float score) { return std::isnan(score); })) {
    fail("the model gives NaN for row {}, so it has no best class", row);
  }
  std::vector<int64_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::partial_sort(classes, classes.begin() + count, [&](int64_t a, int64_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  classes.resize(count);
  return classes;
}

void require_class_scores(const BatchRunner& runner, int64_t top) {
  if (runner.output_count() != 1 || runner.width(0) < 2) {
    fail("the model does not give one score for each of several classes; use --raw, and no labels");
  }
  if (top > runner.width(0)) fail("--top {}: the model has {} classes", top, runner.width(0));
}

void print_header(const PredictFlags& flags, const BatchRunner& runner, bool has_labels) {
  fmt::print("row{}", has_labels ? ",label" : "");
  if (flags.raw) {
    for (size_t output = 0; output < runner.output_count(); ++output) {
      for (int64_t i = 0; i < runner.width(output); ++i) fmt::print(",output{}_{}", output, i);
    }
  } else {
    fmt::print(",class,score");
    for (int64_t rank = 2; rank <= flags.top; ++rank) fmt::print(",class{0},score{0}", rank);
  }
  fmt::print("\n");
}

}  // namespace

void predict(const PredictFlags& flags) {
  const std::string& name = flags.model.names.front();
  const ModelFiles files = find_model(flags.model, Companion::kEither);
  if (files.params.empty()) fail("found no weights for '{}'; name its .params file too", name);
  const Model model = Model::load(files, name);

  RowReader reader(flags.data, flags.csv, Split::kTest);
  const Shape row_shape = model.row_shape(flags.model, reader.row_shape(), reader.files().data);
  Rows rows = reader.read(flags.model.batch_size.value_or(kDefaultBatchSize));
  const int64_t batch_size = rows.count;
  const Shape batch = with_batch_axis(batch_size, row_shape);
  model.summarize_batch(batch, reader.files().data);  // for its check of the shape
  BatchRunner runner(model, files.params, batch);
  if (!flags.raw || reader.has_labels()) {
    require_class_scores(runner, flags.top);
    reader.require_classes(runner.width(0));
  }

  print_header(flags, runner, reader.has_labels());
  int64_t total = 0;
  int64_t correct = 0;
  for (; rows.count > 0; rows = reader.read(batch_size)) {
    runner.run(std::move(rows.values));
    for (int64_t i = 0; i < rows.count; ++i) {
      const std::span<const float> scores = runner.result(0, i);
      std::string line = std::to_string(++total);
      if (reader.has_labels()) {
        const auto label = static_cast<int64_t>(rows.labels[i]);
        line += fmt::format(",{}", label);
        correct += top_classes(scores, 1, total).front() == label;
      }
      if (flags.raw) {
        for (size_t output = 0; output < runner.output_count(); ++output) {
          line += fmt::format(",{}", fmt::join(runner.result(output, i), ","));
        }
      } else {
        for (const int64_t best : top_classes(scores, flags.top, total)) {
          line += fmt::format(",{},{}", best, scores[best]);
        }
      }
      fmt::println("{}", line);
    }
  }

  if (reader.has_labels()) {
    std::fflush(stdout);
    fmt::println(stderr, "accuracy {:.4f} ({} of {} rows)", static_cast<double>(correct) / total,
                 correct, total);
  }
}

}  // namespace moxie::cli
