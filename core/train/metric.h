// Metrics: running means of how well outputs fit their labels.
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
  struct Tally {
    double sum = 0;
    int64_t count = 0;
  };

  // Adds the first `rows` rows of the labels, which have at least that many.
  virtual void measure(const Array& labels, const Array& output, int64_t rows,
                       Tally& tally) const = 0;

 private:
  mutable std::mutex mutex_;
  Tally tally_;
};

std::shared_ptr<Metric> make_metric(std::string_view name, const AttributeMap& attributes);

}  // namespace moxie
