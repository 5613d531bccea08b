/* Modules that are made of others, and take all the functions of one. Part of moxie/moxie.h. */
#ifndef MOXIE_MODULE_KINDS_H_
#define MOXIE_MODULE_KINDS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
/* Gives the symbol of a bucket, in a handle that the library frees. */
typedef int (*MoxieBucketCallback)(void* user_data, int64_t key, SymbolHandle* symbol);
/* NOLINTEND(modernize-use-using) */

/* As MoxieModuleCreate, but parameters that `other` has too are the same ones, with the same
 * gradients, and the two modules have one optimizer. Their first devices must be the same. */
MOXIE_API int MoxieModuleCreateShared(MoxieModule other, SymbolHandle symbol, int64_t data_count,
                                      const char* const* data_names, int64_t label_count,
                                      const char* const* label_names, int64_t fixed_count,
                                      const char* const* fixed_names, int64_t option_count,
                                      const char* const* keys, const char* const* values,
                                      MoxieModule* module);

/* The outputs of each stage are the data of the next, in order. Every stage that has label names
 * gets the labels. A checkpoint holds the stages as one symbol. */
MOXIE_API int MoxieModuleCreateSequential(int64_t count, const MoxieModule* stages,
                                          MoxieModule* module);

/* Runs each batch on the symbol of its bucket. All buckets have the input names, options,
 * parameters and optimizer of `default_bucket`, a module of MoxieModuleCreate that has every
 * parameter; binding and checkpoints concern that one. `make_symbol` is asked once for each key
 * that has not been added, and may be NULL. */
MOXIE_API int MoxieModuleCreateBucketing(MoxieModule default_bucket, int64_t default_key,
                                         MoxieBucketCallback make_symbol, void* user_data,
                                         MoxieRelease release, MoxieModule* module);
MOXIE_API int MoxieModuleAddBucket(MoxieModule module, int64_t key, SymbolHandle symbol);
/* Chooses the bucket for MoxieModuleForward, MoxieModuleStep and batches that have none. */
MOXIE_API int MoxieModuleSelectBucket(MoxieModule module, int64_t key);

#ifdef __cplusplus
}
#endif

#endif
