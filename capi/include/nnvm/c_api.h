// The functions of NNVM's C ABI that MXNet's front ends call. They share their handles and their
// errors with mxnet/c_api.h.
#ifndef NNVM_C_API_H_
#define NNVM_C_API_H_

#define NNVM_DLL __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned int nn_uint;
typedef void* OpHandle;
typedef void* SymbolHandle;

// An OpHandle is also an AtomicSymbolCreator, and lasts as long as the process.
NNVM_DLL int NNListAllOpNames(nn_uint* out_size, const char*** out_array);
NNVM_DLL int NNGetOpHandle(const char* op_name, OpHandle* op_out);

NNVM_DLL int NNSymbolCreateAtomicSymbol(OpHandle op, nn_uint num_param, const char** keys,
                                        const char** vals, SymbolHandle* out);
NNVM_DLL int NNSymbolCompose(SymbolHandle sym, const char* name, nn_uint num_args,
                             const char** keys, SymbolHandle* args);
NNVM_DLL int NNSymbolFree(SymbolHandle symbol);

// `option` is 0 for every variable, 1 for the arguments and 2 for the auxiliary states.
NNVM_DLL int NNSymbolListInputNames(SymbolHandle symbol, int option, nn_uint* out_size,
                                    const char*** out_str_array);

#ifdef __cplusplus
}
#endif

#endif
