// The metrics that are made by name.
#include <cmath>

#include "train/catalog.h"
#include "train/conversion.h"
#include "train/tallied_metric.h"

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
class Loss : public TalliedMetric {
 public:
  void declare(Schema& /*schema*/) {}

 private:
  void measure(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding,
               Tally& tally) const override {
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
class LabelMetric : public TalliedMetric {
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
    schema.attribute("only_label", only_, "The one label that counts.");
  }

 protected:
  explicit ClassMetric(int default_axis = 1) : axis_(default_axis) {}

  virtual double score(const Scores& scores, int64_t label) const = 0;
  virtual void add(const Scores& scores, int64_t label, Tally& tally) const {
    tally.add(score(scores, label), label);
  }

  // Calls `use(i, label)` for each label that counts, where i is its flat index.
  template <class Use>
  void for_each_label(const std::vector<float>& labels, int64_t rows, int64_t classes,
                      const Use& use) const {
    for (int64_t i = 0; i < std::ssize(labels); ++i) {
      const float label = labels[i];
      if (ignored_ == label) continue;
      MOXIE_REQUIRE(label >= 0 && label < classes && label == std::trunc(label), ErrorKind::kValue,
                    "row {} of the batch: expected a label that is a whole number from 0 to {}, "
                    "found {}",
                    i / (std::ssize(labels) / rows), classes - 1, label);
      if (!only_ || only_ == label) use(i, static_cast<int64_t>(label));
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
      for_each_label(wanted, rows, classes, [&](int64_t i, int64_t label) {
        add({&values[i / inner * inner * classes + i % inner], classes, inner}, label, tally);
      });
    });
  }

 private:
  int axis_;
  std::optional<int64_t> ignored_;
  std::optional<int64_t> only_;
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
    for_each_label(first_rows(labels, rows), rows, kExactInFloat, [&](int64_t i, int64_t label) {
      tally.add(std::isnan(chosen[i]) ? kNan : double(std::trunc(chosen[i]) == label), label);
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
  std::vector<Result> results() const override {
    std::vector<Result> own = ClassMetric::results();
    own[0].name += fmt::format("_{}", k_);
    return own;
  }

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
  virtual bool counts(double /*label*/) const { return true; }

  void compare(const Array& labels, const Array& output, int64_t rows, Tally& tally) const final {
    MOXIE_REQUIRE(labels.shape().count() == output.shape().count(), ErrorKind::kValue,
                  "expected a label for each element of an output of shape {}, found shape {}",
                  output.shape(), labels.shape());
    const std::vector<float> wanted = first_rows(labels, rows);
    read_floats(output, [&](std::span<const float> values) {
      for (size_t i = 0; i < wanted.size(); ++i) {
        if (counts(wanted[i])) tally.add(kScore(values[i], wanted[i]), wanted[i]);
      }
    });
  }
};

double absolute_error(double output, double label) { return std::abs(output - label); }

double squared_error(double output, double label) { return (output - label) * (output - label); }

double relative_squared_error(double output, double label) {
  return squared_error(output / label, 1);
}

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
  double result(const TalliedMetric::Tally& tally) const override {
    return std::sqrt(tally.x / tally.count);
  }
};

class PearsonCorrelation : public ElementMetric<output_itself> {
 public:
  void declare(Schema& schema) override { declare_average(schema); }

 private:
  double result(const Tally& tally) const override { return tally.correlation(); }
};

class PeakSignalToNoise : public ElementMetric<squared_error> {
 public:
  void declare(Schema& schema) override {
    declare_average(schema);
    schema.attribute("peak", peak_, "The greatest value that an element can have.").at_least(0);
  }

 private:
  double result(const Tally& tally) const override {
    return 10 * std::log10(peak_ * peak_ * tally.count / tally.x);
  }

  double peak_ = 255;
};

// Labels of 0 do not count.
class RelativeSquaredError : public ElementMetric<relative_squared_error> {
  bool counts(double label) const override { return label != 0; }
};

// Matthews correlation for any number of classes. It tallies hits as x, and in `more` how often
// each class was chosen and how often it was the label.
class MulticlassCorrelation : public ClassMetric {
  double score(const Scores& scores, int64_t label) const override {
    return scores.is_in_top(1, label);
  }

  void add(const Scores& scores, int64_t label, Tally& tally) const override {
    ClassMetric::add(scores, label, tally);
    int64_t chosen = 0;
    for (int64_t i = 1; i < scores.count; ++i) chosen = scores[i] > scores[chosen] ? i : chosen;
    tally.more.resize(std::max<size_t>(tally.more.size(), 2 * scores.count));
    ++tally.more[2 * chosen];
    ++tally.more[2 * label + 1];
  }

  double result(const Tally& tally) const override {
    double covariance = tally.x * tally.count;
    double of_chosen = tally.count * tally.count;
    double of_labels = of_chosen;
    for (size_t i = 0; i + 1 < tally.more.size(); i += 2) {
      covariance -= tally.more[i] * tally.more[i + 1];
      of_chosen -= tally.more[i] * tally.more[i];
      of_labels -= tally.more[i + 1] * tally.more[i + 1];
    }
    return of_chosen * of_labels > 0 ? covariance / std::sqrt(of_chosen * of_labels) : kNan;
  }
};

enum Better : uint8_t { kLower, kHigher };

template <class Kind, Better kBetter>
std::shared_ptr<Metric> make(const AttributeMap& attributes) {
  auto metric = std::make_shared<Kind>();
  metric->describe("", kBetter == kHigher);
  Schema schema(metric.get());
  metric->declare(schema);
  metric->declare_common(schema);
  schema.parse(attributes, metric.get(), UnknownKeys::kRefuse);
  return metric;
}

constexpr CatalogEntry<Metric> kMetrics[] = {
    {"accuracy", make<Accuracy, kHigher>},
    {"cross-entropy", make<CrossEntropy, kLower>},
    {"f1", make<F1, kHigher>},
    {"logistic_acc", make<ElementMetric<is_on_right_side>, kHigher>},
    {"logloss", make<ElementMetric<log_loss>, kLower>},
    {"loss", make<Loss, kLower>},
    {"mae", make<ElementMetric<absolute_error>, kLower>},
    {"mcc", make<MatthewsCorrelation, kHigher>},
    {"mse", make<ElementMetric<squared_error>, kLower>},
    {"nll-loss", make<CrossEntropy, kLower>},
    {"nmse", make<RelativeSquaredError, kLower>},
    {"pcc", make<MulticlassCorrelation, kHigher>},
    {"pearsonr", make<PearsonCorrelation, kHigher>},
    {"perplexity", make<Perplexity, kLower>},
    {"psnr", make<PeakSignalToNoise, kHigher>},
    {"rmse", make<RootOfMean<squared_error>, kLower>},
    {"rmsle", make<RootOfMean<squared_log_error>, kLower>},
    {"top_k_accuracy", make<TopKAccuracy, kHigher>},
};

struct Alias {
  std::string_view alias;
  std::string_view name;
};

constexpr Alias kAliases[] = {
    {"acc", "accuracy"},
    {"ace", "cross-entropy"},
    {"ce", "cross-entropy"},
    {"crossentropy", "cross-entropy"},
    {"negativeloglikelihood", "nll-loss"},
    {"nll_loss", "nll-loss"},
    {"pearsoncorrelation", "pearsonr"},
    {"top_k_acc", "top_k_accuracy"},
    {"topkaccuracy", "top_k_accuracy"},
};

}  // namespace

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes) {
  AttributeMap own = attributes;
  if (const auto* const entry = std::ranges::find(kAliases, to_lower(name), &Alias::alias);
      entry != std::end(kAliases)) {
    name = entry->name;
  }
  own.try_emplace("name", to_lower(name));
  return make_from_catalog<Metric>(kMetrics, "metric", name, own);
}

}  // namespace moxie
