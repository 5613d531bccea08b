// Symbols: graphs of operators. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_SYMBOL_H_
#define MXNET_C_API_SYMBOL_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

MXNET_DLL int MXSymbolCreateVariable(const char* name, SymbolHandle* out);
MXNET_DLL int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out);

// An operator with its attributes, which MXSymbolCompose then connects to inputs.
MXNET_DLL int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param,
                                         const char** keys, const char** vals, SymbolHandle* out);

// Changes `sym` in place. `keys` is null for positional inputs; inputs left out become variables.
MXNET_DLL int MXSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args,
                              const char** keys, SymbolHandle* args);

// The first copies the nodes, and the second shares them.
MXNET_DLL int MXSymbolCopy(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int MXShallowCopySymbol(SymbolHandle src, SymbolHandle* out);
MXNET_DLL int MXSymbolFree(SymbolHandle symbol);

MXNET_DLL int MXSymbolCreateFromFile(const char* fname, SymbolHandle* out);
MXNET_DLL int MXSymbolCreateFromJSON(const char* json, SymbolHandle* out);
MXNET_DLL int MXSymbolSaveToFile(SymbolHandle symbol, const char* fname);
MXNET_DLL int MXSymbolSaveToJSON(SymbolHandle symbol, const char** out_json);
// A listing for people to read.
MXNET_DLL int MXSymbolPrint(SymbolHandle symbol, const char** out_str);
// A copy that bypasses the casts of automatic mixed precision.
MXNET_DLL int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle);

// `*success` is 0 for a group of different nodes, and for an attribute that is not set.
MXNET_DLL int MXSymbolGetName(SymbolHandle symbol, const char** out, int* success);
MXNET_DLL int MXSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success);
MXNET_DLL int MXSymbolSetAttr(SymbolHandle symbol, const char* key, const char* value);

// Keys and values in turn; `*out_size` counts pairs. The first covers every node, with keys of the
// form "node$key", and the second only the symbol's own.
MXNET_DLL int MXSymbolListAttr(SymbolHandle symbol, uint32_t* out_size, const char*** out);
MXNET_DLL int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t* out_size, const char*** out);

MXNET_DLL int MXSymbolListArguments(SymbolHandle symbol, uint32_t* out_size,
                                    const char*** out_str_array);
MXNET_DLL int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t* out_size,
                                          const char*** out_str_array);
MXNET_DLL int MXSymbolListOutputs(SymbolHandle symbol, uint32_t* out_size,
                                  const char*** out_str_array);
MXNET_DLL int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count);

// One output; the outputs of every node; the inputs of the last nodes; every variable.
MXNET_DLL int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out);
MXNET_DLL int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle** inputs, int* input_size);

// The symbol's operator and attributes, without its inputs.
MXNET_DLL int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle);

// Shape i is arg_shape_data[arg_ind_ptr[i]] up to arg_shape_data[arg_ind_ptr[i + 1]], and belongs
// to keys[i] or, if `keys` is null, to argument i. The results are the shapes of the arguments, the
// outputs and the auxiliary states. `*complete` says whether every shape in the graph is known.
MXNET_DLL int MXSymbolInferShape(SymbolHandle sym, uint32_t num_args, const char** keys,
                                 const uint32_t* arg_ind_ptr, const uint32_t* arg_shape_data,
                                 uint32_t* in_shape_size, const uint32_t** in_shape_ndim,
                                 const uint32_t*** in_shape_data, uint32_t* out_shape_size,
                                 const uint32_t** out_shape_ndim, const uint32_t*** out_shape_data,
                                 uint32_t* aux_shape_size, const uint32_t** aux_shape_ndim,
                                 const uint32_t*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapeEx(SymbolHandle sym, uint32_t num_args, const char** keys,
                                   const uint32_t* arg_ind_ptr, const int* arg_shape_data,
                                   uint32_t* in_shape_size, const int** in_shape_ndim,
                                   const int*** in_shape_data, uint32_t* out_shape_size,
                                   const int** out_shape_ndim, const int*** out_shape_data,
                                   uint32_t* aux_shape_size, const int** aux_shape_ndim,
                                   const int*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapeEx64(SymbolHandle sym, uint32_t num_args, const char** keys,
                                     const int64_t* arg_ind_ptr, const int64_t* arg_shape_data,
                                     size_t* in_shape_size, const int** in_shape_ndim,
                                     const int64_t*** in_shape_data, size_t* out_shape_size,
                                     const int** out_shape_ndim, const int64_t*** out_shape_data,
                                     size_t* aux_shape_size, const int** aux_shape_ndim,
                                     const int64_t*** aux_shape_data, int* complete);

// The same, but `*complete` is 1 whenever nothing contradicts.
MXNET_DLL int MXSymbolInferShapePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                                        const uint32_t* arg_ind_ptr, const uint32_t* arg_shape_data,
                                        uint32_t* in_shape_size, const uint32_t** in_shape_ndim,
                                        const uint32_t*** in_shape_data, uint32_t* out_shape_size,
                                        const uint32_t** out_shape_ndim,
                                        const uint32_t*** out_shape_data, uint32_t* aux_shape_size,
                                        const uint32_t** aux_shape_ndim,
                                        const uint32_t*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapePartialEx(SymbolHandle sym, uint32_t num_args, const char** keys,
                                          const uint32_t* arg_ind_ptr, const int* arg_shape_data,
                                          uint32_t* in_shape_size, const int** in_shape_ndim,
                                          const int*** in_shape_data, uint32_t* out_shape_size,
                                          const int** out_shape_ndim, const int*** out_shape_data,
                                          uint32_t* aux_shape_size, const int** aux_shape_ndim,
                                          const int*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapePartialEx64(
    SymbolHandle sym, uint32_t num_args, const char** keys, const int64_t* arg_ind_ptr,
    const int64_t* arg_shape_data, size_t* in_shape_size, const int** in_shape_ndim,
    const int64_t*** in_shape_data, size_t* out_shape_size, const int** out_shape_ndim,
    const int64_t*** out_shape_data, size_t* aux_shape_size, const int** aux_shape_ndim,
    const int64_t*** aux_shape_data, int* complete);

// Likewise for dtypes.
MXNET_DLL int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char** keys,
                                const int* arg_type_data, uint32_t* in_type_size,
                                const int** in_type_data, uint32_t* out_type_size,
                                const int** out_type_data, uint32_t* aux_type_size,
                                const int** aux_type_data, int* complete);
MXNET_DLL int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                                       const int* arg_type_data, uint32_t* in_type_size,
                                       const int** in_type_data, uint32_t* out_type_size,
                                       const int** out_type_data, uint32_t* aux_type_size,
                                       const int** aux_type_data, int* complete);

// The first fails, as in MXNet: bind, and call backward. docs/extensions.md has the back ends.
MXNET_DLL int MXSymbolGrad(SymbolHandle sym, uint32_t num_wrt, const char** wrt, SymbolHandle* out);
MXNET_DLL int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle** inputs, int* input_size);
MXNET_DLL int MXGenBackendSubgraph(SymbolHandle sym_handle, const char* backend,
                                   SymbolHandle* ret_sym_handle);
MXNET_DLL int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char* backend_name, int dev_type, SymbolHandle* ret_sym_handle,
    mx_uint args_len, NDArrayHandle* in_args_handle, mx_uint aux_len, NDArrayHandle* in_aux_handle,
    mx_uint num_options, const char** keys, const char** vals, uint32_t num_input_shapes,
    const char** input_shape_names, const int64_t* input_shape_data,
    const uint32_t* input_shape_idx, uint32_t num_input_dtypes, const char** input_dtype_names,
    const int* input_dtypes, uint32_t num_input_stypes, const char** input_stype_names,
    const int* input_stypes, bool skip_infer, int* new_args_cnt, NDArrayHandle** new_args_handle,
    char*** new_arg_names_handle, int* new_aux_cnt, NDArrayHandle** new_aux_handle,
    char*** new_aux_names_handle);

#ifdef __cplusplus
}
#endif

#endif
