/* The library as a whole. Part of moxie/moxie.h. */
#ifndef MOXIE_RUNTIME_H_
#define MOXIE_RUNTIME_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Moxie's own version, such as "0.1.0". The text lasts for ever. */
MOXIE_API int MoxieGetVersion(const char** version);
/* The bytes of array and working memory in use, without those that wait in the pool. */
MOXIE_API int MoxieGetLiveBytes(int64_t* bytes);
/* The handles, of every kind, that have not been freed. */
MOXIE_API int MoxieGetLiveHandles(int64_t* count);

/* Sets one of the limits in docs/formats.md, such as "array_bytes", for the whole process. A
 * `value` of 0 changes nothing. `previous` may be NULL. */
MOXIE_API int MoxieSetLimit(const char* name, int64_t value, int64_t* previous);

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef int (*MoxieInterruptCheck)(void* user_data);
/* NOLINTEND(modernize-use-using) */

/* Lets a user stop the long calls of this thread. MoxieModuleFit, MoxieModuleScore and
 * MoxieModulePredict ask `check` before each batch, and fail unless it returns 0. NULL ends this.
 */
MOXIE_API int MoxieSetInterruptCheck(MoxieInterruptCheck check, void* user_data);

#ifdef __cplusplus
}
#endif

#endif
