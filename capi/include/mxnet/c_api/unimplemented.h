// Functions that exist so that programs link, and that fail with NotImplementedError. Part of
// mxnet/c_api.h.
#ifndef MXNET_C_API_UNIMPLEMENTED_H_
#define MXNET_C_API_UNIMPLEMENTED_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void* RtcHandle;
typedef void* CudaModuleHandle;
typedef void* CudaKernelHandle;
typedef const void* ContextHandle;
typedef const void* EngineFnPropertyHandle;
typedef void* EngineVarHandle;
typedef void (*EngineAsyncFunc)(void*, void*, void*);
typedef void (*EngineSyncFunc)(void*, void*);
typedef void (*EngineFuncParamDeleter)(void*);

// MXNet's profiler. MoxieProfile in moxie/moxie.h times a network's kernels.
MXNET_DLL int MXSetProcessProfilerConfig(int num_params, const char* const* keys,
                                         const char* const* vals, KVStoreHandle kvstoreHandle);
MXNET_DLL int MXSetProfilerConfig(int num_params, const char* const* keys, const char* const* vals);
MXNET_DLL int MXSetProcessProfilerState(int state, int profile_process,
                                        KVStoreHandle kvStoreHandle);
MXNET_DLL int MXSetProfilerState(int state);
MXNET_DLL int MXDumpProcessProfile(int finished, int profile_process, KVStoreHandle kvStoreHandle);
MXNET_DLL int MXDumpProfile(int finished);
MXNET_DLL int MXAggregateProfileStatsPrint(const char** out_str, int reset);
MXNET_DLL int MXAggregateProfileStatsPrintEx(const char** out_str, int reset, int format,
                                             int sort_by, int ascending);
MXNET_DLL int MXProcessProfilePause(int paused, int profile_process, KVStoreHandle kvStoreHandle);
MXNET_DLL int MXProfilePause(int paused);
MXNET_DLL int MXProfileCreateDomain(const char* domain, ProfileHandle* out);
MXNET_DLL int MXProfileCreateTask(ProfileHandle domain, const char* task_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateFrame(ProfileHandle domain, const char* frame_name,
                                   ProfileHandle* out);
MXNET_DLL int MXProfileCreateEvent(const char* event_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateCounter(ProfileHandle domain, const char* counter_name,
                                     ProfileHandle* out);
MXNET_DLL int MXProfileDestroyHandle(ProfileHandle frame_handle);
MXNET_DLL int MXProfileDurationStart(ProfileHandle duration_handle);
MXNET_DLL int MXProfileDurationStop(ProfileHandle duration_handle);
MXNET_DLL int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value);
MXNET_DLL int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value);
MXNET_DLL int MXProfileSetMarker(ProfileHandle domain, const char* instant_marker_name,
                                 const char* scope);

// Compiling GPU kernels at run time.
MXNET_DLL int MXRtcCreate(char* name, uint32_t num_input, uint32_t num_output, char** input_names,
                          char** output_names, NDArrayHandle* inputs, NDArrayHandle* outputs,
                          char* kernel, RtcHandle* out);
MXNET_DLL int MXRtcPush(RtcHandle handle, uint32_t num_input, uint32_t num_output,
                        NDArrayHandle* inputs, NDArrayHandle* outputs, uint32_t gridDimX,
                        uint32_t gridDimY, uint32_t gridDimZ, uint32_t blockDimX,
                        uint32_t blockDimY, uint32_t blockDimZ);
MXNET_DLL int MXRtcFree(RtcHandle handle);
MXNET_DLL int MXRtcCudaModuleCreate(const char* source, int num_options, const char** options,
                                    int num_exports, const char** exports, CudaModuleHandle* out);
MXNET_DLL int MXRtcCudaModuleFree(CudaModuleHandle handle);
MXNET_DLL int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char* name, int num_args,
                                    int* is_ndarray, int* is_const, int* arg_types,
                                    CudaKernelHandle* out);
MXNET_DLL int MXRtcCudaKernelFree(CudaKernelHandle handle);
MXNET_DLL int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void** args,
                                  uint32_t grid_dim_x, uint32_t grid_dim_y, uint32_t grid_dim_z,
                                  uint32_t block_dim_x, uint32_t block_dim_y, uint32_t block_dim_z,
                                  uint32_t shared_mem);

// MXNet's oldest functions, which are operators here.
MXNET_DLL int MXGetFunction(const char* name, FunctionHandle* out);
MXNET_DLL int MXFuncGetInfo(FunctionHandle fun, const char** name, const char** description,
                            uint32_t* num_args, const char*** arg_names,
                            const char*** arg_type_infos, const char*** arg_descriptions,
                            const char** return_type DEFAULT(NULL));
MXNET_DLL int MXFuncDescribe(FunctionHandle fun, uint32_t* num_use_vars, uint32_t* num_scalars,
                             uint32_t* num_mutate_vars, int* type_mask);
MXNET_DLL int MXFuncInvoke(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                           NDArrayHandle* mutate_vars);
MXNET_DLL int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                             NDArrayHandle* mutate_vars, int num_params, char** param_keys,
                             char** param_vals);

// Packed calls.
MXNET_DLL int MXNetFuncGetGlobal(const char* name, void** out);
MXNET_DLL int MXNetFuncCall(void* func, void* arg_values, int* type_codes, int num_args,
                            void* ret_val, int* ret_type_code);
MXNET_DLL int MXNetFuncFree(void* func);
MXNET_DLL int MXNetObjectFree(void* obj);

// Quantization.
MXNET_DLL int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle,
                               const int* dev_type, uint32_t num_excluded_sym_names,
                               const char** excluded_sym_names, uint32_t num_excluded_op_names,
                               const char** excluded_op_names, uint32_t num_offline,
                               const char** offline_params, const char* quantized_dtype,
                               bool calib_quantize, const char* quantize_mode,
                               const char* quantize_granularity, uint32_t* out_num_calib_names,
                               const char*** out_calib_names);
MXNET_DLL int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                               const char** layer_names, const float* low_quantiles,
                                               const float* high_quantiles,
                                               SymbolHandle* ret_sym_handle);

// Mixed precision.
MXNET_DLL int MXReducePrecisionSymbol(
    SymbolHandle sym_handle, SymbolHandle* ret_sym_handle, uint32_t num_args,
    const int* arg_type_data, uint32_t num_ind_ptr, const int* ind_ptr, const int* target_dtype,
    int cast_optional_params, uint32_t num_target_dtype_op_names, uint32_t num_fp32_op_names,
    uint32_t num_widest_dtype_op_names, uint32_t num_conditional_fp32_op_names,
    uint32_t num_excluded_symbols, uint32_t num_model_params, const char** target_dtype_op_names,
    const char** fp32_op_names, const char** widest_dtype_op_names,
    const char** conditional_fp32_op_names, const char** excluded_symbols,
    const char** conditional_param_names, const char** conditional_param_vals,
    const char** model_param_names, const char** arg_names);

// Pushing the host's work to the engine.
MXNET_DLL int MXEnginePushAsync(EngineAsyncFunc async_func, void* func_param,
                                EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                                EngineVarHandle const_vars_handle, int num_const_vars,
                                EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                                EngineFnPropertyHandle prop_handle DEFAULT(NULL),
                                int priority DEFAULT(0), const char* opr_name DEFAULT(NULL),
                                bool wait DEFAULT(false));
MXNET_DLL int MXEnginePushSync(EngineSyncFunc sync_func, void* func_param,
                               EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                               EngineVarHandle const_vars_handle, int num_const_vars,
                               EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                               EngineFnPropertyHandle prop_handle DEFAULT(NULL),
                               int priority DEFAULT(0), const char* opr_name DEFAULT(NULL));
MXNET_DLL int MXEnginePushAsyncND(EngineAsyncFunc async_func, void* func_param,
                                  EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                                  NDArrayHandle* const_nds_handle, int num_const_nds,
                                  NDArrayHandle* mutable_nds_handle, int num_mutable_nds,
                                  EngineFnPropertyHandle prop_handle DEFAULT(NULL),
                                  int priority DEFAULT(0), const char* opr_name DEFAULT(NULL),
                                  bool wait DEFAULT(false));
MXNET_DLL int MXEnginePushSyncND(EngineSyncFunc sync_func, void* func_param,
                                 EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                                 NDArrayHandle* const_nds_handle, int num_const_nds,
                                 NDArrayHandle* mutable_nds_handle, int num_mutable_nds,
                                 EngineFnPropertyHandle prop_handle DEFAULT(NULL),
                                 int priority DEFAULT(0), const char* opr_name DEFAULT(NULL));

#ifdef __cplusplus
}
#endif

#endif
