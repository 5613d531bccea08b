#include "moxie_objects.h"
#include "train/metric.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieMetricCreate(const char* name, int64_t option_count, const char* const* keys,
                      const char* const* values, MoxieMetric* metric) {
  return guard([&] {
    auto made = make_metric(text_of(name, "name"), attributes_of(option_count, keys, values));
    return_handle(metric, std::make_shared<MetricObject>(std::move(made)));
  });
}

int MoxieMetricFree(MoxieMetric metric) {
  return guard([&] { free_handle<MetricObject>(metric); });
}

int MoxieMetricReset(MoxieMetric metric) {
  return guard([&] { value_of(metric)->reset(); });
}

int MoxieMetricUpdate(MoxieMetric metric, int64_t label_count, const NDArrayHandle* labels,
                      int64_t output_count, const NDArrayHandle* outputs, int64_t padding) {
  return guard([&] {
    value_of(metric)->update(arrays_of(labels, label_count, "labels"),
                             arrays_of(outputs, output_count, "outputs"), padding);
  });
}

int MoxieMetricGet(MoxieMetric metric, double* value) {
  return guard([&] { required(value, "value") = value_of(metric)->value(); });
}
