// Two more ways of calling a few operators. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_FUNCTIONS_H_
#define MXNET_C_API_FUNCTIONS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// MXNet's oldest functions: _set_value, _onehot_encode and fill_element_0index. Their handles last
// for ever, and an unknown name gives null.
MXNET_DLL int MXListFunctions(uint32_t* out_size, FunctionHandle** out_array);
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

// Packed calls, with which MXNet's Python package reaches np.zeros and np.tensordot. A value is a
// union of 8 bytes. Its type code is 0 for an int64, 4 for null, 8 for an object, 11 for a string
// and 14 for an NDArray. An unknown name gives null.
MXNET_DLL int MXNetFuncListGlobalNames(int* out_size, const char*** out_array);
MXNET_DLL int MXNetFuncGetGlobal(const char* name, void** out);
MXNET_DLL int MXNetFuncCall(void* func, void* arg_values, int* type_codes, int num_args,
                            void* ret_val, int* ret_type_code);
MXNET_DLL int MXNetFuncFree(void* func);
MXNET_DLL int MXNetObjectFree(void* obj);

#ifdef __cplusplus
}
#endif

#endif
