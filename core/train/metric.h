// Metrics: running measures of how well outputs fit their labels.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "array/array.h"
#include "base/attributes.h"

namespace moxie {

// Any thread may use one.
class Metric {
 public:
  virtual ~Metric() = default;

  void reset();
  // The last `padding` rows of the labels do not count. Nothing is added if this throws.
  void update(std::span<const Array> labels, std::span<const Array> outputs, int64_t padding);
  // NaN if nothing was counted, or if an output was NaN.
  double value() const;

 protected:
  // Sums over pairs (x, y). A metric that is a plain mean uses only x.
  struct Tally {
    double count = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double yy = 0;
    double xy = 0;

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

 private:
  bool averages_batches() const { return average_ == "macro"; }

  std::string average_;
  mutable std::mutex mutex_;
  Tally tally_;
};

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes);

}  // namespace moxie
