// Users' own CUDA kernels, compiled at run time. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_RTC_H_
#define MXNET_C_API_RTC_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void* CudaModuleHandle;
typedef void* CudaKernelHandle;

// `options` are NVRTC's. `exports` names the kernels that are not extern "C", such as
// "axpy<float>".
MXNET_DLL int MXRtcCudaModuleCreate(const char* source, int num_options, const char** options,
                                    int num_exports, const char** exports, CudaModuleHandle* out);
MXNET_DLL int MXRtcCudaModuleFree(CudaModuleHandle handle);

// For each parameter: whether it points to an array, whether that is only read, and its dtype.
MXNET_DLL int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char* name, int num_args,
                                    int* is_ndarray, int* is_const, int* arg_types,
                                    CudaKernelHandle* out);
MXNET_DLL int MXRtcCudaKernelFree(CudaKernelHandle handle);

// Each of `args` is an array's handle, or the address of a number.
MXNET_DLL int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void** args,
                                  uint32_t grid_dim_x, uint32_t grid_dim_y, uint32_t grid_dim_z,
                                  uint32_t block_dim_x, uint32_t block_dim_y, uint32_t block_dim_z,
                                  uint32_t shared_mem);

#ifdef __cplusplus
}
#endif

#endif
