// Data iterators and key-value stores.
#include "conversions.h"

namespace moxie::jni {
namespace {

void* iterator_kind(const std::string& name) {
  std::string names;
  for (void* kind : get_list<NewHandles, uint32_t, void**>(MXListDataIters)) {
    const char* texts[2];
    const char** lists[3];
    uint32_t count = 0;
    check(
        MXDataIterGetIterInfo(kind, &texts[0], &texts[1], &count, &lists[0], &lists[1], &lists[2]));
    if (name == texts[0]) return kind;
    names += std::string(names.empty() ? "" : ", ") + texts[0];
  }
  raise("java/lang/IllegalArgumentException", "expected one of " + names + ", found " + name);
}

// Its data, its labels, its padding and bucket, and its rows' indices. No data at a pass's end.
std::tuple<NewHandles, NewHandles, Longs, Longs> next_batch(Handle iterator) {
  int64_t data = 0;
  int64_t labels = 0;
  const NDArrayHandle* arrays = nullptr;
  Longs marks(2);
  check(MoxieDataIterNextBatch(iterator, &data, &labels, &arrays, marks.data(), &marks[1]));
  if (data == 0) return {};
  NewHandles first(arrays, arrays + data);
  NewHandles second(arrays + data, arrays + data + labels);
  uint64_t* indices = nullptr;
  const auto count = get<uint64_t>(MXDataIterGetIndex, iterator, &indices);
  return {first, second, marks, Longs(indices, indices + count)};
}

int start_pass(void* source, int64_t pass) {
  return in_callback([&] { call(source, "start", pass); }) ? MOXIE_CONTINUE : -1;
}

int give_batch(void* source, NDArrayHandle* data, NDArrayHandle* labels, int64_t* padding,
               int64_t* bucket) {
  Longs batch;  // empty, or the padding, the bucket, the count of data, and new handles
  if (!in_callback([&] { batch = call<Longs>(source, "next"); })) return -1;
  if (batch.empty()) return MOXIE_STOP;
  *padding = batch[0];
  *bucket = batch[1];
  for (int64_t i = 0; i + 3 < std::ssize(batch); ++i) {
    (i < batch[2] ? data[i] : labels[i - batch[2]]) = Java<void*>::from(batch[i + 3]);
  }
  return MOXIE_CONTINUE;
}

void update_stored(const char* key, NDArrayHandle sum, NDArrayHandle stored, void* updater) {
  const NDArrayHandle arrays[] = {sum, stored};
  in_callback([&] { call(updater, "update", std::string(key), share_arrays(arrays, 2)); });
  for (NDArrayHandle array : arrays) MXNDArrayFree(array);
}

template <auto kTransfer>
Natives::Method transfer_method(const char* name) {
  return method(name, [](Handle store, const Texts& keys, Handles arrays) {
    check(kTransfer(store, keys.size(), keys.data(), arrays.data(), 0));
  });
}

const Natives natives(
    kNative,
    {
        method("iteratorCreate",
               [](const std::string& name, const Texts& keys, const Texts& values) {
                 return get(MXDataIterCreateIter, iterator_kind(name), keys.size(), keys.data(),
                            values.data());
               }),
        method("iteratorOfArrays",
               [](Handles data, Handles labels, const Texts& keys, const Texts& values) {
                 return get(MoxieArrayIteratorCreate, data.size(), data.data(), labels.size(),
                            labels.data(), keys.size(), keys.data(), values.data());
               }),
        method("iteratorOfCallbacks",
               [](int data_count, int label_count, jobject source) {
                 return get(MoxieCustomIteratorCreate, data_count, label_count, start_pass,
                            give_batch, weak(source), release_weak);
               }),
        method("iteratorReset", [](Handle iterator) { check(MXDataIterBeforeFirst(iterator)); }),
        method("iteratorNext", [](Handle iterator) { return next_batch(iterator); }),
        method("iteratorClassNames",
               [](Handle iterator) {
                 return get_list<Strings, int64_t, const char* const*>(MoxieDataIterGetClassNames,
                                                                       iterator);
               }),
        method("iteratorBatchCount",
               [](Handle iterator) { return get<int64_t>(MoxieDataIterGetBatchCount, iterator); }),

        method("storeCreate",
               [](const std::string& type) { return get(MXKVStoreCreate, type.c_str()); }),
        method("storeType",
               [](Handle store) -> std::string {
                 return get<const char*>(MXKVStoreGetType, store);
               }),
        method("storeRank", [](Handle store) { return get<int>(MXKVStoreGetRank, store); }),
        method("storeSize", [](Handle store) { return get<int>(MXKVStoreGetGroupSize, store); }),
        method("storeBarrier", [](Handle store) { check(MXKVStoreBarrier(store)); }),
        method("storeSetCompression",
               [](Handle store, const Texts& keys, const Texts& values) {
                 check(MXKVStoreSetGradientCompression(store, keys.size(), keys.data(),
                                                       values.data()));
               }),
        method("storeSetOptimizer",
               [](Handle store, Handle optimizer) {
                 check(MoxieKVStoreSetOptimizer(store, optimizer));
               }),
        method("iteratorShard",
               [](Handle iterator, int index, int count) {
                 check(MoxieDataIterShard(iterator, index, count));
               }),
        method("moduleSetStore",
               [](Handle module, Handle store) { check(MoxieModuleSetKVStore(module, store)); }),
        method("trainerSetStore",
               [](Handle trainer, Handle store) { check(MoxieTrainerSetKVStore(trainer, store)); }),
        method("storeInit",
               [](Handle store, const Texts& keys, Handles arrays) {
                 check(MXKVStoreInitEx(store, keys.size(), keys.data(), arrays.data()));
               }),
        transfer_method<MXKVStorePushEx>("storePush"),
        transfer_method<MXKVStorePullEx>("storePull"),
        method("storeSetUpdater",
               [](Handle store, Handle updater) {
                 // Java's keys are all strings.
                 MXKVStoreUpdater* const unused = [](int, void*, void*, void*) {};
                 check(MXKVStoreSetUpdaterEx(store, unused, update_stored, updater));
               }),
    });

}  // namespace
}  // namespace moxie::jni
