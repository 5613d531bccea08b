// Sharing an array's memory with other processes and other libraries. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_SHARING_H_
#define MXNET_C_API_SHARING_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Moves a whole array into shared memory, unless it is there. `shared_id` is a file descriptor that
// lasts as long as the array; send a duplicate of it to the other process.
MXNET_DLL int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int* shared_pid, int* shared_id);
// On success the array owns the descriptor `shared_id`.
MXNET_DLL int MXNDArrayCreateFromSharedMem(int shared_pid, int shared_id, const uint32_t* shape,
                                           uint32_t ndim, int dtype, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateFromSharedMemEx(int shared_pid, int shared_id, const int* shape,
                                             int ndim, int dtype, NDArrayHandle* out);

// The tensor keeps the memory alive until its deleter is called.
MXNET_DLL int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle* out_dlpack);
// Takes a dense row-major tensor in the host's memory, and calls its deleter, on any thread, once
// it is no longer used. With `transient_handle` the deleter gets a copy of the DLManagedTensor.
MXNET_DLL int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle* out_handle);
MXNET_DLL int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle,
                                    NDArrayHandle* out_handle);
MXNET_DLL int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack);

#ifdef __cplusplus
}
#endif

#endif
