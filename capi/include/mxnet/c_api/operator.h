// Listing, describing and calling operators. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_OPERATOR_H_
#define MXNET_C_API_OPERATOR_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Names, creators and descriptions last as long as the process. The names include aliases.
MXNET_DLL int MXListAllOpNames(uint32_t* out_size, const char*** out_array);
MXNET_DLL int MXSymbolListAtomicSymbolCreators(uint32_t* out_size, AtomicSymbolCreator** out_array);
MXNET_DLL int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char** name);

// The arguments are the inputs and then the attributes. `key_var_num_args` names the attribute that
// counts a variadic operator's inputs, and is otherwise empty.
MXNET_DLL int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char** name,
                                          const char** description, uint32_t* num_args,
                                          const char*** arg_names, const char*** arg_type_infos,
                                          const char*** arg_descriptions,
                                          const char** key_var_num_args,
                                          const char** return_type DEFAULT(NULL));

// If `*outputs` is null, it receives new handles to the visible outputs. Otherwise it holds
// `*num_outputs` arrays to write to, which may be inputs or come from MXNDArrayCreateNone.
MXNET_DLL int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs,
                                 int* num_outputs, NDArrayHandle** outputs, int num_params,
                                 const char** param_keys, const char** param_vals);
// Also gives each output's storage type.
MXNET_DLL int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs,
                                   NDArrayHandle* inputs, int* num_outputs, NDArrayHandle** outputs,
                                   int num_params, const char** param_keys, const char** param_vals,
                                   const int** out_stypes);

#ifdef __cplusplus
}
#endif

#endif
