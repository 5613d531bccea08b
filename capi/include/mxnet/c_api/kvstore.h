// Key-value stores, which sum gradients over devices and hand out weights. Part of mxnet/c_api.h.
//
// A store has either integer keys or, through the functions that end in Ex, string keys. Keys and
// arrays come in pairs, and a key is repeated for each of its arrays. Priorities are ignored.
#ifndef MXNET_C_API_KVSTORE_H_
#define MXNET_C_API_KVSTORE_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// The type is "local", "device" or one of their older names, such as "local_allreduce_cpu"; or
// "dist_sync", "dist_device_sync" or "dist_async", which docs/distributed.md describes.
MXNET_DLL int MXKVStoreCreate(const char* type, KVStoreHandle* out);
MXNET_DLL int MXKVStoreFree(KVStoreHandle handle);
MXNET_DLL int MXKVStoreGetType(KVStoreHandle handle, const char** type);

// Adds keys, each with a copy of its array. A key can be added only once.
MXNET_DLL int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int* keys,
                            NDArrayHandle* vals);
MXNET_DLL int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char** keys,
                              NDArrayHandle* vals);

// Sums each key's arrays. The sum goes to the updater or, without one, becomes the key's value.
MXNET_DLL int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int* keys,
                            NDArrayHandle* vals, int priority);
MXNET_DLL int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char** keys,
                              NDArrayHandle* vals, int priority);

// Copies each key's value into its arrays, which may have another dtype.
MXNET_DLL int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int* keys,
                            NDArrayHandle* vals, int priority);
MXNET_DLL int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char** keys,
                              NDArrayHandle* vals, int priority);
MXNET_DLL int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int* keys,
                                      NDArrayHandle* vals, int priority, bool ignore_sparse);
MXNET_DLL int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                                        NDArrayHandle* vals, int priority, bool ignore_sparse);

// Init with `vals`, then Pull into `outs`.
MXNET_DLL int MXKVStoreBroadcast(KVStoreHandle handle, mx_uint vnum, const int* vkeys, mx_uint onum,
                                 const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                                 int priority);
MXNET_DLL int MXKVStoreBroadcastEx(KVStoreHandle handle, mx_uint vnum, const char** vkeys,
                                   mx_uint onum, const char** okeys, NDArrayHandle* vals,
                                   NDArrayHandle* outs, int priority);

// Push `vals`, then Pull into `outs`.
MXNET_DLL int MXKVStorePushPull(KVStoreHandle handle, mx_uint vnum, const int* vkeys, mx_uint onum,
                                const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                                int priority);
MXNET_DLL int MXKVStorePushPullEx(KVStoreHandle handle, mx_uint vnum, const char** vkeys,
                                  mx_uint onum, const char** okeys, NDArrayHandle* vals,
                                  NDArrayHandle* outs, int priority);

// An updater changes `local`, the stored value, in place, given the sum `recv`, and frees both
// handles. It runs inside Push, on the caller's thread, and may call any function. Without a string
// updater, a string key is passed as the number of keys that were added before it.
typedef void(MXKVStoreUpdater)(int key, NDArrayHandle recv, NDArrayHandle local, void* handle);
typedef void(MXKVStoreStrUpdater)(const char* key, NDArrayHandle recv, NDArrayHandle local,
                                  void* handle);
MXNET_DLL int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater,
                                  void* updater_handle);
MXNET_DLL int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater,
                                    MXKVStoreStrUpdater str_updater, void* updater_handle);

// Every process is a worker, and a store that is not distributed has only this one. None is ever
// counted as dead, since that ends the job.
MXNET_DLL int MXKVStoreGetRank(KVStoreHandle handle, int* ret);
MXNET_DLL int MXKVStoreGetGroupSize(KVStoreHandle handle, int* ret);
MXNET_DLL int MXKVStoreIsWorkerNode(int* ret);
MXNET_DLL int MXKVStoreIsServerNode(int* ret);
MXNET_DLL int MXKVStoreIsSchedulerNode(int* ret);
MXNET_DLL int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int node_id, int* number,
                                      int timeout_sec DEFAULT(60));

// Waits for all workers.
MXNET_DLL int MXKVStoreBarrier(KVStoreHandle handle);
// Changes nothing: a worker that exits with status 0 always waits for the others.
MXNET_DLL int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int barrier_before_exit);

// Options: type, which is "2bit", "bf16" or "none", and the threshold of "2bit".
MXNET_DLL int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params,
                                              const char** keys, const char** vals);

// There are no servers. A distributed store refuses commands, and any other ignores them. The
// settings are ignored, but a DMLC_ROLE other than "worker" is refused, as running a server is.
MXNET_DLL int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int cmd_id,
                                             const char* cmd_body);
MXNET_DLL int MXInitPSEnv(uint32_t num_vars, const char** keys, const char** vals);
typedef void(MXKVStoreServerController)(int head, const char* body, void* controller_handle);
MXNET_DLL int MXKVStoreRunServer(KVStoreHandle handle, MXKVStoreServerController controller,
                                 void* controller_handle);

// Into row_sparse arrays, each of which gets the rows that one of `row_ids` lists.
MXNET_DLL int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int* keys,
                                     NDArrayHandle* vals, const NDArrayHandle* row_ids,
                                     int priority);
MXNET_DLL int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                                       NDArrayHandle* vals, const NDArrayHandle* row_ids,
                                       int priority);

#ifdef __cplusplus
}
#endif

#endif
