/* Optimizers, such as "sgd" and "adam"; docs/training.md lists them. Part of moxie/moxie.h. */
#ifndef MOXIE_OPTIMIZER_H_
#define MOXIE_OPTIMIZER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Options of all: learning_rate, wd, rescale_grad (by default 1 / batch size), clip_gradient,
 * and lr_scheduler with its own. A schedule starts from the rate that is got and set here. */
MOXIE_API int MoxieOptimizerCreate(const char* name, int64_t option_count, const char* const* keys,
                                   const char* const* values, MoxieOptimizer* optimizer);
MOXIE_API int MoxieOptimizerFree(MoxieOptimizer optimizer);
MOXIE_API int MoxieOptimizerGetLearningRate(MoxieOptimizer optimizer, double* rate);
/* Takes effect with the next update of every module that uses the optimizer. */
MOXIE_API int MoxieOptimizerSetLearningRate(MoxieOptimizer optimizer, double rate);

#ifdef __cplusplus
}
#endif

#endif
