// Types and macros. Part of mxnet/c_api.h.
//
// Devices are 1 for the CPU, 2 for a GPU and 3 for pinned memory. Dtypes are 0 float32, 1 float64,
// 2 float16, 3 uint8, 4 int32, 5 int8, 6 int64, 7 bool and 12 bfloat16; -1 is unknown.
#ifndef MXNET_C_API_TYPES_H_
#define MXNET_C_API_TYPES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef MXNET_DLL
#define MXNET_DLL __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define DEFAULT(x) = x
#else
#define DEFAULT(x)
#endif

typedef uint32_t mx_uint;
typedef float mx_float;
typedef int64_t dim_t;

// Handles are tokens that the library checks on every use. They point to nothing.
typedef void* NDArrayHandle;
typedef void* AtomicSymbolCreator;
typedef void* AtomicSymbolHandle;
typedef void* SymbolHandle;
typedef void* ExecutorHandle;
typedef void* CachedOpHandle;
typedef void* DataIterCreator;
typedef void* DataIterHandle;
typedef void* KVStoreHandle;
typedef void* RecordIOHandle;
typedef const void* FunctionHandle;
typedef void* ProfileHandle;

// Points to a DLManagedTensor of dlpack.h.
typedef void* DLManagedTensorHandle;

// Functions of the host, each of its own type and with a context that it is given back.
struct MXCallbackList {
  int num_callbacks;
  int (**callbacks)(void);
  void** contexts;
};

#endif
