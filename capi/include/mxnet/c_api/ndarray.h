// Arrays. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_NDARRAY_H_
#define MXNET_C_API_NDARRAY_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// An array without shape or contents, which an operator can fill as its output.
MXNET_DLL int MXNDArrayCreateNone(NDArrayHandle* out);

// The contents are unspecified. The first makes float32.
MXNET_DLL int MXNDArrayCreate(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                              int delay_alloc, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateEx(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                                int delay_alloc, int dtype, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateEx64(const int64_t* shape, int ndim, int dev_type, int dev_id,
                                  int delay_alloc, int dtype, NDArrayHandle* out);

// Storage lives on while a view, an executor or queued work uses it.
MXNET_DLL int MXNDArrayFree(NDArrayHandle handle);

// An unknown rank is -1 in NumPy-shape mode, and otherwise 0. An extent that does not fit the
// result's type is an error.
MXNET_DLL int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim,
                                const uint32_t** out_pdata);
MXNET_DLL int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata);
MXNET_DLL int MXNDArrayGetShapeEx64(NDArrayHandle handle, int* out_dim, const int64_t** out_pdata);

// For an array without contents these give dtype -1, device 0 and storage type -1.
MXNET_DLL int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype);
MXNET_DLL int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id);
MXNET_DLL int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type);

// `size` counts elements, and must be the array's.
MXNET_DLL int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void* data, size_t size);
MXNET_DLL int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size);

// Copies between arrays of one dtype and size. `i` must be -1.
MXNET_DLL int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src,
                                           int i);

// Waits, and gives a pointer that is valid as long as the storage. A network has to repack such
// weights on every run, so prefer the copies above.
MXNET_DLL int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata);

// A failure of queued work is reported by the first wait or copy that meets it.
MXNET_DLL int MXNDArrayWaitToRead(NDArrayHandle handle);
MXNET_DLL int MXNDArrayWaitToWrite(NDArrayHandle handle);
MXNET_DLL int MXNDArrayWaitAll(void);

// Views, which share the array's storage. These four work on the first axis.
MXNET_DLL int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end,
                             NDArrayHandle* out);
MXNET_DLL int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end,
                               NDArrayHandle* out);
MXNET_DLL int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle* out);
MXNET_DLL int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle* out);

// In `dims`, 0 keeps an extent, -1 takes what is left, and the Reshape operator's other codes
// work too. Without codes, a view may have fewer elements than the array.
MXNET_DLL int MXNDArrayReshape(NDArrayHandle handle, int ndim, int* dims, NDArrayHandle* out);
MXNET_DLL int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t* dims, bool reverse,
                                 NDArrayHandle* out);

// Further handles to the whole array.
MXNET_DLL int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle* out);
MXNET_DLL int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle* out);
MXNET_DLL int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out);

// The .params format. `keys` may be null, and then loading gives no names.
MXNET_DLL int MXNDArraySave(const char* fname, uint32_t num_args, NDArrayHandle* args,
                            const char** keys);
MXNET_DLL int MXNDArrayLoad(const char* fname, uint32_t* out_size, NDArrayHandle** out_arr,
                            uint32_t* out_name_size, const char*** out_names);
MXNET_DLL int MXNDArrayLoadFromBuffer(const void* ndarray_buffer, size_t size, uint32_t* out_size,
                                      NDArrayHandle** out_arr, uint32_t* out_name_size,
                                      const char*** out_names);

// One array, without a file's header.
MXNET_DLL int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t* out_size, const char** out_buf);
MXNET_DLL int MXNDArrayLoadFromRawBytes(const void* buf, size_t size, NDArrayHandle* out);

// No array has a gradient attached, so the first gives null. The state is a flag on the handle.
MXNET_DLL int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle* out);
MXNET_DLL int MXNDArraySetGradState(NDArrayHandle handle, int state);
MXNET_DLL int MXNDArrayGetGradState(NDArrayHandle handle, int* out);

// Every dense array passes. A sparse one is also checked when it is first used.
MXNET_DLL int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool full_check);

// Sparse arrays start as zeros, and get their parts from MXNDArraySyncCopyFromNDArray.
MXNET_DLL int MXNDArrayCreateSparseEx(int storage_type, const uint32_t* shape, uint32_t ndim,
                                      int dev_type, int dev_id, int delay_alloc, int dtype,
                                      uint32_t num_aux, int* aux_type, uint32_t* aux_ndims,
                                      const uint32_t* aux_shape, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateSparseEx64(int storage_type, const int64_t* shape, int ndim,
                                        int dev_type, int dev_id, int delay_alloc, int dtype,
                                        uint32_t num_aux, int* aux_type, int* aux_ndims,
                                        const int64_t* aux_shape, NDArrayHandle* out);
MXNET_DLL int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int* out_type);
MXNET_DLL int MXNDArrayGetAuxType64(NDArrayHandle handle, int64_t i, int* out_type);
MXNET_DLL int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out);
MXNET_DLL int MXNDArrayGetAuxNDArray64(NDArrayHandle handle, int64_t i, NDArrayHandle* out);

#ifdef __cplusplus
}
#endif

#endif
