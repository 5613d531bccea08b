/* Data iterators. Part of moxie/moxie.h. */
#ifndef MOXIE_ITERATOR_H_
#define MOXIE_ITERATOR_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Batches from the first axis of arrays, for the MXDataIter functions and for modules.
 * Options: batch_size, shuffle, last_batch_handle. */
MOXIE_API int MoxieArrayIteratorCreate(int64_t data_count, const NDArrayHandle* data,
                                       int64_t label_count, const NDArrayHandle* labels,
                                       int64_t option_count, const char* const* keys,
                                       const char* const* values, DataIterHandle* iterator);

#ifdef __cplusplus
}
#endif

#endif
