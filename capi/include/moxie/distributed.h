/* Training in several processes. Part of moxie/moxie.h. See docs/distributed.md. */
#ifndef MOXIE_DISTRIBUTED_H_
#define MOXIE_DISTRIBUTED_H_

#include "layers.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With a distributed store, every worker starts from rank 0's parameters and learns from all
 * workers' batches. Another store ends that. Only the store's type and compression are used, so it
 * can serve several modules and trainers and keep keys of its own. */
MOXIE_API int MoxieModuleSetKVStore(MoxieModule module, KVStoreHandle store);
MOXIE_API int MoxieTrainerSetKVStore(MoxieTrainer trainer, KVStoreHandle store);

/* Has the store apply the optimizer to what is pushed, in place of an updater. This is the only way
 * to update the keys of "dist_async". */
MOXIE_API int MoxieKVStoreSetOptimizer(KVStoreHandle store, MoxieOptimizer optimizer);

/* From now on, the iterator gives only part `index` of batches that are `count` times as large.
 * With the same data and seed, the parts together are what one process would read, and all have as
 * many batches. */
MOXIE_API int MoxieDataIterShard(DataIterHandle iterator, int64_t index, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
