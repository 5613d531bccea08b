#include "data_iter.h"
#include "kvstore.h"
#include "moxie_objects.h"
#include "train/module.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieModuleSetKVStore(MoxieModule module, KVStoreHandle store) {
  return guard([&] {
    const auto target = value_of(module);
    target->set_kvstore(store_of(store));
  });
}

int MoxieKVStoreSetOptimizer(KVStoreHandle store, MoxieOptimizer optimizer) {
  return guard([&] {
    const auto target = store_of(store);
    set_store_optimizer(*target, value_of(optimizer));
  });
}

int MoxieDataIterShard(DataIterHandle iterator, int64_t index, int64_t count) {
  return guard([&] { iterator_of(iterator)->shard(index, count); });
}
