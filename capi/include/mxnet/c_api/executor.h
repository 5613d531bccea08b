// Executors: symbols bound to arrays. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_EXECUTOR_H_
#define MXNET_C_API_EXECUTOR_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Arrays come in the order of MXSymbolListArguments and MXSymbolListAuxiliaryStates. A gradient may
// be null. Requests are 0 for no gradient, 1 to write it and 3 to add to it.
MXNET_DLL int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len,
                             NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                             uint32_t* grad_req_type, uint32_t aux_states_len,
                             NDArrayHandle* aux_states, ExecutorHandle* out);
// These also map each ctx_group to a device.
MXNET_DLL int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id,
                              uint32_t num_map_keys, const char** map_keys,
                              const int* map_dev_types, const int* map_dev_ids, uint32_t len,
                              NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                              uint32_t* grad_req_type, uint32_t aux_states_len,
                              NDArrayHandle* aux_states, ExecutorHandle* out);
MXNET_DLL int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id,
                               uint32_t num_map_keys, const char** map_keys,
                               const int* map_dev_types, const int* map_dev_ids, uint32_t len,
                               NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                               uint32_t* grad_req_type, uint32_t aux_states_len,
                               NDArrayHandle* aux_states, ExecutorHandle shared_exec,
                               ExecutorHandle* out);

// Infers shapes and dtypes, makes zeroed arrays and binds them. Requests are "null", "write" or
// "add": one for all arguments (length 0), one for each, or by name. The arguments named in
// `shared_arg_name_list`, their gradients and the auxiliary states are those of
// `shared_exec_handle`. Other arrays reuse the shared buffer, which is returned updated, unless its
// length is -1.
MXNET_DLL int MXExecutorSimpleBind(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char** g2c_keys, const int* g2c_dev_types, const int* g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char** provided_grad_req_names,
    const char** provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char** provided_arg_shape_names, const uint32_t* provided_arg_shape_data,
    const uint32_t* provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names,
    const int* provided_arg_stypes, uint32_t num_shared_arg_names,
    const char** shared_arg_name_list, int* shared_buffer_len, const char** shared_buffer_name_list,
    NDArrayHandle* shared_buffer_handle_list, const char*** updated_shared_buffer_name_list,
    NDArrayHandle** updated_shared_buffer_handle_list, uint32_t* num_in_args,
    NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);
MXNET_DLL int MXExecutorSimpleBindEx(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char** g2c_keys, const int* g2c_dev_types, const int* g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char** provided_grad_req_names,
    const char** provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char** provided_arg_shape_names, const int* provided_arg_shape_data,
    const uint32_t* provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names,
    const int* provided_arg_stypes, uint32_t num_shared_arg_names,
    const char** shared_arg_name_list, int* shared_buffer_len, const char** shared_buffer_name_list,
    NDArrayHandle* shared_buffer_handle_list, const char*** updated_shared_buffer_name_list,
    NDArrayHandle** updated_shared_buffer_handle_list, uint32_t* num_in_args,
    NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);
MXNET_DLL int MXExecutorSimpleBindEx64(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char** g2c_keys, const int* g2c_dev_types, const int* g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char** provided_grad_req_names,
    const char** provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char** provided_arg_shape_names, const int64_t* provided_arg_shape_data,
    const uint32_t* provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names,
    const int* provided_arg_stypes, uint32_t num_shared_arg_names,
    const char** shared_arg_name_list, int* shared_buffer_len, const char** shared_buffer_name_list,
    NDArrayHandle* shared_buffer_handle_list, const char*** updated_shared_buffer_name_list,
    NDArrayHandle** updated_shared_buffer_handle_list, uint32_t* num_in_args,
    NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);

// Binds views of the arrays of `shared_exec` in new shapes. An array that was not named may change
// its shape only with `partial_shaping`; one may be replaced by a larger only with
// `allow_up_sizing`.
MXNET_DLL int MXExecutorReshape(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                                uint32_t num_map_keys, const char** map_keys,
                                const int* map_dev_types, const int* map_dev_ids,
                                uint32_t num_provided_arg_shapes,
                                const char** provided_arg_shape_names,
                                const uint32_t* provided_arg_shape_data,
                                const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,
                                NDArrayHandle** in_args, NDArrayHandle** arg_grads,
                                uint32_t* num_aux_states, NDArrayHandle** aux_states,
                                ExecutorHandle shared_exec, ExecutorHandle* out);
MXNET_DLL int MXExecutorReshapeEx(int partial_shaping, int allow_up_sizing, int dev_type,
                                  int dev_id, uint32_t num_map_keys, const char** map_keys,
                                  const int* map_dev_types, const int* map_dev_ids,
                                  uint32_t num_provided_arg_shapes,
                                  const char** provided_arg_shape_names,
                                  const int* provided_arg_shape_data,
                                  const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,
                                  NDArrayHandle** in_args, NDArrayHandle** arg_grads,
                                  uint32_t* num_aux_states, NDArrayHandle** aux_states,
                                  ExecutorHandle shared_exec, ExecutorHandle* out);

MXNET_DLL int MXExecutorFree(ExecutorHandle handle);

// These queue work. Loss heads need no head gradients. A backward pass differentiates the last
// forward pass as it ran, whatever `is_train` says.
MXNET_DLL int MXExecutorForward(ExecutorHandle handle, int is_train);
MXNET_DLL int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads);
MXNET_DLL int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads,
                                   int is_train);

// New handles to arrays that every forward pass writes to.
MXNET_DLL int MXExecutorOutputs(ExecutorHandle handle, uint32_t* out_size, NDArrayHandle** out);

// The kernels and memory of an inference pass, for people to read.
MXNET_DLL int MXExecutorPrint(ExecutorHandle handle, const char** out_str);
// A copy of the bound symbol.
MXNET_DLL int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle* out);

// From now on each forward pass calls back, on the calling thread, with every operator's outputs
// and, with `monitor_all`, its inputs. The callback frees the handle. A null one ends this.
typedef void (*ExecutorMonitorCallback)(const char* name, NDArrayHandle array,
                                        void* callback_handle);
MXNET_DLL int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                           void* callback_handle);
MXNET_DLL int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle,
                                             ExecutorMonitorCallback callback,
                                             void* callback_handle, bool monitor_all);

#ifdef __cplusplus
}
#endif

#endif
