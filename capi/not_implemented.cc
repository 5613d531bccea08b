// Functions of features that Moxie does not have. They exist so that programs link and get an
// error.

#include "guard.h"
#include "mxnet/c_api.h"

using moxie::capi::not_implemented;

int MXNDArrayCreateSparseEx(int, const uint32_t*, uint32_t, int, int, int, int, uint32_t, int*,
                            uint32_t*, const uint32_t*, NDArrayHandle*) {
  return not_implemented("sparse arrays");
}

int MXNDArrayCreateSparseEx64(int, const int64_t*, int, int, int, int, int, uint32_t, int*, int*,
                              const int64_t*, NDArrayHandle*) {
  return not_implemented("sparse arrays");
}

int MXNDArrayGetAuxType(NDArrayHandle, uint32_t, int*) { return not_implemented("sparse arrays"); }

int MXNDArrayGetAuxType64(NDArrayHandle, int64_t, int*) { return not_implemented("sparse arrays"); }

int MXNDArrayGetAuxNDArray(NDArrayHandle, uint32_t, NDArrayHandle*) {
  return not_implemented("sparse arrays");
}

int MXNDArrayGetAuxNDArray64(NDArrayHandle, int64_t, NDArrayHandle*) {
  return not_implemented("sparse arrays");
}

int MXKVStorePullRowSparse(KVStoreHandle, uint32_t, const int*, NDArrayHandle*,
                           const NDArrayHandle*, int) {
  return not_implemented("sparse arrays");
}

int MXKVStorePullRowSparseEx(KVStoreHandle, uint32_t, const char**, NDArrayHandle*,
                             const NDArrayHandle*, int) {
  return not_implemented("sparse arrays");
}

int MXKVStoreSetGradientCompression(KVStoreHandle, uint32_t, const char**, const char**) {
  return not_implemented("compressed gradients");
}

int MXKVStoreRunServer(KVStoreHandle, MXKVStoreServerController, void*) {
  return not_implemented("parameter servers");
}

int MXInitPSEnv(uint32_t, const char**, const char**) {
  return not_implemented("parameter servers");
}

int MXSymbolGrad(SymbolHandle, uint32_t, const char**, SymbolHandle*) {
  return not_implemented("gradients as symbols");
}

int MXSymbolCutSubgraph(SymbolHandle, SymbolHandle**, int*) { return not_implemented("subgraphs"); }

int MXGenBackendSubgraph(SymbolHandle, const char*, SymbolHandle*) {
  return not_implemented("subgraph back ends");
}

int MXOptimizeForBackend(SymbolHandle, const char*, int, SymbolHandle*, mx_uint, NDArrayHandle*,
                         mx_uint, NDArrayHandle*, mx_uint, const char**, const char**, uint32_t,
                         const char**, const int64_t*, const uint32_t*, uint32_t, const char**,
                         const int*, uint32_t, const char**, const int*, bool, int*,
                         NDArrayHandle**, char***, int*, NDArrayHandle**, char***) {
  return not_implemented("subgraph back ends");
}

int MXLoadLib(const char*, unsigned) { return not_implemented("extension libraries"); }

int MXLoadTVMOp(const char*) { return not_implemented("TVM operators"); }

int MXLoadTVMConfig(ConfigSpaces) { return not_implemented("TVM operators"); }
