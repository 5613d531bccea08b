// Initializers, optimizers and metrics.
#include "conversions.h"

namespace moxie::jni {
namespace {

template <class Object, auto kCreate>
Natives::Method create_method(const char* name) {
  return method(name, [](const std::string& kind, const Texts& keys, const Texts& values) -> void* {
    return get<Object>(kCreate, kind.c_str(), keys.size(), keys.data(), values.data());
  });
}

int status_of(bool has_returned) { return has_returned ? MOXIE_CONTINUE : -1; }

int fill(void* initializer, const char* name, NDArrayHandle array) {
  return status_of(in_callback(
      [&] { call(initializer, "fill", std::string(name), share_arrays(&array, 1)[0]); }));
}

int measure(void* metric, int64_t label_count, const NDArrayHandle* labels, int64_t output_count,
            const NDArrayHandle* outputs, double* /*sum*/, double* /*count*/) {
  return status_of(in_callback([&] {
    call(metric, "update", share_arrays(labels, label_count), share_arrays(outputs, output_count));
  }));
}

int reset(void* metric) {
  return status_of(in_callback([&] { call(metric, "reset"); }));
}

int read(void* metric, double* value) {
  return status_of(in_callback([&] { *value = call<double>(metric, "get"); }));
}

const Natives natives(
    kNative,
    {
        create_method<MoxieInitializer, MoxieInitializerCreate>("initializerCreate"),
        method("initializerOfCallbacks",
               [](jobject initializer) -> void* {
                 return get<MoxieInitializer>(MoxieInitializerCreateCustom, fill, weak(initializer),
                                              release_weak);
               }),
        method("initializerApply",
               [](Handle initializer, const std::string& name, Handle array) {
                 check(MoxieInitializerApply(initializer, name.c_str(), array));
               }),

        create_method<MoxieOptimizer, MoxieOptimizerCreate>("optimizerCreate"),
        method("optimizerRate",
               [](Handle optimizer) {
                 return get<double>(MoxieOptimizerGetLearningRate, optimizer);
               }),
        method("optimizerSetRate",
               [](Handle optimizer, double rate) {
                 check(MoxieOptimizerSetLearningRate(optimizer, rate));
               }),
        method("optimizerScheduledRate",
               [](Handle optimizer, int64_t update) {
                 return get<double>(MoxieOptimizerGetScheduledRate, optimizer, update);
               }),
        method("updaterCreate",
               [](Handle optimizer) -> void* {
                 return get<MoxieUpdater>(MoxieUpdaterCreate, optimizer);
               }),
        method("updaterSetMultipliers",
               [](Handle updater, int index, double rate, double decay) {
                 check(MoxieUpdaterSetMultipliers(updater, index, rate, decay));
               }),
        method("updaterUpdate",
               [](Handle updater, int index, Handle weight, Handle gradient, int batch_size) {
                 check(MoxieUpdaterUpdate(updater, index, weight, gradient, batch_size));
               }),
        method("updaterSave",
               [](Handle updater, const std::string& path) {
                 check(MoxieUpdaterSaveState(updater, path.c_str()));
               }),
        method("updaterLoad",
               [](Handle updater, const std::string& path) {
                 check(MoxieUpdaterLoadState(updater, path.c_str()));
               }),

        create_method<MoxieMetric, MoxieMetricCreate>("metricCreate"),
        method("metricOfCallbacks",
               [](const std::string& name, jobject metric) -> void* {
                 return get<MoxieMetric>(MoxieMetricCreateCustom, name.c_str(), measure, reset,
                                         read, weak(metric), release_weak);
               }),
        method("metricReset", [](Handle metric) { check(MoxieMetricReset(metric)); }),
        method("metricUpdate",
               [](Handle metric, Handles labels, Handles outputs) {
                 check(MoxieMetricUpdate(metric, labels.size(), labels.data(), outputs.size(),
                                         outputs.data(), 0));
               }),
        method("metricGet", [](Handle metric) { return get<double>(MoxieMetricGet, metric); }),
        method("metricName",
               [](Handle metric) -> std::string {
                 int64_t count = 0;
                 const char* const* names = nullptr;
                 get<const double*>(MoxieMetricGetAll, metric, &count, &names);
                 return names[0];
               }),
    });

}  // namespace
}  // namespace moxie::jni
