/* Metrics, such as "accuracy" and "mse"; docs/training.md lists them. Part of moxie/moxie.h. */
#ifndef MOXIE_METRIC_H_
#define MOXIE_METRIC_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

MOXIE_API int MoxieMetricCreate(const char* name, int64_t option_count, const char* const* keys,
                                const char* const* values, MoxieMetric* metric);
MOXIE_API int MoxieMetricFree(MoxieMetric metric);
MOXIE_API int MoxieMetricReset(MoxieMetric metric);
/* Adds a batch, whose last `padding` rows do not count. Labels pair with outputs in order. */
MOXIE_API int MoxieMetricUpdate(MoxieMetric metric, int64_t label_count,
                                const NDArrayHandle* labels, int64_t output_count,
                                const NDArrayHandle* outputs, int64_t padding);
/* The value since the last reset; NaN if nothing was counted. */
MOXIE_API int MoxieMetricGet(MoxieMetric metric, double* value);

/* Names and values: one of each, or those of all parts of a composite. */
MOXIE_API int MoxieMetricGetAll(MoxieMetric metric, int64_t* count, const char* const** names,
                                const double** values);

/* Resets and updates all its parts. MoxieMetricGet gives the value of the first. */
MOXIE_API int MoxieMetricCreateComposite(int64_t count, const MoxieMetric* parts,
                                         MoxieMetric* metric);

/* NOLINTBEGIN(modernize-use-using): this is C. */
/* Measures a batch, from which the padding has been cut. The handles are lent for the call. `*sum`
 * starts at 0 and `*count` at 1; the metric's value is the total of the first over that of the
 * second. */
typedef int (*MoxieMetricMeasureCallback)(void* user_data, int64_t label_count,
                                          const NDArrayHandle* labels, int64_t output_count,
                                          const NDArrayHandle* outputs, double* sum, double* count);
typedef int (*MoxieMetricResetCallback)(void* user_data);
typedef int (*MoxieMetricGetCallback)(void* user_data, double* value);
/* NOLINTEND(modernize-use-using) */

/* `reset` and `get` are for a metric that keeps a state of its own, and may be NULL. */
MOXIE_API int MoxieMetricCreateCustom(const char* name, MoxieMetricMeasureCallback measure,
                                      MoxieMetricResetCallback reset, MoxieMetricGetCallback get,
                                      void* user_data, MoxieRelease release, MoxieMetric* metric);

#ifdef __cplusplus
}
#endif

#endif
