// Metrics: running measures of how well outputs fit their labels.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "base/attributes.h"

namespace moxie {

// What a metric has counted so far.
struct MetricState {
  std::string name;
  std::vector<double> sums;
};

// Any thread may use one.
class Metric {
 public:
  struct Result {
    std::string name;
    double value;  // NaN if nothing was counted, or if an output was NaN
  };

  virtual ~Metric() = default;

  virtual void reset() = 0;
  // The last `padding` rows of the labels do not count.
  virtual void update(std::span<const Array> labels, std::span<const Array> outputs,
                      int64_t padding) = 0;
  // At least one; more for a composite.
  virtual std::vector<Result> results() const = 0;
  // These two are of the first result. The user's own metrics do not say what is better.
  double value() const { return results().front().value; }
  virtual std::optional<bool> higher_is_better() const = 0;

  virtual void add_state(std::vector<MetricState>& states) const = 0;
  // Removes the first state that has this metric's name, if any, and goes on from it.
  virtual void take_state(std::vector<MetricState>& states) = 0;
};

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes);

// Updates all its parts, and has all their results.
std::shared_ptr<Metric> make_composite_metric(std::span<const std::shared_ptr<Metric>> parts);

// A metric of the user's. No lock is held during these calls.
struct MetricFunctions {
  struct Measure {
    double sum = 0;
    double count = 1;
  };

  // Is given a batch without its padding. The value is the total sum over the total count.
  std::function<Measure(std::span<const Array> labels, std::span<const Array> outputs)> measure;
  // For one that keeps a state of its own. Either may be empty.
  std::function<void()> reset;
  std::function<double()> value;
};

std::shared_ptr<Metric> make_custom_metric(std::string name, MetricFunctions functions);

}  // namespace moxie
