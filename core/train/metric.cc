#include "train/metric.h"

#include <cmath>

#include "base/error.h"
#include "train/conversion.h"
#include "train/tallied_metric.h"

namespace moxie {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr size_t kMostParts = 1 << 16;

std::vector<Array> choose(std::span<const Array> arrays, const std::optional<Dims>& positions,
                          std::string_view what) {
  if (!positions) return {arrays.begin(), arrays.end()};
  std::vector<Array> chosen;
  for (const int64_t position : *positions) {
    MOXIE_REQUIRE(position < std::ssize(arrays), ErrorKind::kValue,
                  "a metric expected at least {} {}, found {}", position + 1, what, arrays.size());
    chosen.push_back(arrays[position]);
  }
  return chosen;
}

class CompositeMetric : public Metric {
 public:
  explicit CompositeMetric(std::span<const std::shared_ptr<Metric>> parts) {
    MOXIE_REQUIRE(!parts.empty(), ErrorKind::kValue, "expected at least one metric, found none");
    for (const std::shared_ptr<Metric>& part : parts) {
      const auto* const composite = dynamic_cast<const CompositeMetric*>(part.get());
      std::ranges::copy(composite ? std::span(composite->parts_) : std::span(&part, 1),
                        std::back_inserter(parts_));
      MOXIE_REQUIRE(parts_.size() <= kMostParts, ErrorKind::kValue,
                    "expected at most {} metrics in a composite, found more", kMostParts);
    }
  }

  void reset() override {
    for (const auto& part : parts_) part->reset();
  }
  void update(std::span<const Array> labels, std::span<const Array> outputs,
              int64_t padding) override {
    for (const auto& part : parts_) part->update(labels, outputs, padding);
  }
  std::vector<Result> results() const override {
    std::vector<Result> all;
    for (const auto& part : parts_) std::ranges::move(part->results(), std::back_inserter(all));
    return all;
  }
  std::optional<bool> higher_is_better() const override { return parts_[0]->higher_is_better(); }
  void add_state(std::vector<MetricState>& states) const override {
    for (const auto& part : parts_) part->add_state(states);
  }
  void take_state(std::vector<MetricState>& states) override {
    for (const auto& part : parts_) part->take_state(states);
  }

 private:
  std::vector<std::shared_ptr<Metric>> parts_;
};

class CustomMetric : public TalliedMetric {
 public:
  explicit CustomMetric(MetricFunctions functions) : functions_(std::move(functions)) {}

  void reset() override {
    TalliedMetric::reset();
    if (functions_.reset) functions_.reset();
  }
  std::vector<Result> results() const override {
    if (!functions_.value) return TalliedMetric::results();
    return {{name_, functions_.value()}};
  }

 private:
  void measure(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding,
               Tally& tally) const override {
    const std::span<const Array> with_rows = labels.empty() ? outputs : labels;
    const int64_t examples =
        !with_rows.empty() && with_rows[0].shape().rank() > 0 ? with_rows[0].shape()[0] : 1;
    // Padding cannot be taken out of a loss that is already summed over the batch.
    const auto trimmed = [&](std::span<const Array> arrays) {
      std::vector<Array> result;
      for (const Array& array : arrays) {
        result.push_back(without_padding(array, examples, padding).value_or(array));
      }
      return result;
    };
    const auto [sum, count] = functions_.measure(trimmed(labels), trimmed(outputs));
    MOXIE_REQUIRE(count >= 0, ErrorKind::kValue,
                  "a metric expected a count of at least 0, found {}", count);
    tally.x = sum;
    tally.count = count;
  }

  MetricFunctions functions_;
};

}  // namespace

void TalliedMetric::Tally::add(double first, double second) {
  ++count;
  x += first;
  y += second;
  xx += first * first;
  yy += second * second;
  xy += first * second;
}

void TalliedMetric::Tally::merge(const Tally& other) {
  count += other.count;
  x += other.x;
  y += other.y;
  xx += other.xx;
  yy += other.yy;
  xy += other.xy;
  more.resize(std::max(more.size(), other.more.size()));
  for (size_t i = 0; i < other.more.size(); ++i) more[i] += other.more[i];
}

double TalliedMetric::Tally::correlation() const {
  const double spread = (count * xx - x * x) * (count * yy - y * y);
  return spread > 0 ? (count * xy - x * y) / std::sqrt(spread) : kNan;
}

void TalliedMetric::describe(std::string name, std::optional<bool> higher_is_better) {
  name_ = std::move(name);
  higher_is_better_ = higher_is_better;
}

void TalliedMetric::declare_common(Schema& schema) {
  schema.attribute("name", name_, "What its result is called.");
  schema.attribute("labels", chosen_labels_, "The positions of the labels that it uses.")
      .at_least(0);
  schema.attribute("outputs", chosen_outputs_, "The positions of the outputs that it uses.")
      .at_least(0);
}

void TalliedMetric::declare_average(Schema& schema) {
  average_ = "macro";
  schema.attribute("average", average_, "The mean of each batch's result, or one over all rows.")
      .choices({"macro", "micro"});
}

void TalliedMetric::reset() {
  const std::lock_guard lock(mutex_);
  tally_ = {};
}

void TalliedMetric::update(std::span<const Array> labels, std::span<const Array> outputs,
                           int64_t padding) {
  MOXIE_REQUIRE(padding >= 0, ErrorKind::kValue,
                "a metric expected at least 0 rows of padding, found {}", padding);
  Tally batch;
  measure(choose(labels, chosen_labels_, "labels"), choose(outputs, chosen_outputs_, "outputs"),
          padding, batch);
  if (batch.count == 0) return;
  const std::lock_guard lock(mutex_);
  averages_batches() ? tally_.add(result(batch)) : tally_.merge(batch);
}

std::vector<Metric::Result> TalliedMetric::results() const {
  const std::lock_guard lock(mutex_);
  if (tally_.count == 0) return {{name_, kNan}};
  return {{name_, averages_batches() ? TalliedMetric::result(tally_) : result(tally_)}};
}

void TalliedMetric::add_state(std::vector<MetricState>& states) const {
  const std::lock_guard lock(mutex_);
  const auto& [count, x, y, xx, yy, xy, more] = tally_;
  states.push_back({name_, {count, x, y, xx, yy, xy}});
  std::ranges::copy(more, std::back_inserter(states.back().sums));
}

void TalliedMetric::take_state(std::vector<MetricState>& states) {
  const auto found = std::ranges::find(states, name_, &MetricState::name);
  if (found == states.end()) return;
  const std::vector<double>& sums = found->sums;
  MOXIE_REQUIRE(sums.size() >= 6, ErrorKind::kValue,
                "expected at least 6 sums in the saved state of a metric, found {}", sums.size());
  const std::lock_guard lock(mutex_);
  tally_ = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], {sums.begin() + 6, sums.end()}};
  states.erase(found);
}

std::shared_ptr<Metric> make_composite_metric(std::span<const std::shared_ptr<Metric>> parts) {
  return std::make_shared<CompositeMetric>(parts);
}

std::shared_ptr<Metric> make_custom_metric(std::string name, MetricFunctions functions) {
  auto metric = std::make_shared<CustomMetric>(std::move(functions));
  metric->describe(std::move(name), std::nullopt);
  return metric;
}

}  // namespace moxie
