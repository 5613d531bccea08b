// Operators written in the host's language. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_CUSTOM_H_
#define MXNET_C_API_CUSTOM_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// All callbacks return nonzero on success, and run on the thread that called into the library. The
// last argument is the callback's context. The enumerations give their places in the lists.

// What describes an operator. Callbacks after kCustomOpPropCreateOperator may be left out, and the
// last two are not called.
enum CustomOpPropCallbacks {
  kCustomOpPropDelete,
  kCustomOpPropListArguments,
  kCustomOpPropListOutputs,
  kCustomOpPropListAuxiliaryStates,
  kCustomOpPropInferShape,
  kCustomOpPropDeclareBackwardDependency,
  kCustomOpPropCreateOperator,
  kCustomOpPropInferType,
  kCustomOpPropInferStorageType,
  kCustomOpPropBackwardInferStorageType
};

typedef int (*CustomOpDelFunc)(void* state);
// Points `names` to a list that ends with null.
typedef int (*CustomOpListFunc)(char*** names, void* state);
// These two get and set the arguments, then the outputs, then the auxiliary states.
typedef int (*CustomOpInferShapeFunc)(int count, int* ndims, int** shapes, void* state);
typedef int (*CustomOpInferTypeFunc)(int count, int* types, void* state);
typedef int (*CustomOpInferStorageTypeFunc)(int count, int* stypes, void* state);
typedef int (*CustomOpBackwardInferStorageTypeFunc)(int count, int* stypes, int* tags, void* state);
// Picks from the given numbers those that the backward pass needs. One that needs no gradient of an
// output makes the operator a loss.
typedef int (*CustomOpBwdDepFunc)(const int* out_grad, const int* in_data, const int* out_data,
                                  int* num_deps, int** rdeps, void* state);
// Called once for each executor, and for each call on arrays.
typedef int (*CustomOpCreateFunc)(const char* ctx, int num_inputs, unsigned** shapes,
                                  const int* ndims, const int* dtypes, struct MXCallbackList* ret,
                                  void* state);

// What runs it.
enum CustomOpCallbacks { kCustomOpDelete, kCustomOpForward, kCustomOpBackward };

// Gets handles, which it frees. Their tags are 0 for an argument, 1 for an output, 2 and 3 for the
// gradients of those, and 4 for an auxiliary state. `reqs` is 1 for each result that is wanted.
typedef int (*CustomOpFBFunc)(int count, void** handles, int* tags, const int* reqs, int is_train,
                              void* state);

typedef int (*CustomOpPropCreator)(const char* op_type, int num_kwargs, const char** keys,
                                   const char** values, struct MXCallbackList* ret);

// Makes `op_type` known to the operator Custom, in place of any earlier creator of that name.
MXNET_DLL int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator);

#ifdef __cplusplus
}
#endif

#endif
