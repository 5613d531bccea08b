// The library as a whole, and freeing.
#include <mxnet/c_predict_api.h>

#include <array>

#include "conversions.h"

namespace moxie::jni {
namespace {

template <class T, int (*kFree)(T)>
int free_as(void* handle) {
  return kFree(static_cast<T>(handle));
}

// In the order of NativeResource.Kind.
constexpr std::array<int (*)(void*), 19> kFreeFunctions = {
    MXNDArrayFree,
    MXSymbolFree,
    MXExecutorFree,
    MXFreeCachedOp,
    MXPredFree,
    MXDataIterFree,
    MXKVStoreFree,
    MXRecordIOReaderFree,
    MXRecordIOWriterFree,
    free_as<MoxieInitializer, MoxieInitializerFree>,
    free_as<MoxieOptimizer, MoxieOptimizerFree>,
    free_as<MoxieUpdater, MoxieUpdaterFree>,
    free_as<MoxieMetric, MoxieMetricFree>,
    free_as<MoxieModule, MoxieModuleFree>,
    free_as<MoxieLayer, MoxieLayerFree>,
    free_as<MoxieParameter, MoxieParameterFree>,
    free_as<MoxieTrainer, MoxieTrainerFree>,
    [](void* reference) {
      release_weak(reference);
      return 0;
    },
    [](void* /*group*/) { return 0; },
};

const Natives natives(
    kNative,
    {
        // Not checked: this may run inside a callback that is unwinding.
        method("free", [](int kind, void* handle) { kFreeFunctions.at(kind)(handle); }),
        method("weakReference", [](jobject object) { return weak(object); }),
        method("version", []() -> std::string { return get<const char*>(MoxieGetVersion); }),
        method("liveBytes", [] { return get<int64_t>(MoxieGetLiveBytes); }),
        method("liveHandles", [] { return get<int64_t>(MoxieGetLiveHandles); }),
        method("seed", [](int seed) { check(MXRandomSeed(seed)); }),
        method("seedDevice",
               [](int seed, int type, int id) { check(MXRandomSeedContext(seed, type, id)); }),
        method("setThreads", [](int count) { check(MXSetNumOMPThreads(count)); }),
        method("gpuCount", [] { return get<int>(MXGetGPUCount); }),
        method("profilerConfigure",
               [](const Texts& keys, const Texts& values) {
                 check(MXSetProfilerConfig(keys.size(), keys.data(), values.data()));
               }),
        method("profilerRun", [](bool on) { check(MXSetProfilerState(on ? 1 : 0)); }),
        method("profilerDump", [](bool finished) { check(MXDumpProfile(finished ? 1 : 0)); }),
        method("profilerTables",
               [](bool resets) {
                 const char* tables = nullptr;
                 check(MXAggregateProfileStatsPrint(&tables, resets ? 1 : 0));
                 return std::string(tables);
               }),
    });

}  // namespace
}  // namespace moxie::jni
