/* Arrays. Part of moxie/moxie.h. */
#ifndef MOXIE_ARRAY_H_
#define MOXIE_ARRAY_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `dtype` and `count` (in elements) describe the buffer, and must be the array's. */
MOXIE_API int MoxieArrayCopyFromBuffer(NDArrayHandle array, const void* buffer, int dtype,
                                       int64_t count);
MOXIE_API int MoxieArrayCopyToBuffer(NDArrayHandle array, void* buffer, int dtype, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
