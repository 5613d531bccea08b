// Errors, settings, devices and random seeds. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_RUNTIME_H_
#define MXNET_C_API_RUNTIME_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// This thread's last failure, as "Type: message". Never null, and always valid UTF-8.
MXNET_DLL const char* MXGetLastError(void);

// 10901: the version of MXNet whose ABI this is.
MXNET_DLL int MXGetVersion(int* out);

struct LibFeature {
  const char* name;
  bool enabled;
};

// The list lasts as long as the process.
MXNET_DLL int MXLibInfoFeatures(const struct LibFeature** features, size_t* size);

// Waits for queued work. Optional, and the library stays usable afterwards.
MXNET_DLL int MXNotifyShutdown(void);

// Sets the number of cores that the whole process may use.
MXNET_DLL int MXSetNumOMPThreads(int thread_num);

// Keeps a number for this thread, at first 0. It has no effect: small operators run at the call, so
// there is nothing to gain by queueing them in bulk.
MXNET_DLL int MXEngineSetBulkSize(int bulk_size, int* prev_bulk_size);

// The process's environment variables. A null value means that the variable is not set.
MXNET_DLL int MXGetEnv(const char* name, const char** value);
MXNET_DLL int MXSetEnv(const char* name, const char* value);

// Seeds every device, each with a stream of its own; or just one device.
MXNET_DLL int MXRandomSeed(int seed);
MXNET_DLL int MXRandomSeedContext(int seed, int dev_type, int dev_id);

// Outside NumPy-shape mode, an extent of 0 and a rank of 0 mean "unknown". The modes are 0 off,
// 1 on for this thread and 2 on for all.
MXNET_DLL int MXIsNumpyShape(int* curr);
MXNET_DLL int MXSetIsNumpyShape(int is_np_shape, int* prev);

MXNET_DLL int MXGetGPUCount(int* out);
MXNET_DLL int MXGetGPUMemoryInformation(int dev, int* free_mem, int* total_mem);
MXNET_DLL int MXGetGPUMemoryInformation64(int dev, uint64_t* free_mem, uint64_t* total_mem);

// Returns the device's idle pooled memory to the system.
MXNET_DLL int MXStorageEmptyCache(int dev_type, int dev_id);

// Not implemented: extension libraries and TVM operators.
typedef struct ConfigSpaces {
  int spaces_size;
  char** spaces_key;
  struct ConfigSpace* spaces_val;
} ConfigSpaces;
MXNET_DLL int MXLoadLib(const char* path, unsigned verbose);
MXNET_DLL int MXLoadTVMOp(const char* libpath);
MXNET_DLL int MXLoadTVMConfig(ConfigSpaces config);

#ifdef __cplusplus
}
#endif

#endif
