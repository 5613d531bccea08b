// Modules, and their loops.
#include "conversions.h"

namespace moxie::jni {
namespace {

template <auto kList>
Natives::Method named_arrays_method(const char* name) {
  return method(name, [](Handle module) {
    int64_t count = 0;
    const char* const* names = nullptr;
    const auto* arrays = get<const NDArrayHandle*>(kList, module, &count, &names);
    return std::tuple(Strings(names, names + count), NewHandles(arrays, arrays + count));
  });
}

template <auto kList>
Natives::Method arrays_method(const char* name) {
  return method(name, [](Handle module) {
    return get_list<NewHandles, int64_t, const NDArrayHandle*>(kList, module);
  });
}

template <bool kEndsEpoch>
int report_progress(void* listener, int64_t epoch, int64_t batches) {
  Longs answer;
  if (!in_callback(
          [&] { answer = call<Longs>(listener, "progress", kEndsEpoch, epoch, batches); })) {
    return -1;
  }
  return answer[0] ? MOXIE_STOP : MOXIE_CONTINUE;
}

int make_bucket(void* maker, int64_t key, SymbolHandle* symbol) {
  const auto make = [&] { *symbol = Java<void*>::from(call<Longs>(maker, "symbol", key)[0]); };
  return in_callback(make) ? MOXIE_CONTINUE : -1;
}

int is_interrupted(void* /*user_data*/) {
  return !in_callback([] {
    jclass threads = env()->FindClass("java/lang/Thread");
    check_pending();
    jmethodID current = env()->GetStaticMethodID(threads, "currentThread", "()Ljava/lang/Thread;");
    jmethodID ask = env()->GetMethodID(threads, "isInterrupted", "()Z");
    jobject thread = env()->CallStaticObjectMethod(threads, current);
    check_pending();
    const bool answer = env()->CallBooleanMethod(thread, ask);
    check_pending();
    if (answer) raise("java/util/concurrent/CancellationException", "the thread was interrupted");
  });
}

// It is never ended, since a loop may run inside a callback of another, which still needs it.
void watch_for_interrupts() { check(MoxieSetInterruptCheck(is_interrupted, nullptr)); }

const Natives natives(
    kNative,
    {
        method("moduleCreate",
               [](Handle other, Handle symbol, const Texts& data, const Texts& labels,
                  const Texts& fixed, const Texts& keys, const Texts& values) -> void* {
                 const auto create = [&](auto function, auto... first) {
                   return get<MoxieModule>(function, first..., symbol, data.size(), data.data(),
                                           labels.size(), labels.data(), fixed.size(), fixed.data(),
                                           keys.size(), keys.data(), values.data());
                 };
                 return other.token ? create(MoxieModuleCreateShared, other)
                                    : create(MoxieModuleCreate);
               }),
        method("moduleSequential",
               [](const Handles& stages) -> void* {
                 return get<MoxieModule>(MoxieModuleCreateSequential, stages.size(),
                                         stages.as<MoxieModule>().data());
               }),
        method("moduleBucketing",
               [](Handle first, int64_t key, jobject maker) -> void* {
                 return get<MoxieModule>(MoxieModuleCreateBucketing, first, key, make_bucket,
                                         weak(maker), release_weak);
               }),
        method("moduleSelectBucket",
               [](Handle module, int64_t key) { check(MoxieModuleSelectBucket(module, key)); }),
        method("moduleBind",
               [](Handle module, const Texts& names, const Shapes& shapes, const Ints& dtypes) {
                 const RankedShapes given(shapes);
                 check(MoxieModuleBind(module, names.size(), names.data(), given.ranks.data(),
                                       given.extents.data(), dtypes.data()));
               }),
        method("moduleInitialize",
               [](Handle module, Handle initializer) {
                 check(MoxieModuleInitParameters(module, initializer));
               }),
        method("moduleSetInitializer",
               [](Handle module, Handle initializer) {
                 check(MoxieModuleSetInitializer(module, initializer));
               }),
        method("moduleSetParameters",
               [](Handle module, const Texts& names, Handles arrays, int flags) {
                 check(MoxieModuleSetParameters(module, names.size(), names.data(), arrays.data(),
                                                flags));
               }),
        named_arrays_method<MoxieModuleGetParameters>("moduleParameters"),
        named_arrays_method<MoxieModuleGetGradients>("moduleGradients"),
        arrays_method<MoxieModuleGetOutputs>("moduleOutputs"),
        arrays_method<MoxieModuleGetInputGradients>("moduleInputGradients"),
        method("moduleSetOptimizer",
               [](Handle module, Handle optimizer) {
                 check(MoxieModuleSetOptimizer(module, optimizer));
               }),
        method("moduleOptimizer",
               [](Handle module) -> void* {
                 return get<MoxieOptimizer>(MoxieModuleGetOptimizer, module);
               }),
        method("moduleSetRateMultiplier",
               [](Handle module, const std::string& name, double factor) {
                 check(MoxieModuleSetRateMultiplier(module, name.c_str(), factor));
               }),
        method("moduleSetDecayMultiplier",
               [](Handle module, const std::string& name, double factor) {
                 check(MoxieModuleSetDecayMultiplier(module, name.c_str(), factor));
               }),

        method("moduleForward",
               [](Handle module, Handles data, Handles labels, bool is_training) {
                 check(MoxieModuleForward(module, data.size(), data.data(), labels.size(),
                                          labels.data(), is_training));
               }),
        method("moduleBackward",
               [](Handle module, Handles gradients) {
                 check(MoxieModuleBackward(module, gradients.size(), gradients.data()));
               }),
        method("moduleUpdate", [](Handle module) { check(MoxieModuleUpdate(module)); }),
        method("moduleStep",
               [](Handle module, Handles data, Handles labels) {
                 check(MoxieModuleStep(module, data.size(), data.data(), labels.size(),
                                       labels.data()));
               }),

        method("moduleFit",
               [](Handle module, Handle iterator, const Handles& metrics, int64_t begin,
                  int64_t end, jobject listener) {
                 watch_for_interrupts();
                 check(MoxieModuleFit(module, iterator, metrics.size(),
                                      metrics.as<MoxieMetric>().data(), begin, end,
                                      report_progress<false>, report_progress<true>, listener));
               }),
        method("moduleSetValidation",
               [](Handle module, Handle iterator, const Handles& metrics, const Texts& keys,
                  const Texts& values) {
                 check(MoxieModuleSetValidation(module, iterator, metrics.size(),
                                                metrics.as<MoxieMetric>().data(), keys.size(),
                                                keys.data(), values.data()));
               }),
        method("moduleScore",
               [](Handle module, Handle iterator, int64_t max_batches, const Handles& metrics) {
                 watch_for_interrupts();
                 check(MoxieModuleScore(module, iterator, max_batches, metrics.size(),
                                        metrics.as<MoxieMetric>().data()));
               }),
        method("modulePredict",
               [](Handle module, Handle iterator, int64_t max_batches) {
                 watch_for_interrupts();
                 return get_list<NewHandles, int64_t, const NDArrayHandle*>(
                     MoxieModulePredict, module, iterator, max_batches);
               }),

        method("moduleSave",
               [](Handle module, const std::string& prefix, int64_t epoch) {
                 check(MoxieModuleSaveCheckpoint(module, prefix.c_str(), epoch));
               }),
        method("moduleLoad",
               [](Handle module, const std::string& prefix, int64_t epoch, int flags) {
                 check(MoxieModuleLoadCheckpoint(module, prefix.c_str(), epoch, flags));
               }),
        method("moduleSaveTraining",
               [](Handle module, Handle iterator, const std::string& prefix, int64_t epoch) {
                 check(MoxieModuleSaveTraining(module, iterator, prefix.c_str(), epoch));
               }),
        method("moduleResume",
               [](Handle module, Handle iterator, const std::string& prefix, int64_t epoch) {
                 int64_t begin_epoch = 0;
                 get<int64_t>(MoxieModuleResumeTraining, module, iterator, prefix.c_str(), epoch,
                              &begin_epoch);
                 return begin_epoch;
               }),
    });

}  // namespace
}  // namespace moxie::jni
