#include "base/text.h"
#include "moxie_callbacks.h"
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

int MoxieMetricGetAll(MoxieMetric metric, int64_t* count, const char* const** names,
                      const double** values) {
  return guard([&] {
    std::vector<std::string> all_names;
    std::vector<double> all_values;
    for (auto& [name, value] : value_of(metric)->results()) {
      all_names.push_back(std::move(name));
      all_values.push_back(value);
    }
    required(count, "count") = std::ssize(all_names);
    required(names, "names") = keep_strings<struct MetricNames>(std::move(all_names));
    required(values, "values") = keep<struct MetricValues>(std::move(all_values)).data();
  });
}

int MoxieMetricCreateComposite(int64_t count, const MoxieMetric* parts, MoxieMetric* metric) {
  return guard([&] {
    auto made = make_composite_metric(values_of(parts, count, "parts"));
    return_handle(metric, std::make_shared<MetricObject>(std::move(made)));
  });
}

int MoxieMetricCreateCustom(const char* name, MoxieMetricMeasureCallback measure,
                            MoxieMetricResetCallback reset, MoxieMetricGetCallback get,
                            void* user_data, MoxieRelease release, MoxieMetric* metric) {
  return guard([&] {
    const UserData data = own_user_data(user_data, release);
    const std::string what = "metric " + moxie::quoted(text_of(name, "name"));
    required(measure, "measure");
    MetricFunctions functions;
    functions.measure = [=](std::span<const Array> labels, std::span<const Array> outputs) {
      ScopedHandles lent_labels(new_array_handles(labels));
      ScopedHandles lent_outputs(new_array_handles(outputs));
      MetricFunctions::Measure result;
      require_success(measure(data.get(), lent_labels.size(), lent_labels.data(),
                              lent_outputs.size(), lent_outputs.data(), &result.sum, &result.count),
                      what);
      return result;
    };
    if (reset) functions.reset = [=] { require_success(reset(data.get()), what); };
    if (get) {
      functions.value = [=] {
        double value = 0;
        require_success(get(data.get(), &value), what);
        return value;
      };
    }
    auto made = make_custom_metric(name, std::move(functions));
    return_handle(metric, std::make_shared<MetricObject>(std::move(made)));
  });
}
