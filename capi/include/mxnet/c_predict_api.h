// Inference through the C ABI of Apache MXNet 1.9.1. docs/c-abi.md is the manual.
//
// A function returns 0, or -1 and leaves a message for MXGetLastError.
#ifndef MXNET_C_PREDICT_API_H_
#define MXNET_C_PREDICT_API_H_

#include <stdbool.h>
#include <stdint.h>

#ifndef MXNET_DLL
#define MXNET_DLL __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t mx_uint;
typedef float mx_float;
typedef void* PredictorHandle;
typedef void* NDListHandle;
typedef void* NDArrayHandle;

MXNET_DLL const char* MXGetLastError(void);

// Takes the contents of a symbol file and a .params file. `dev_type` is 1 for the CPU. The shape of
// input_keys[i] is input_shape_data[input_shape_indptr[i]] up to [input_shape_indptr[i + 1]].
MXNET_DLL int MXPredCreate(const char* symbol_json_str, const void* param_bytes, int param_size,
                           int dev_type, int dev_id, uint32_t num_input_nodes,
                           const char** input_keys, const uint32_t* input_shape_indptr,
                           const uint32_t* input_shape_data, PredictorHandle* out);
// Also takes the dtypes of inputs.
MXNET_DLL int MXPredCreateEx(const char* symbol_json_str, const void* param_bytes, int param_size,
                             int dev_type, int dev_id, uint32_t num_input_nodes,
                             const char** input_keys, const uint32_t* input_shape_indptr,
                             const uint32_t* input_shape_data, uint32_t num_provided_arg_dtypes,
                             const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
                             PredictorHandle* out);
// The outputs are those of the named inner layers.
MXNET_DLL int MXPredCreatePartialOut(const char* symbol_json_str, const void* param_bytes,
                                     int param_size, int dev_type, int dev_id,
                                     uint32_t num_input_nodes, const char** input_keys,
                                     const uint32_t* input_shape_indptr,
                                     const uint32_t* input_shape_data, uint32_t num_output_nodes,
                                     const char** output_keys, PredictorHandle* out);
// Fills `out` with `num_threads` predictors that share their weights and can run at the same time.
MXNET_DLL int MXPredCreateMultiThread(const char* symbol_json_str, const void* param_bytes,
                                      int param_size, int dev_type, int dev_id,
                                      uint32_t num_input_nodes, const char** input_keys,
                                      const uint32_t* input_shape_indptr,
                                      const uint32_t* input_shape_data, int num_threads,
                                      PredictorHandle* out);
// A new predictor for other input shapes, on the same weights. Free both.
MXNET_DLL int MXPredReshape(uint32_t num_input_nodes, const char** input_keys,
                            const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                            PredictorHandle handle, PredictorHandle* out);
MXNET_DLL int MXPredFree(PredictorHandle handle);

// `size` counts elements. The buffer holds elements of the input's dtype, whatever its C type says.
MXNET_DLL int MXPredSetInput(PredictorHandle handle, const char* key, const float* data,
                             uint32_t size);
MXNET_DLL int MXPredForward(PredictorHandle handle);
// Step 0 is the whole pass, so `*step_left` is always 0.
MXNET_DLL int MXPredPartialForward(PredictorHandle handle, int step, int* step_left);

// The shape lasts as long as the predictor.
MXNET_DLL int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t** shape_data,
                                   uint32_t* shape_ndim);
MXNET_DLL int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int* out_dtype);
// Waits for the pass. `size` counts elements, which are of the output's dtype.
MXNET_DLL int MXPredGetOutput(PredictorHandle handle, uint32_t index, float* data, uint32_t size);

// Reads the contents of a .params file. What MXNDListGet returns is float32, and lasts as long as
// the list.
MXNET_DLL int MXNDListCreate(const char* nd_file_bytes, int nd_file_size, NDListHandle* out,
                             uint32_t* out_length);
MXNET_DLL int MXNDListGet(NDListHandle handle, uint32_t index, const char** out_key,
                          const float** out_data, const uint32_t** out_shape, uint32_t* out_ndim);
MXNET_DLL int MXNDListFree(NDListHandle handle);

// As MXExecutorSetMonitorCallbackEX.
typedef void (*PredMonitorCallback)(const char* name, NDArrayHandle array, void* callback_handle);
MXNET_DLL int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                                       void* callback_handle, bool monitor_all);

#ifdef __cplusplus
}
#endif

#endif
