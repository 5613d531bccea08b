// Recording, gradients and cached operators. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_AUTOGRAD_H_
#define MXNET_C_API_AUTOGRAD_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Both modes belong to the calling thread, and start off.
MXNET_DLL int MXAutogradSetIsRecording(int is_recording, int* prev);
MXNET_DLL int MXAutogradSetIsTraining(int is_training, int* prev);
MXNET_DLL int MXAutogradIsRecording(bool* curr);
MXNET_DLL int MXAutogradIsTraining(bool* curr);

// Attaches a gradient array to each handle. Requests are 0 for none, 1 to write and 3 to add.
MXNET_DLL int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle* var_handles,
                                      uint32_t* reqs_array, NDArrayHandle* grad_handles);

// A head gradient that is null, or a null list of them, means ones.
MXNET_DLL int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle* output_handles);
MXNET_DLL int MXAutogradBackward(uint32_t num_output, NDArrayHandle* output_handles,
                                 NDArrayHandle* ograd_handles, int retain_graph);
// With variables, returns their gradients in new arrays and leaves the attached ones alone.
MXNET_DLL int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle* output_handles,
                                   NDArrayHandle* ograd_handles, uint32_t num_variables,
                                   NDArrayHandle* var_handles, int retain_graph, int create_graph,
                                   int is_train, NDArrayHandle** grad_handles, int** grad_stypes);
// The recorded operators that led to an array. Their other inputs are variables var0, var1, ...
MXNET_DLL int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle* out);

// The callbacks of a custom function, which return nonzero on success. The first gets new handles,
// which it must free: the gradients of the outputs, and then arrays for those of the inputs. It
// runs on the thread that asked for gradients. The second runs on the thread that frees the tape.
enum CustomFunctionCallbacks { kCustomFunctionBackward, kCustomFunctionDelete };
typedef int (*CustomFunctionBwdFunc)(int num_ograds, int num_igrads, void** ptrs, const int* reqs,
                                     const int is_train, void* state);
typedef int (*CustomFunctionDelFunc)(void* state);
// Records that the outputs, which the caller has computed, follow from the inputs.
MXNET_DLL int MXCustomFunctionRecord(int num_inputs, NDArrayHandle* inputs, int num_outputs,
                                     NDArrayHandle* outputs, struct MXCallbackList* callbacks);

// A symbol that is called like an operator. Flags change nothing, and any thread may call it.
MXNET_DLL int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle* out);
MXNET_DLL int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char** keys,
                                 const char** vals, CachedOpHandle* out);
MXNET_DLL int MXCreateCachedOpEX(SymbolHandle handle, int num_flags, const char** keys,
                                 const char** vals, CachedOpHandle* out,
                                 bool thread_safe DEFAULT(false));
MXNET_DLL int MXFreeCachedOp(CachedOpHandle handle);
// Inputs come in the order of NNSymbolListInputNames. Outputs are as for MXImperativeInvoke.
MXNET_DLL int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs,
                               int* num_outputs, NDArrayHandle** outputs);
MXNET_DLL int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs,
                                 int* num_outputs, NDArrayHandle** outputs, const int** out_stypes);
// As MXExecutorSetMonitorCallbackEX. The callback gets the array's name and the operator's.
typedef void (*CachedOpMonitorCallback)(const char*, const char*, NDArrayHandle);
MXNET_DLL int MXCachedOpRegisterOpHook(NDArrayHandle handle, CachedOpMonitorCallback callback,
                                       bool monitor_all);

#ifdef __cplusplus
}
#endif

#endif
