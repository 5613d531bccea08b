/* Data iterators. Part of moxie/moxie.h. */
#ifndef MOXIE_ITERATOR_H_
#define MOXIE_ITERATOR_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Batches from the first axis of arrays, for the MXDataIter functions and for modules.
 * Options: batch_size, shuffle, seed, last_batch_handle. */
MOXIE_API int MoxieArrayIteratorCreate(int64_t data_count, const NDArrayHandle* data,
                                       int64_t label_count, const NDArrayHandle* labels,
                                       int64_t option_count, const char* const* keys,
                                       const char* const* values, DataIterHandle* iterator);

/* NOLINTBEGIN(modernize-use-using): this is C. */
/* Goes to the first batch of a pass. Passes count from 0; if their batches depend on nothing else,
 * training can be resumed exactly. */
typedef int (*MoxieIteratorStartCallback)(void* user_data, int64_t pass);
/* Gives the next batch, or returns MOXIE_STOP at the end of the pass. The library copies the arrays
 * and frees every handle that it is given, whatever is returned; MXShallowCopyNDArray makes one for
 * an array that you keep. `*padding` starts at 0, and `*bucket` at MOXIE_NO_BUCKET. */
typedef int (*MoxieIteratorNextCallback)(void* user_data, NDArrayHandle* data,
                                         NDArrayHandle* labels, int64_t* padding, int64_t* bucket);
/* NOLINTEND(modernize-use-using) */

/* Each batch has this many arrays of data and of labels, of any shapes. */
MOXIE_API int MoxieCustomIteratorCreate(int64_t data_count, int64_t label_count,
                                        MoxieIteratorStartCallback start,
                                        MoxieIteratorNextCallback next, void* user_data,
                                        MoxieRelease release, DataIterHandle* iterator);

/* As MXDataIterNext, but gives the whole batch: all its data, and then all its labels, in
 * `*arrays`. At the end of a pass both counts are 0. */
MOXIE_API int MoxieDataIterNextBatch(DataIterHandle iterator, int64_t* data_count,
                                     int64_t* label_count, const NDArrayHandle** arrays,
                                     int64_t* padding, int64_t* bucket);

#ifdef __cplusplus
}
#endif

#endif
