#include "train/metric.h"

#include <cmath>

#include "train/catalog.h"
#include "train/conversion.h"

namespace moxie {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<float> first_rows(const Array& array, int64_t rows) {
  std::vector<float> values;
  read_floats(array.slice(0, rows),
              [&](std::span<const float> all) { values.assign(all.begin(), all.end()); });
  return values;
}

// The mean of the outputs themselves.
class Loss : public Metric {
 public:
  void declare(Schema& /*schema*/) {}

 private:
  void measure(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding,
               Tally& tally) const override {
    MOXIE_REQUIRE(padding >= 0, ErrorKind::kValue,
                  "a metric expected at least 0 rows of padding, found {}", padding);
    const auto rows_of = [](const Array& x) { return x.shape().rank() > 0 ? x.shape()[0] : 1; };
    for (const Array& output : outputs) {
      const int64_t examples = rows_of(labels.empty() ? output : labels[0]);
      // Padding cannot be taken out of a loss that is already summed over the batch.
      const bool has_rows = examples > padding && rows_of(output) % examples == 0;
      read_floats(output, [&](std::span<const float> values) {
        if (has_rows) values = values.first(values.size() / examples * (examples - padding));
        for (const float value : values) tally.add(value);
      });
    }
  }
};

// A metric that has labels for each output.
class LabelMetric : public Metric {
 protected:
  // Adds the first `rows` rows of the labels, which have at least that many.
  virtual void compare(const Array& labels, const Array& output, int64_t rows,
                       Tally& tally) const = 0;

 private:
  void measure(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding,
               Tally& tally) const final {
    MOXIE_REQUIRE(labels.size() == outputs.size(), ErrorKind::kValue,
                  "a metric expected labels for each of {} outputs, found {}", outputs.size(),
                  labels.size());
    for (size_t i = 0; i < labels.size(); ++i) {
      const Shape& shape = labels[i].shape();
      MOXIE_REQUIRE(shape.rank() > 0, ErrorKind::kValue,
                    "a metric expected labels in rows, found shape {}", shape);
      MOXIE_REQUIRE(padding >= 0 && padding <= shape[0], ErrorKind::kValue,
                    "a metric expected from 0 to {} rows of padding, found {}", shape[0], padding);
      compare(labels[i], outputs[i], shape[0] - padding, tally);
    }
  }
};

// What an output says about one label: a number for each class.
struct Scores {
  const float* first;
  int64_t count;
  int64_t stride;

  float operator[](int64_t i) const { return first[i * stride]; }

  // 1 if the label is among the k best classes, and otherwise 0. In a tie the first class wins.
  double is_in_top(int64_t k, int64_t label) const {
    const float own = (*this)[label];
    int64_t better = 0;
    for (int64_t i = 0; i < count; ++i) {
      const float score = (*this)[i];
      if (std::isnan(score)) return kNan;
      better += score > own || (score == own && i < label) ? 1 : 0;
    }
    return better < k ? 1 : 0;
  }
};

// Each label is the number of a class, and is tallied as y.
class ClassMetric : public LabelMetric {
 public:
  virtual void declare(Schema& schema) {
    schema.attribute("axis", axis_, "The axis of the output that runs over the classes.");
    schema.attribute("ignore_label", ignored_, "A label that does not count.");
  }

 protected:
  explicit ClassMetric(int default_axis = 1) : axis_(default_axis) {}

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
      tally.add(score(i, static_cast<int64_t>(label)), label);
    }
  }

  void compare(const Array& labels, const Array& output, int64_t rows,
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
  int axis_;
  std::optional<int64_t> ignored_;
};

class Accuracy : public ClassMetric {
  double score(const Scores& scores, int64_t label) const override {
    return scores.is_in_top(1, label);
  }

  // An output with the shape of the labels holds classes already.
  void compare(const Array& labels, const Array& output, int64_t rows,
               Tally& tally) const override {
    if (output.shape() != labels.shape()) return ClassMetric::compare(labels, output, rows, tally);
    const std::vector<float> chosen = first_rows(output, rows);
    constexpr int64_t kExactInFloat = int64_t{1} << std::numeric_limits<float>::digits;
    add_labels(first_rows(labels, rows), rows, kExactInFloat, tally, [&](int64_t i, int64_t label) {
      return std::isnan(chosen[i]) ? kNan : double(std::trunc(chosen[i]) == label);
    });
  }
};

class TopKAccuracy : public ClassMetric {
 public:
  void declare(Schema& schema) override {
    schema.attribute("top_k", k_, "How many of the best classes count.").at_least(1);
    ClassMetric::declare(schema);
  }

 private:
  double score(const Scores& scores, int64_t label) const override {
    return scores.is_in_top(k_, label);
  }

  int k_ = 5;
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

class Perplexity : public ClassMetric {
 public:
  Perplexity() : ClassMetric(-1) {}

 private:
  double score(const Scores& scores, int64_t label) const override {
    return -std::log(std::max<double>(scores[label], 1e-10));
  }
  double result(const Tally& tally) const override { return std::exp(tally.x / tally.count); }
};

// Tallies the chosen one of two classes as x.
class BinaryMetric : public ClassMetric {
 public:
  void declare(Schema& schema) override {
    declare_average(schema);
    ClassMetric::declare(schema);
  }

 private:
  double score(const Scores& scores, int64_t /*label*/) const override {
    MOXIE_REQUIRE(scores.count == 2, ErrorKind::kValue,
                  "expected an output with scores for 2 classes, found {}", scores.count);
    return scores.is_in_top(1, 1);
  }
};

class F1 : public BinaryMetric {
  double result(const Tally& tally) const override {
    return tally.xy == 0 ? 0 : 2 * tally.xy / (tally.x + tally.y);
  }
};

class MatthewsCorrelation : public BinaryMetric {
  double result(const Tally& tally) const override {
    return tally.xy * tally.count == tally.x * tally.y ? 0 : tally.correlation();
  }
};

// Each element of the output has a label. It tallies kScore(output, label) as x and the label as y.
template <double (*kScore)(double, double)>
class ElementMetric : public LabelMetric {
 public:
  virtual void declare(Schema& /*schema*/) {}

 private:
  void compare(const Array& labels, const Array& output, int64_t rows, Tally& tally) const final {
    MOXIE_REQUIRE(labels.shape().count() == output.shape().count(), ErrorKind::kValue,
                  "expected a label for each element of an output of shape {}, found shape {}",
                  output.shape(), labels.shape());
    const std::vector<float> wanted = first_rows(labels, rows);
    read_floats(output, [&](std::span<const float> values) {
      for (size_t i = 0; i < wanted.size(); ++i) tally.add(kScore(values[i], wanted[i]), wanted[i]);
    });
  }
};

double absolute_error(double output, double label) { return std::abs(output - label); }

double squared_error(double output, double label) { return (output - label) * (output - label); }

double squared_log_error(double output, double label) {
  return squared_error(std::log1p(output), std::log1p(label));
}

double log_loss(double output, double label) {
  MOXIE_REQUIRE(label >= 0 && label <= 1, ErrorKind::kValue,
                "expected labels from 0 to 1, found {}", label);
  constexpr double kLeast = 1e-15;
  return -label * std::log(std::max(output, kLeast)) -
         (1 - label) * std::log(std::max(1 - output, kLeast));
}

double is_on_right_side(double output, double label) {
  MOXIE_REQUIRE(label == 0 || label == 1, ErrorKind::kValue, "expected labels of 0 or 1, found {}",
                label);
  return std::isnan(output) ? kNan : double((output > 0.5) == (label == 1));
}

double output_itself(double output, double /*label*/) { return output; }

template <double (*kScore)(double, double)>
class RootOfMean : public ElementMetric<kScore> {
 public:
  void declare(Schema& schema) override { this->declare_average(schema); }

 private:
  double result(const Metric::Tally& tally) const override {
    return std::sqrt(tally.x / tally.count);
  }
};

class PearsonCorrelation : public ElementMetric<output_itself> {
 public:
  void declare(Schema& schema) override { declare_average(schema); }

 private:
  double result(const Tally& tally) const override { return tally.correlation(); }
};

constexpr CatalogEntry<Metric> kMetrics[] = {
    {"acc", make_configured<Metric, Accuracy>},
    {"accuracy", make_configured<Metric, Accuracy>},
    {"ce", make_configured<Metric, CrossEntropy>},
    {"cross-entropy", make_configured<Metric, CrossEntropy>},
    {"f1", make_configured<Metric, F1>},
    {"logistic_acc", make_configured<Metric, ElementMetric<is_on_right_side>>},
    {"logloss", make_configured<Metric, ElementMetric<log_loss>>},
    {"loss", make_configured<Metric, Loss>},
    {"mae", make_configured<Metric, ElementMetric<absolute_error>>},
    {"mcc", make_configured<Metric, MatthewsCorrelation>},
    {"mse", make_configured<Metric, ElementMetric<squared_error>>},
    {"nll_loss", make_configured<Metric, CrossEntropy>},
    {"pearsonr", make_configured<Metric, PearsonCorrelation>},
    {"perplexity", make_configured<Metric, Perplexity>},
    {"rmse", make_configured<Metric, RootOfMean<squared_error>>},
    {"rmsle", make_configured<Metric, RootOfMean<squared_log_error>>},
    {"top_k_accuracy", make_configured<Metric, TopKAccuracy>},
};

}  // namespace

void Metric::Tally::add(double first, double second) {
  merge({1, first, second, first * first, second * second, first * second});
}

void Metric::Tally::merge(const Tally& other) {
  count += other.count;
  x += other.x;
  y += other.y;
  xx += other.xx;
  yy += other.yy;
  xy += other.xy;
}

double Metric::Tally::correlation() const {
  const double spread = (count * xx - x * x) * (count * yy - y * y);
  return spread > 0 ? (count * xy - x * y) / std::sqrt(spread) : kNan;
}

void Metric::declare_average(Schema& schema) {
  average_ = "macro";
  schema.attribute("average", average_, "The mean of each batch's result, or one over all rows.")
      .choices({"macro", "micro"});
}

void Metric::reset() {
  const std::lock_guard lock(mutex_);
  tally_ = {};
}

void Metric::update(std::span<const Array> labels, std::span<const Array> outputs,
                    int64_t padding) {
  Tally batch;
  measure(labels, outputs, padding, batch);
  if (batch.count == 0) return;
  const std::lock_guard lock(mutex_);
  averages_batches() ? tally_.add(result(batch)) : tally_.merge(batch);
}

double Metric::value() const {
  const std::lock_guard lock(mutex_);
  if (tally_.count == 0) return kNan;
  return averages_batches() ? Metric::result(tally_) : result(tally_);
}

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes) {
  return make_from_catalog<Metric>(kMetrics, "metric", name, attributes);
}

}  // namespace moxie
