/* Checkpoints, and resuming training from them. Part of moxie/moxie.h. */
#ifndef MOXIE_CHECKPOINT_H_
#define MOXIE_CHECKPOINT_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes PREFIX-symbol.json and PREFIX-EPOCH.params, with the epoch in four digits. */
MOXIE_API int MoxieModuleSaveCheckpoint(MoxieModule module, const char* prefix, int64_t epoch);
/* Sets the parameters from PREFIX-EPOCH.params. `flags` are those of MoxieModuleSetParameters. */
MOXIE_API int MoxieModuleLoadCheckpoint(MoxieModule module, const char* prefix, int64_t epoch,
                                        int flags);
/* A predictor for the MXPred functions. Unlike MXPredCreate, this never holds a second copy of the
 * weights, and takes files of any size. The inputs are as for MoxieModuleBind. */
MOXIE_API int MoxiePredictorLoad(const char* prefix, int64_t epoch, int dev_type, int dev_id,
                                 int64_t input_count, const char* const* names, const int* ranks,
                                 const int64_t* const* shapes, const int* dtypes, void** predictor);

/* Writes a checkpoint, and PREFIX-EPOCH.state beside it: the optimizer with its state, the random
 * state, how far the module's fit has come, and the position of the training iterator, which may be
 * NULL. Call it from either callback of MoxieModuleFit, after that returns, or between the updates
 * of your own loop. `epoch` only numbers the files. */
MOXIE_API int MoxieModuleSaveTraining(MoxieModule module, DataIterHandle iterator,
                                      const char* prefix, int64_t epoch);
/* Restores all that. Pass `*begin_epoch` to the module's next MoxieModuleFit, which goes on after
 * the `*batches` of it that were done; if the saved module had never been fitted, they are `epoch`
 * and 0. The module need not be bound. If it has no optimizer, it gets the saved one. With a NULL
 * iterator, an epoch that was under way starts again. Nothing changes if this fails. */
MOXIE_API int MoxieModuleResumeTraining(MoxieModule module, DataIterHandle iterator,
                                        const char* prefix, int64_t epoch, int64_t* begin_epoch,
                                        int64_t* batches);

#ifdef __cplusplus
}
#endif

#endif
