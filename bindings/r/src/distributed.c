// Training in several processes.
#include "glue.h"

// The rank, and the number of workers.
SEXP store_place(SEXP store) {
  SEXP place = PROTECT(Rf_allocVector(INTSXP, 2));
  check(MXKVStoreGetRank(handle(store, STORE), &INTEGER(place)[0]));
  check(MXKVStoreGetGroupSize(handle(store, STORE), &INTEGER(place)[1]));
  UNPROTECT(1);
  return place;
}

SEXP store_barrier(SEXP store) { return check(MXKVStoreBarrier(handle(store, STORE))); }

SEXP store_set_compression(SEXP store, SEXP options) {
  return check(MXKVStoreSetGradientCompression(handle(store, STORE), OPTIONS(options)));
}

SEXP store_set_optimizer(SEXP store, SEXP optimizer) {
  return check(MoxieKVStoreSetOptimizer(handle(store, STORE), handle(optimizer, OPTIMIZER)));
}

SEXP iterator_shard(SEXP iterator, SEXP place) {
  return check(
      MoxieDataIterShard(handle(iterator, ITERATOR), INTEGER(place)[0], INTEGER(place)[1]));
}

SEXP module_set_store(SEXP module, SEXP store) {
  return check(MoxieModuleSetKVStore(handle(module, MODULE), handle(store, STORE)));
}

SEXP trainer_set_store(SEXP trainer, SEXP store) {
  return check(MoxieTrainerSetKVStore(handle(trainer, TRAINER), handle(store, STORE)));
}
