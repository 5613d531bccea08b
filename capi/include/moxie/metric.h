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

#ifdef __cplusplus
}
#endif

#endif
