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

/* The first regular expression that matches the start of a name chooses its initializer. */
MOXIE_API int MoxieInitializerCreateMixed(int64_t count, const char* const* patterns,
                                          const MoxieInitializer* choices,
                                          MoxieInitializer* initializer);
/* Takes copies of the arrays, whose names may start with "arg:" or "aux:", and leaves other names
 * to `otherwise`, which may be NULL. */
MOXIE_API int MoxieInitializerCreateLoad(int64_t count, const char* const* names,
                                         const NDArrayHandle* arrays, MoxieInitializer otherwise,
                                         MoxieInitializer* initializer);

/* NOLINTBEGIN(modernize-use-using): this is C. */
/* Fills an array of zeros, whose handle is lent for the call. */
typedef int (*MoxieInitializerCallback)(void* user_data, const char* name, NDArrayHandle array);
/* NOLINTEND(modernize-use-using) */

/* `fill` gets every parameter that has no __init__ annotation, and may leave some of them to
 * MoxieInitializerApply. */
MOXIE_API int MoxieInitializerCreateCustom(MoxieInitializerCallback fill, void* user_data,
                                           MoxieRelease release, MoxieInitializer* initializer);

#ifdef __cplusplus
}
#endif

#endif
