// What every metric with one value has: a name, a choice of outputs, and sums.
#pragma once

#include <mutex>

#include "train/metric.h"

namespace moxie {

class TalliedMetric : public Metric {
 public:
  void reset() override;
  // Nothing is added if this throws.
  void update(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding) final;
  std::vector<Result> results() const override;
  std::optional<bool> higher_is_better() const override { return higher_is_better_; }
  void add_state(std::vector<MetricState>& states) const final;
  void take_state(std::vector<MetricState>& states) final;

  // The options of all metrics.
  void declare_common(Schema& schema);
  void describe(std::string name, std::optional<bool> higher_is_better);

 protected:
  // Sums over pairs (x, y). A metric that is a plain mean uses only x.
  struct Tally {
    double count = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double yy = 0;
    double xy = 0;
    std::vector<double> more;  // further sums, as many as a metric needs

    void add(double first, double second = 0);
    void merge(const Tally& other);
    double correlation() const;
  };

  virtual void measure(std::span<const Array> labels, std::span<const Array> outputs,
                       int64_t padding, Tally& tally) const = 0;
  // Of a tally that is not empty.
  virtual double result(const Tally& tally) const { return tally.x / tally.count; }

  // For a result that is not a mean, and so depends on how the rows are divided into batches.
  void declare_average(Schema& schema);

  std::string name_;

 private:
  bool averages_batches() const { return average_ == "macro"; }

  std::optional<bool> higher_is_better_;
  std::optional<Dims> chosen_labels_;
  std::optional<Dims> chosen_outputs_;
  std::string average_;
  mutable std::mutex mutex_;
  Tally tally_;
};

}  // namespace moxie
