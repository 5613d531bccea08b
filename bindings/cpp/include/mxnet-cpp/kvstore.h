#pragma once

#include <mxnet-cpp/optimizer.h>

namespace mxnet {
namespace cpp {

/// The one key-value store of the process, which is "local" until a type is set. Its keys are all
/// numbers or all strings.
class KVStore {
  using Numbers = std::vector<int>;
  using Names = std::vector<std::string>;
  using Arrays = std::vector<NDArray>;

 public:
  KVStore() = delete;

  /// Starts with a new, empty store.
  static void SetType(const std::string& type) { state() = State(type); }
  static std::string GetType() { return ask<const char*>(MXKVStoreGetType); }
  static int GetRank() { return ask<int>(MXKVStoreGetRank); }
  static int GetNumWorkers() { return ask<int>(MXKVStoreGetGroupSize); }
  static std::string GetRole() {
    if (moxie_detail::ask<int>(MXKVStoreIsSchedulerNode) != 0) return "scheduler";
    return moxie_detail::ask<int>(MXKVStoreIsServerNode) != 0 ? "server" : "worker";
  }
  static void Barrier() { moxie_detail::check(MXKVStoreBarrier(handle())); }
  static void RunServer() { moxie_detail::check(MXKVStoreRunServer(handle(), nullptr, nullptr)); }

  static void Init(const Numbers& keys, const Arrays& vals) { call(MXKVStoreInit, keys, vals); }
  static void Init(const Names& keys, const Arrays& vals) {
    call(MXKVStoreInitEx, moxie_detail::c_strings(keys), vals);
  }
  static void Init(int key, const NDArray& val) { Init(Numbers{key}, Arrays{val}); }
  static void Init(const std::string& key, const NDArray& val) { Init(Names{key}, Arrays{val}); }

  /// The sum of each key's arrays goes to the optimizer or, without one, becomes its value.
  static void Push(const Numbers& keys, const Arrays& vals, int priority = 0) {
    call(MXKVStorePush, keys, vals, priority);
  }
  static void Push(const Names& keys, const Arrays& vals, int priority = 0) {
    call(MXKVStorePushEx, moxie_detail::c_strings(keys), vals, priority);
  }
  static void Push(int key, const NDArray& val, int priority = 0) {
    Push(Numbers{key}, Arrays{val}, priority);
  }
  static void Push(const std::string& key, const NDArray& val, int priority = 0) {
    Push(Names{key}, Arrays{val}, priority);
  }

  static void Pull(const Numbers& keys, Arrays* outs, int priority = 0) {
    call(MXKVStorePull, keys, *CHECK_NOTNULL(outs), priority);
  }
  static void Pull(const Names& keys, Arrays* outs, int priority = 0) {
    call(MXKVStorePullEx, moxie_detail::c_strings(keys), *CHECK_NOTNULL(outs), priority);
  }
  static void Pull(int key, NDArray* out, int priority = 0) {
    call(MXKVStorePull, Numbers{key}, {*CHECK_NOTNULL(out)}, priority);
  }
  static void Pull(const std::string& key, NDArray* out, int priority = 0) {
    call(MXKVStorePullEx, moxie_detail::c_strings({key}), {*CHECK_NOTNULL(out)}, priority);
  }

  /// It runs in the workers, whatever `local` says. "dist_async" takes only the library's own.
  static void SetOptimizer(std::unique_ptr<Optimizer> optimizer, bool /*local*/ = false) {
    auto* const builtin = dynamic_cast<MoxieBuiltinOptimizer*>(CHECK_NOTNULL(optimizer).get());
    moxie_detail::check(builtin && GetType().find("async") != std::string::npos
                            ? MoxieKVStoreSetOptimizer(handle(), builtin->native())
                            : MXKVStoreSetUpdater(handle(), update, optimizer.get()));
    state().optimizer = std::move(optimizer);
  }

 private:
  struct State {
    explicit State(const std::string& type)
        : store(moxie_detail::ask<KVStoreHandle>(MXKVStoreCreate, moxie_detail::c_string(type))) {}

    std::unique_ptr<Optimizer> optimizer;
    ::moxie::ownership::Handle<KVStoreHandle, MXKVStoreFree> store;
  };

  static State& state() {
    static State only("local");
    return only;
  }
  static KVStoreHandle handle() { return state().store.handle(); }
  template <class Result>
  static Result ask(int (*function)(KVStoreHandle, Result*)) {
    return moxie_detail::ask<Result>(function, handle());
  }
  template <class Function, class Key, class... Rest>
  static void call(Function function, std::vector<Key> keys, const Arrays& arrays, Rest... rest) {
    if (keys.size() != arrays.size()) {
      moxie_detail::fail("expected arrays for ", keys.size(), " keys, found ", arrays.size());
    }
    moxie_detail::check(function(handle(), static_cast<mx_uint>(keys.size()), keys.data(),
                                 moxie_detail::handles_of(arrays).data(), rest...));
  }
  static void update(int key, NDArrayHandle sum, NDArrayHandle stored, void* optimizer) {
    moxie_detail::guarded([&] {
      static_cast<Optimizer*>(optimizer)->Update(key, NDArray(stored), NDArray(sum));
      return 0;
    });
  }
};

}  // namespace cpp
}  // namespace mxnet
