// Operators written in the host's language. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_CUSTOM_H_
#define MXNET_C_API_CUSTOM_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int (*CustomOpPropCreator)(const char* op_type, int num_kwargs, const char** keys,
                                   const char** values, struct MXCallbackList* ret);

// Keeps the creator under the name, in place of any earlier one. Front ends register operators as
// they load. The operator Custom, which would run them, is not implemented.
MXNET_DLL int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator);

#ifdef __cplusplus
}
#endif

#endif
