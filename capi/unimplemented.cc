// Functions of features that Moxie does not have. They exist so that programs link and get an
// error.

#include "guard.h"
#include "mxnet/c_api.h"

using moxie::capi::not_implemented;

int MXRtcCreate(char*, uint32_t, uint32_t, char**, char**, NDArrayHandle*, NDArrayHandle*, char*,
                RtcHandle*) {
  return not_implemented("the forerunners of MXRtcCudaModuleCreate");
}

int MXRtcPush(RtcHandle, uint32_t, uint32_t, NDArrayHandle*, NDArrayHandle*, uint32_t, uint32_t,
              uint32_t, uint32_t, uint32_t, uint32_t) {
  return not_implemented("the forerunners of MXRtcCudaModuleCreate");
}

int MXRtcFree(RtcHandle) { return not_implemented("the forerunners of MXRtcCudaModuleCreate"); }

int MXEnginePushAsync(EngineAsyncFunc, void*, EngineFuncParamDeleter, ContextHandle,
                      EngineVarHandle, int, EngineVarHandle, int, EngineFnPropertyHandle, int,
                      const char*, bool) {
  return not_implemented("tasks pushed by the host");
}

int MXEnginePushSync(EngineSyncFunc, void*, EngineFuncParamDeleter, ContextHandle, EngineVarHandle,
                     int, EngineVarHandle, int, EngineFnPropertyHandle, int, const char*) {
  return not_implemented("tasks pushed by the host");
}

int MXEnginePushAsyncND(EngineAsyncFunc, void*, EngineFuncParamDeleter, ContextHandle,
                        NDArrayHandle*, int, NDArrayHandle*, int, EngineFnPropertyHandle, int,
                        const char*, bool) {
  return not_implemented("tasks pushed by the host");
}

int MXEnginePushSyncND(EngineSyncFunc, void*, EngineFuncParamDeleter, ContextHandle, NDArrayHandle*,
                       int, NDArrayHandle*, int, EngineFnPropertyHandle, int, const char*) {
  return not_implemented("tasks pushed by the host");
}

int MXSymbolGrad(SymbolHandle, uint32_t, const char**, SymbolHandle*) {
  return not_implemented("gradients as symbols");
}

int MXLoadTVMOp(const char*) { return not_implemented("TVM operators"); }

int MXLoadTVMConfig(ConfigSpaces) { return not_implemented("TVM operators"); }
