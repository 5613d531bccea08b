/* Initializers, such as "xavier"; docs/training.md lists them. Part of moxie/moxie.h. */
#ifndef MOXIE_INITIALIZER_H_
#define MOXIE_INITIALIZER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

MOXIE_API int MoxieInitializerCreate(const char* name, int64_t option_count,
                                     const char* const* keys, const char* const* values,
                                     MoxieInitializer* initializer);
MOXIE_API int MoxieInitializerFree(MoxieInitializer initializer);
/* Fills the array as the end of the name asks: a weight by the initializer; a bias, beta or
 * moving_mean with 0; a gamma or moving_var with 1. */
MOXIE_API int MoxieInitializerApply(MoxieInitializer initializer, const char* parameter_name,
                                    NDArrayHandle array);

#ifdef __cplusplus
}
#endif

#endif
