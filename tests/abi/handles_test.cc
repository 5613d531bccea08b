#include <fmt/format.h>
#include <moxie/moxie.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>

#include "abi/common.h"

using namespace test;

namespace {

// Converts to whatever a parameter needs: zero, or a pointer to zeroed memory.
struct Blank {
  template <class T>
  operator T() const {
    if constexpr (!std::is_pointer_v<T>) {
      return T{};
    } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
      return nullptr;
    } else {
      static int64_t memory[4];
      std::ranges::fill(memory, 0);
      return reinterpret_cast<T>(memory);
    }
  }
};

struct Use {
  std::string function;
  std::function<int(void*)> call;
};

// A call of the function with a handle as its first argument.
template <class Object, class... Rest>
Use use(const char* name, int (*function)(Object*, Rest...)) {
  return {name, [function](void* handle) {
            return function(static_cast<Object*>(handle), Blank().operator Rest()...);
          }};
}
#define USE(function) use(#function, function)

void check_refusals(const std::string& kind, void* freed, const std::vector<Use>& uses) {
  const Array array = Array::filled({1}, 0);
  const Symbol symbol = Symbol::variable("x");
  const bool is_array = kind == "an NDArray";
  int local = 0;
  const std::pair<void*, std::string> bad_handles[] = {
      {nullptr, "null"},
      {freed, "one that has been freed"},
      {&local, "0x"},
      {is_array ? symbol.get() : array.get(), is_array ? "a Symbol handle" : "an NDArray handle"}};
  const int64_t before = live_handles();
  for (const auto& [function, call] : uses) {
    for (const auto& [handle, found] : bad_handles) {
      if (!handle && function.find("Free") != std::string::npos) {
        CHECK(call(handle) == 0);
      } else {
        CHECK_THAT(error_of(call(handle)),
                   StartsWith(fmt::format("MXNetError: {}: expected {} handle, found {}", function,
                                          kind, found)));
      }
    }
  }
  CHECK(live_handles() == before);
}

}  // namespace

TEST_CASE("array functions refuse null, freed, made-up and wrong-kind handles") {
  void* const freed = Array::none().get();
  void* out = nullptr;
  check_refusals("an NDArray", freed,
                 {USE(MXNDArrayFree),
                  USE(MXNDArrayGetShape),
                  USE(MXNDArrayGetShapeEx),
                  USE(MXNDArrayGetShapeEx64),
                  USE(MXNDArrayGetDType),
                  USE(MXNDArrayGetContext),
                  USE(MXNDArrayGetStorageType),
                  USE(MXNDArraySyncCopyFromCPU),
                  USE(MXNDArraySyncCopyToCPU),
                  USE(MXNDArrayGetData),
                  USE(MXNDArrayWaitToRead),
                  USE(MXNDArrayWaitToWrite),
                  USE(MXNDArraySlice),
                  USE(MXNDArraySlice64),
                  USE(MXNDArrayAt),
                  USE(MXNDArrayAt64),
                  USE(MXNDArrayReshape),
                  USE(MXNDArrayReshape64),
                  USE(MXShallowCopyNDArray),
                  USE(MXNDArrayDetach),
                  USE(MXNDArrayGetDataNDArray),
                  USE(MXNDArraySaveRawBytes),
                  USE(MXNDArrayGetGrad),
                  USE(MXNDArraySetGradState),
                  USE(MXNDArrayGetGradState),
                  USE(MXNDArraySyncCheckFormat),
                  {"MXNDArraySyncCopyFromNDArray",
                   [](void* bad) { return MXNDArraySyncCopyFromNDArray(bad, bad, -1); }},
                  {"MXNDArraySave", [](void* bad) { return MXNDArraySave("", 1, &bad, nullptr); }},
                  {"MXImperativeInvoke",
                   [](void* bad) {
                     return MXImperativeInvoke(operator_named("relu"), 1, &bad, Blank(), Blank(), 0,
                                               nullptr, nullptr);
                   }},
                  {"MXExecutorBind", [&](void* bad) {
                     return MXExecutorBind(Symbol::variable("x").get(), kCpu, 0, 1, &bad, nullptr,
                                           nullptr, 0, nullptr, &out);
                   }}});
}

TEST_CASE("symbol functions refuse null, freed, made-up and wrong-kind handles") {
  void* const freed = Symbol::variable("x").get();
  check_refusals(
      "a Symbol", freed,
      {USE(MXSymbolFree),
       USE(NNSymbolFree),
       USE(MXSymbolCompose),
       USE(NNSymbolCompose),
       USE(MXSymbolCopy),
       USE(MXShallowCopySymbol),
       USE(MXSymbolSaveToFile),
       USE(MXSymbolSaveToJSON),
       USE(MXSymbolPrint),
       USE(MXSymbolRemoveAmpCast),
       USE(MXSymbolGetName),
       USE(MXSymbolGetAttr),
       USE(MXSymbolSetAttr),
       USE(MXSymbolListAttr),
       USE(MXSymbolListAttrShallow),
       USE(MXSymbolListArguments),
       USE(MXSymbolListAuxiliaryStates),
       USE(MXSymbolListOutputs),
       USE(NNSymbolListInputNames),
       USE(MXSymbolGetNumOutputs),
       USE(MXSymbolGetOutput),
       USE(MXSymbolGetInternals),
       USE(MXSymbolGetChildren),
       USE(MXSymbolGetInputSymbols),
       USE(MXGenAtomicSymbolFromSymbol),
       USE(MXSymbolInferShape),
       USE(MXSymbolInferShapeEx),
       USE(MXSymbolInferShapeEx64),
       USE(MXSymbolInferShapePartial),
       USE(MXSymbolInferShapePartialEx),
       USE(MXSymbolInferShapePartialEx64),
       USE(MXSymbolInferType),
       USE(MXSymbolInferTypePartial),
       USE(MXExecutorSimpleBind),
       USE(MXExecutorSimpleBindEx),
       USE(MXExecutorSimpleBindEx64),
       {"MXSymbolCreateGroup", [](void* bad) { return MXSymbolCreateGroup(1, &bad, Blank()); }},
       {"MXExecutorBind", [](void* bad) {
          return MXExecutorBind(bad, kCpu, 0, 0, nullptr, nullptr, nullptr, 0, nullptr, Blank());
        }}});
}

TEST_CASE("executor functions refuse null, freed, made-up and wrong-kind handles") {
  void* const freed = Executor::simple_bind(dense_layer(), {{"data", {1, 2}}}).get();
  check_refusals("an executor", freed,
                 {USE(MXExecutorFree),
                  USE(MXExecutorForward),
                  USE(MXExecutorBackward),
                  USE(MXExecutorBackwardEx),
                  USE(MXExecutorOutputs),
                  USE(MXExecutorPrint),
                  USE(MXExecutorGetOptimizedSymbol),
                  {"MXExecutorReshapeEx", [](void* bad) {
                     const Blank blank;
                     return MXExecutorReshapeEx(0, 0, kCpu, 0, 0, blank, blank, blank, 0, blank,
                                                blank, blank, blank, blank, blank, blank, blank,
                                                bad, blank);
                   }}});
}

TEST_CASE("predict functions refuse null, freed, made-up and wrong-kind handles") {
  const Model model = model_of(dense_layer(), dense_parameters());
  void* const freed = Predictor::create(model, {{"data", {1, 2}}}).get();
  check_refusals("a predictor", freed,
                 {USE(MXPredFree),
                  USE(MXPredSetInput),
                  USE(MXPredForward),
                  USE(MXPredPartialForward),
                  USE(MXPredGetOutputShape),
                  USE(MXPredGetOutputType),
                  USE(MXPredGetOutput),
                  {"MXPredReshape", [](void* bad) {
                     return MXPredReshape(0, nullptr, nullptr, nullptr, bad, Blank());
                   }}});
  check_refusals("an NDList", freed, {USE(MXNDListGet), USE(MXNDListFree)});
}

TEST_CASE("operator handles are checked too") {
  void* const freed = Array::none().get();
  check_refusals("an operator", freed,
                 {USE(MXSymbolGetAtomicSymbolName), USE(MXSymbolGetAtomicSymbolInfo),
                  USE(MXSymbolCreateAtomicSymbol), USE(NNSymbolCreateAtomicSymbol),
                  USE(MXImperativeInvoke), USE(MXImperativeInvokeEx)});
  CHECK_THAT(error_of(MXSymbolFree(operator_named("relu"))),
             ContainsSubstring("found an operator"));
}

TEST_CASE("iterator handles and their creators are checked too") {
  void* const freed = Array::none().get();
  check_refusals("a data iterator", freed,
                 {USE(MXDataIterFree), USE(MXDataIterNext), USE(MXDataIterBeforeFirst),
                  USE(MXDataIterGetData), USE(MXDataIterGetLabel), USE(MXDataIterGetIndex),
                  USE(MXDataIterGetPadNum), USE(MoxieDataIterNextBatch)});
  check_refusals("a data iterator creator", freed,
                 {USE(MXDataIterGetIterInfo), USE(MXDataIterCreateIter)});
}

TEST_CASE("the handles of stores and cached operators are checked too") {
  void* const freed = Array::none().get();
  check_refusals(
      "a key-value store", freed,
      {USE(MXKVStoreFree), USE(MXKVStoreGetType), USE(MXKVStoreInit), USE(MXKVStoreInitEx),
       USE(MXKVStorePush), USE(MXKVStorePushEx), USE(MXKVStorePull), USE(MXKVStorePullEx),
       USE(MXKVStorePullWithSparse), USE(MXKVStorePullWithSparseEx), USE(MXKVStoreBroadcast),
       USE(MXKVStoreBroadcastEx), USE(MXKVStorePushPull), USE(MXKVStorePushPullEx),
       USE(MXKVStoreGetRank), USE(MXKVStoreGetGroupSize), USE(MXKVStoreGetNumDeadNode),
       USE(MXKVStoreBarrier), USE(MXKVStoreSetBarrierBeforeExit)});
  check_refusals("a cached operator", freed,
                 {USE(MXFreeCachedOp), USE(MXInvokeCachedOp), USE(MXInvokeCachedOpEx)});
  check_refusals("a Symbol", freed,
                 {USE(MXCreateCachedOp), USE(MXCreateCachedOpEx), USE(MXCreateCachedOpEX)});
}

TEST_CASE("the handles of training are checked too") {
  void* const freed = Array::none().get();
  check_refusals("a module", freed,
                 {USE(MoxieModuleFree),
                  USE(MoxieModuleBind),
                  USE(MoxieModuleInitParameters),
                  USE(MoxieModuleSetParameters),
                  USE(MoxieModuleGetParameters),
                  USE(MoxieModuleSaveCheckpoint),
                  USE(MoxieModuleLoadCheckpoint),
                  USE(MoxieModuleSaveTraining),
                  USE(MoxieModuleResumeTraining),
                  USE(MoxieModuleSetOptimizer),
                  USE(MoxieModuleGetOptimizer),
                  USE(MoxieModuleSetRateMultiplier),
                  USE(MoxieModuleSetDecayMultiplier),
                  USE(MoxieModuleForward),
                  USE(MoxieModuleBackward),
                  USE(MoxieModuleUpdate),
                  USE(MoxieModuleStep),
                  USE(MoxieModuleGetOutputs),
                  USE(MoxieModuleGetGradients),
                  USE(MoxieModuleGetInputGradients),
                  USE(MoxieModuleFit),
                  USE(MoxieModuleSetValidation),
                  USE(MoxieModuleGetBestEpoch),
                  USE(MoxieModuleScore),
                  USE(MoxieModulePredict),
                  USE(MoxieModuleCreateShared),
                  USE(MoxieModuleCreateBucketing),
                  USE(MoxieModuleAddBucket),
                  USE(MoxieModuleSelectBucket)});
  check_refusals("an optimizer", freed,
                 {USE(MoxieOptimizerFree), USE(MoxieOptimizerGetLearningRate),
                  USE(MoxieOptimizerSetLearningRate), USE(MoxieOptimizerGetScheduledRate),
                  USE(MoxieUpdaterCreate)});
  check_refusals(
      "an updater", freed,
      {USE(MoxieUpdaterFree), USE(MoxieUpdaterSetMultipliers), USE(MoxieUpdaterUpdate),
       USE(MoxieUpdaterSetOptimizer), USE(MoxieUpdaterSaveState), USE(MoxieUpdaterLoadState)});
  check_refusals("a metric", freed,
                 {USE(MoxieMetricFree), USE(MoxieMetricReset), USE(MoxieMetricUpdate),
                  USE(MoxieMetricGet), USE(MoxieMetricGetAll)});
  check_refusals("an initializer", freed, {USE(MoxieInitializerFree), USE(MoxieInitializerApply)});
}

TEST_CASE("the handles of layers are checked too") {
  void* const freed = Array::none().get();
  check_refusals(
      "a layer", freed,
      {USE(MoxieLayerFree), USE(MoxieLayerAddChild), USE(MoxieLayerSetParameter),
       USE(MoxieLayerGetParameters), USE(MoxieLayerInitialize), USE(MoxieLayerSetCompiled),
       USE(MoxieLayerForward), USE(MoxieLayerForwardSymbols), USE(MoxieLayerGetSymbol),
       USE(MoxieLayerSaveParameters), USE(MoxieLayerLoadParameters), USE(MoxieLayerExport)});
  check_refusals("a layer call", freed, {USE(MoxieLayerCallReturn)});
  check_refusals(
      "a parameter", freed,
      {USE(MoxieParameterFree), USE(MoxieParameterSetOptions), USE(MoxieParameterGetOption),
       USE(MoxieParameterGetValue), USE(MoxieParameterGetGradient), USE(MoxieParameterSetValue)});
  check_refusals("a trainer", freed,
                 {USE(MoxieTrainerFree), USE(MoxieTrainerStep), USE(MoxieTrainerSaveState),
                  USE(MoxieTrainerLoadState)});
  check_refusals("a Symbol", freed, {USE(MoxieLayerCreateFromSymbol)});
  check_refusals("an optimizer", freed, {USE(MoxieTrainerCreate)});
}

TEST_CASE("functions of missing features say so") {
  const Array array = Array::none();
  for (const auto& [function, call] :
       {USE(MXNDArrayGetAuxType), USE(MXNDArrayGetAuxNDArray64), USE(MXNDArraySyncCopyFromNDArray),
        USE(MXSymbolGrad), USE(MXSymbolCutSubgraph), USE(MXGenBackendSubgraph),
        USE(MXOptimizeForBackend)}) {
    CHECK_THAT(error_of(call(array.get())), StartsWith("NotImplementedError: " + function) &&
                                                ContainsSubstring("are not implemented"));
  }
  CHECK_THAT(error_of(MXLoadLib("library.so", 0)), StartsWith("NotImplementedError"));
}

TEST_CASE("a freed handle does not come back to life when its slot is reused") {
  void* const freed = Array::filled({1}, 1).get();
  const Array next = Array::filled({1}, 2);
  CHECK(next.get() != freed);
  CHECK_THAT(error_of(MXNDArrayFree(freed)), ContainsSubstring("freed"));
  CHECK(next.values() == Floats{2});
}

TEST_CASE("a null result pointer is an error that leaks no handle") {
  const Array array = Array::filled({2}, 1);
  const Executor executor = Executor::simple_bind(dense_layer(), {{"data", {1, 2}}});
  const int64_t before = live_handles();
  void** handles = nullptr;
  for (const int status : {MXNDArrayCreateNone(nullptr), MXNDArrayAt(array.get(), 0, nullptr),
                           MXSymbolCreateVariable("x", nullptr), MXGetVersion(nullptr),
                           MXExecutorOutputs(executor.get(), nullptr, &handles)}) {
    CHECK(status == -1);
  }
  CHECK_THAT(MXGetLastError(),
             ContainsSubstring("MXExecutorOutputs: expected a pointer for 'out_size'"));
  CHECK(live_handles() == before);
}

TEST_CASE("a handle may be freed while another thread uses it") {
  for (int round = 0; round < 50; ++round) {
    const Array array = Array::filled({1000}, 7);
    void* const handle = make<void*>(MXShallowCopyNDArray, array.get());
    std::atomic<bool> has_started = false;
    Floats values(1000);
    std::string error;
    std::thread user([&] {
      while (MXNDArraySyncCopyToCPU(handle, values.data(), values.size()) == 0) has_started = true;
      error = MXGetLastError();
    });
    while (!has_started) std::this_thread::yield();
    CHECK(MXNDArrayFree(handle) == 0);
    user.join();
    CHECK(values.back() == 7);
    CHECK_THAT(error, ContainsSubstring("freed"));
  }
}
