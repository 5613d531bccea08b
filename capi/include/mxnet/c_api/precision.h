// Rewriting a symbol for 8 or 16 bits. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_PRECISION_H_
#define MXNET_C_API_PRECISION_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Replaces layers by their _contrib_quantized forms, and lists the outputs whose ranges it can use.
MXNET_DLL int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle,
                               const int* dev_type, uint32_t num_excluded_sym_names,
                               const char** excluded_sym_names, uint32_t num_excluded_op_names,
                               const char** excluded_op_names, uint32_t num_offline,
                               const char** offline_params, const char* quantized_dtype,
                               bool calib_quantize, const char* quantize_mode,
                               const char* quantize_granularity, uint32_t* out_num_calib_names,
                               const char*** out_calib_names);
// Gives such a symbol those ranges.
MXNET_DLL int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                               const char** layer_names, const float* low_quantiles,
                                               const float* high_quantiles,
                                               SymbolHandle* ret_sym_handle);

// Puts casts to float16 or bfloat16, and back, in front of the listed operators.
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

#ifdef __cplusplus
}
#endif

#endif
