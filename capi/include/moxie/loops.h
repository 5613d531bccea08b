/* Running a module over an iterator. Part of moxie/moxie.h. */
#ifndef MOXIE_LOOPS_H_
#define MOXIE_LOOPS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Trains for the epochs in [begin_epoch, end_epoch), each a whole pass over the iterator. Metrics
 * are reset before each epoch and updated before each batch callback. Callbacks may be NULL, and
 * may return MOXIE_STOP. Fails if the outputs become NaN. */
MOXIE_API int MoxieModuleFit(MoxieModule module, DataIterHandle iterator, int64_t metric_count,
                             const MoxieMetric* metrics, int64_t begin_epoch, int64_t end_epoch,
                             MoxieFitCallback after_batch, MoxieFitCallback after_epoch,
                             void* user_data);
/* Makes later fits fill the parameters that have no value, at their first batch. A module that is
 * not bound gets its shapes from that batch. NULL ends this. */
MOXIE_API int MoxieModuleSetInitializer(MoxieModule module, MoxieInitializer initializer);

/* Makes later fits score the iterator with these metrics before each epoch callback, and watch the
 * first metric. Options: patience, min_delta, goal, restore_best. A NULL iterator ends that. */
MOXIE_API int MoxieModuleSetValidation(MoxieModule module, DataIterHandle iterator,
                                       int64_t metric_count, const MoxieMetric* metrics,
                                       int64_t option_count, const char* const* keys,
                                       const char* const* values);
/* The epoch of the latest fit that validated best, and its value; -1 and NaN if there is none. */
MOXIE_API int MoxieModuleGetBestEpoch(MoxieModule module, int64_t* epoch, double* value);

/* These two rewind the iterator, and stop after `max_batches` unless that is negative.
 * The first resets the metrics and leaves the result in them. */
MOXIE_API int MoxieModuleScore(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                               int64_t metric_count, const MoxieMetric* metrics);
/* One new array for each output, with the rows of all batches and no padding. */
MOXIE_API int MoxieModulePredict(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                                 int64_t* count, const NDArrayHandle** outputs);

#ifdef __cplusplus
}
#endif

#endif
