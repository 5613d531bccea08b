#include "train/metric.h"

#include <cmath>

#include "train/catalog.h"
#include "train/conversion.h"

namespace moxie {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// What an output says about one label: a number for each class.
struct Scores {
  const float* first;
  int64_t count;
  int64_t stride;

  float operator[](int64_t i) const { return first[i * stride]; }
};

// The mean over labels, each of which is the number of a class.
class ClassMetric : public Metric {
 public:
  virtual void declare(Schema& schema) {
    schema.attribute("axis", axis_, "The axis of the output that runs over the classes.");
    schema.attribute("ignore_label", ignored_, "A label that does not count.");
  }

 protected:
  virtual double score(const Scores& scores, int64_t label) const = 0;

  // Calls `score(i, label)` for each label that counts, where i is its flat index.
  template <class Score>
  void add_labels(const std::vector<float>& labels, int64_t rows, int64_t classes, Tally& tally,
                  const Score& score) const {
    for (int64_t i = 0; i < std::ssize(labels); ++i) {
      const float label = labels[i];
      if (ignored_ == label) continue;
      MOXIE_REQUIRE(label >= 0 && label < classes && label == std::trunc(label), ErrorKind::kValue,
                    "row {} of the batch: expected a label that is a whole number from 0 to {}, "
                    "found {}",
                    i / (std::ssize(labels) / rows), classes - 1, label);
      tally.sum += score(i, static_cast<int64_t>(label));
      ++tally.count;
    }
  }

  static std::vector<float> first_rows(const Array& array, int64_t rows) {
    std::vector<float> values;
    read_floats(array.slice(0, rows),
                [&](std::span<const float> all) { values.assign(all.begin(), all.end()); });
    return values;
  }

  void measure(const Array& labels, const Array& output, int64_t rows,
               Tally& tally) const override {
    const Shape& shape = output.shape();
    const int axis = normalize_axis(axis_, shape.rank());
    const int64_t classes = shape[axis];
    const int64_t inner = shape.from(axis + 1).product();
    const int64_t expected = shape.slice(0, axis).product() * inner;
    MOXIE_REQUIRE(labels.shape().count() == expected, ErrorKind::kValue,
                  "expected {} labels for an output of shape {} with classes on axis {}, found "
                  "shape {}",
                  expected, shape, axis, labels.shape());
    const std::vector<float> wanted = first_rows(labels, rows);
    read_floats(output, [&](std::span<const float> values) {
      add_labels(wanted, rows, classes, tally, [&](int64_t i, int64_t label) {
        return score({&values[i / inner * inner * classes + i % inner], classes, inner}, label);
      });
    });
  }

 private:
  int axis_ = 1;
  std::optional<int64_t> ignored_;
};

class Accuracy : public ClassMetric {
  // In a tie the first class wins.
  double score(const Scores& scores, int64_t label) const override {
    int64_t best = 0;
    for (int64_t i = 0; i < scores.count; ++i) {
      if (std::isnan(scores[i])) return kNan;
      if (scores[i] > scores[best]) best = i;
    }
    return best == label ? 1 : 0;
  }

  // An output with the shape of the labels holds classes already.
  void measure(const Array& labels, const Array& output, int64_t rows,
               Tally& tally) const override {
    if (output.shape() != labels.shape()) return ClassMetric::measure(labels, output, rows, tally);
    const std::vector<float> chosen = first_rows(output, rows);
    constexpr int64_t kExactInFloat = int64_t{1} << std::numeric_limits<float>::digits;
    add_labels(first_rows(labels, rows), rows, kExactInFloat, tally, [&](int64_t i, int64_t label) {
      return std::isnan(chosen[i]) ? kNan : double(std::trunc(chosen[i]) == label);
    });
  }
};

class CrossEntropy : public ClassMetric {
 public:
  void declare(Schema& schema) override {
    schema.attribute("eps", epsilon_, "Added to each probability.").at_least(0);
    ClassMetric::declare(schema);
  }

 private:
  double score(const Scores& scores, int64_t label) const override {
    return -std::log(scores[label] + epsilon_);
  }

  double epsilon_ = 1e-12;
};

constexpr CatalogEntry<Metric> kMetrics[] = {
    {"acc", make_configured<Metric, Accuracy>},
    {"accuracy", make_configured<Metric, Accuracy>},
    {"ce", make_configured<Metric, CrossEntropy>},
    {"cross-entropy", make_configured<Metric, CrossEntropy>},
};

}  // namespace

void Metric::reset() {
  const std::lock_guard lock(mutex_);
  tally_ = {};
}

void Metric::update(std::span<const Array> labels, std::span<const Array> outputs,
                    int64_t padding) {
  MOXIE_REQUIRE(labels.size() == outputs.size(), ErrorKind::kValue,
                "a metric expected labels for each of {} outputs, found {}", outputs.size(),
                labels.size());
  Tally batch;
  for (size_t i = 0; i < labels.size(); ++i) {
    const Shape& shape = labels[i].shape();
    MOXIE_REQUIRE(shape.rank() > 0, ErrorKind::kValue,
                  "a metric expected labels in rows, found shape {}", shape);
    MOXIE_REQUIRE(padding >= 0 && padding <= shape[0], ErrorKind::kValue,
                  "a metric expected from 0 to {} rows of padding, found {}", shape[0], padding);
    measure(labels[i], outputs[i], shape[0] - padding, batch);
  }
  const std::lock_guard lock(mutex_);
  tally_.sum += batch.sum;
  tally_.count += batch.count;
}

double Metric::value() const {
  const std::lock_guard lock(mutex_);
  return tally_.count == 0 ? kNan : tally_.sum / tally_.count;
}

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes) {
  return make_from_catalog<Metric>(kMetrics, "metric", name, attributes);
}

}  // namespace moxie
