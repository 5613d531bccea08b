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
/* The rate that the schedule gives an update. The first is number 1. */
MOXIE_API int MoxieOptimizerGetScheduledRate(MoxieOptimizer optimizer, int64_t update,
                                             double* rate);

/* An updater applies an optimizer without a module, and keeps its state for each weight's index. */
MOXIE_API int MoxieUpdaterCreate(MoxieOptimizer optimizer, MoxieUpdater* updater);
MOXIE_API int MoxieUpdaterFree(MoxieUpdater updater);
/* Goes on with the same state under an optimizer of the same kind, and so changes its options. */
MOXIE_API int MoxieUpdaterSetOptimizer(MoxieUpdater updater, MoxieOptimizer optimizer);
/* Both are 1 until this is called. */
MOXIE_API int MoxieUpdaterSetMultipliers(MoxieUpdater updater, int64_t index, double lr_mult,
                                         double wd_mult);
/* Changes the weight in place. Unless the optimizer has rescale_grad, the gradient is divided by
 * `batch_size`. Each index counts its own updates, and a schedule follows the highest count. */
MOXIE_API int MoxieUpdaterUpdate(MoxieUpdater updater, int64_t index, NDArrayHandle weight,
                                 NDArrayHandle gradient, int64_t batch_size);
/* The state of every index, with its count, and the learning rate. */
MOXIE_API int MoxieUpdaterSaveState(MoxieUpdater updater, const char* path);
MOXIE_API int MoxieUpdaterLoadState(MoxieUpdater updater, const char* path);

#ifdef __cplusplus
}
#endif

#endif
