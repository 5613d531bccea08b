// Data iterators. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_DATA_ITER_H_
#define MXNET_C_API_DATA_ITER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Creators and their descriptions last as long as the process.
MXNET_DLL int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array);
MXNET_DLL int MXDataIterGetIterInfo(DataIterCreator creator, const char** name,
                                    const char** description, uint32_t* num_args,
                                    const char*** arg_names, const char*** arg_type_infos,
                                    const char*** arg_descriptions);

MXNET_DLL int MXDataIterCreateIter(DataIterCreator handle, uint32_t num_param, const char** keys,
                                   const char** vals, DataIterHandle* out);
MXNET_DLL int MXDataIterFree(DataIterHandle handle);

// Moves to the next batch; `*out` is 0 at the end of a pass.
MXNET_DLL int MXDataIterNext(DataIterHandle handle, int* out);
// Starts a new pass.
MXNET_DLL int MXDataIterBeforeFirst(DataIterHandle handle);

// The current batch, which the next MXDataIterNext may overwrite.
MXNET_DLL int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out);
MXNET_DLL int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out);
MXNET_DLL int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index, uint64_t* out_size);
// How many of the batch's last examples only fill it up.
MXNET_DLL int MXDataIterGetPadNum(DataIterHandle handle, int* pad);

#ifdef __cplusplus
}
#endif

#endif
