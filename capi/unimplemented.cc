// The functions of mxnet/c_api/unimplemented.h.

#include "mxnet/c_api/unimplemented.h"

#include "guard.h"

using moxie::capi::not_implemented;

int MXSetProcessProfilerConfig(int, const char* const*, const char* const*, KVStoreHandle) {
  return not_implemented("MXNet's profiler functions");
}

int MXSetProfilerConfig(int, const char* const*, const char* const*) {
  return not_implemented("MXNet's profiler functions");
}

int MXSetProcessProfilerState(int, int, KVStoreHandle) {
  return not_implemented("MXNet's profiler functions");
}

int MXSetProfilerState(int) { return not_implemented("MXNet's profiler functions"); }

int MXDumpProcessProfile(int, int, KVStoreHandle) {
  return not_implemented("MXNet's profiler functions");
}

int MXDumpProfile(int) { return not_implemented("MXNet's profiler functions"); }

int MXAggregateProfileStatsPrint(const char**, int) {
  return not_implemented("MXNet's profiler functions");
}

int MXAggregateProfileStatsPrintEx(const char**, int, int, int, int) {
  return not_implemented("MXNet's profiler functions");
}

int MXProcessProfilePause(int, int, KVStoreHandle) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfilePause(int) { return not_implemented("MXNet's profiler functions"); }

int MXProfileCreateDomain(const char*, ProfileHandle*) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileCreateTask(ProfileHandle, const char*, ProfileHandle*) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileCreateFrame(ProfileHandle, const char*, ProfileHandle*) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileCreateEvent(const char*, ProfileHandle*) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileCreateCounter(ProfileHandle, const char*, ProfileHandle*) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileDestroyHandle(ProfileHandle) { return not_implemented("MXNet's profiler functions"); }

int MXProfileDurationStart(ProfileHandle) { return not_implemented("MXNet's profiler functions"); }

int MXProfileDurationStop(ProfileHandle) { return not_implemented("MXNet's profiler functions"); }

int MXProfileSetCounter(ProfileHandle, uint64_t) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileAdjustCounter(ProfileHandle, int64_t) {
  return not_implemented("MXNet's profiler functions");
}

int MXProfileSetMarker(ProfileHandle, const char*, const char*) {
  return not_implemented("MXNet's profiler functions");
}

int MXRtcCreate(char*, uint32_t, uint32_t, char**, char**, NDArrayHandle*, NDArrayHandle*, char*,
                RtcHandle*) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcPush(RtcHandle, uint32_t, uint32_t, NDArrayHandle*, NDArrayHandle*, uint32_t, uint32_t,
              uint32_t, uint32_t, uint32_t, uint32_t) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcFree(RtcHandle) { return not_implemented("kernels compiled at run time"); }

int MXRtcCudaModuleCreate(const char*, int, const char**, int, const char**, CudaModuleHandle*) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcCudaModuleFree(CudaModuleHandle) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcCudaKernelCreate(CudaModuleHandle, const char*, int, int*, int*, int*, CudaKernelHandle*) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcCudaKernelFree(CudaKernelHandle) {
  return not_implemented("kernels compiled at run time");
}

int MXRtcCudaKernelCall(CudaKernelHandle, int, void**, uint32_t, uint32_t, uint32_t, uint32_t,
                        uint32_t, uint32_t, uint32_t) {
  return not_implemented("kernels compiled at run time");
}

int MXGetFunction(const char*, FunctionHandle*) { return not_implemented("legacy functions"); }

int MXFuncGetInfo(FunctionHandle, const char**, const char**, uint32_t*, const char***,
                  const char***, const char***, const char**) {
  return not_implemented("legacy functions");
}

int MXFuncDescribe(FunctionHandle, uint32_t*, uint32_t*, uint32_t*, int*) {
  return not_implemented("legacy functions");
}

int MXFuncInvoke(FunctionHandle, NDArrayHandle*, float*, NDArrayHandle*) {
  return not_implemented("legacy functions");
}

int MXFuncInvokeEx(FunctionHandle, NDArrayHandle*, float*, NDArrayHandle*, int, char**, char**) {
  return not_implemented("legacy functions");
}

int MXNetFuncGetGlobal(const char*, void**) { return not_implemented("packed calls"); }

int MXNetFuncCall(void*, void*, int*, int, void*, int*) { return not_implemented("packed calls"); }

int MXNetFuncFree(void*) { return not_implemented("packed calls"); }

int MXNetObjectFree(void*) { return not_implemented("packed calls"); }

int MXQuantizeSymbol(SymbolHandle, SymbolHandle*, const int*, uint32_t, const char**, uint32_t,
                     const char**, uint32_t, const char**, const char*, bool, const char*,
                     const char*, uint32_t*, const char***) {
  return not_implemented("quantized symbols");
}

int MXSetCalibTableToQuantizedSymbol(SymbolHandle, uint32_t, const char**, const float*,
                                     const float*, SymbolHandle*) {
  return not_implemented("quantized symbols");
}

int MXReducePrecisionSymbol(SymbolHandle, SymbolHandle*, uint32_t, const int*, uint32_t, const int*,
                            const int*, int, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                            uint32_t, const char**, const char**, const char**, const char**,
                            const char**, const char**, const char**, const char**, const char**) {
  return not_implemented("conversions to mixed precision");
}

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
