#include "kvstore.h"

#include "base/text.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "pending_handles.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct StoreObject : KVStore {
  static constexpr std::string_view kKind = "a key-value store";

  using KVStore::KVStore;
};

KVStore::Key key_of(int key) { return key; }
KVStore::Key key_of(const char* key) { return std::string(text_of(key, "keys")); }

template <class Key>
std::vector<KVStore::Item> items_of(uint32_t count, Key* keys, const NDArrayHandle* handles) {
  const std::vector<Array> arrays = arrays_of(handles, count, "vals");
  std::vector<KVStore::Item> items;
  for (Key key : list_of(keys, count, "keys")) items.push_back({key_of(key), arrays[items.size()]});
  return items;
}

void pull(KVStoreHandle handle, std::vector<KVStore::Item> items, bool ignores_sparse) {
  std::erase_if(items, [&](const auto& item) { return ignores_sparse && item.array.is_sparse(); });
  store_of(handle)->pull(items);
}

template <class Key>
void pull_rows(KVStoreHandle handle, uint32_t count, Key* keys, NDArrayHandle* arrays,
               const NDArrayHandle* rows) {
  const std::shared_ptr<KVStore> store = store_of(handle);
  const std::vector<KVStore::Item> items = items_of(count, keys, arrays);
  store->pull_rows(items, arrays_of(rows, count, "row_ids"));
}

// `give` is init or push.
void give_and_pull(KVStoreHandle handle, void (KVStore::*give)(std::span<const KVStore::Item>),
                   std::span<const KVStore::Item> given, std::span<const KVStore::Item> pulled) {
  const std::shared_ptr<KVStore> store = store_of(handle);
  std::invoke(give, *store, given);
  store->pull(pulled);
}

void set_updater(KVStoreHandle handle, MXKVStoreUpdater* by_number, MXKVStoreStrUpdater* by_name,
                 void* context) {
  if (!by_number && !by_name) refuse("expected a function for 'updater', found null");
  store_of(handle)->set_updater([=](const KVStore::Update& update) {
    const auto* name = by_name ? std::get_if<std::string>(&update.key) : nullptr;
    if (!name && !by_number) refuse("expected an updater for integer keys, found null");
    NDArrayHandle sum = nullptr;
    NDArrayHandle stored = nullptr;
    return_array(&sum, update.sum);
    return_array(&stored, update.stored);
    PendingHandles::hand_over();
    if (name) {
      by_name(name->c_str(), sum, stored, context);
    } else {
      by_number(update.number, sum, stored, context);
    }
  });
}

// The command with which MXNet's packages send an optimizer to the servers.
constexpr int kSetOptimizerCommand = 0;

[[noreturn]] void refuse_servers() {
  refuse("there are no servers or schedulers: start only workers, with mpiexec");
}

}  // namespace

std::shared_ptr<KVStore> capi::store_of(KVStoreHandle handle) {
  return object_of<StoreObject>(handle);
}

int MXKVStoreCreate(const char* type, KVStoreHandle* out) {
  return guard([&] { return_handle(out, std::make_shared<StoreObject>(text_of(type, "type"))); });
}

int MXKVStoreFree(KVStoreHandle handle) {
  return guard([&] { free_handle<StoreObject>(handle); });
}

int MXKVStoreGetType(KVStoreHandle handle, const char** type) {
  return guard(
      [&] { required(type, "type") = keep_text<struct StoreType>(store_of(handle)->type()); });
}

int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals) {
  return guard([&] { store_of(handle)->init(items_of(num, keys, vals)); });
}

int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals) {
  return guard([&] { store_of(handle)->init(items_of(num, keys, vals)); });
}

int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                  int /*priority*/) {
  return guard([&] { store_of(handle)->push(items_of(num, keys, vals)); });
}

int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                    int /*priority*/) {
  return guard([&] { store_of(handle)->push(items_of(num, keys, vals)); });
}

int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                  int /*priority*/) {
  return guard([&] { store_of(handle)->pull(items_of(num, keys, vals)); });
}

int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                    int /*priority*/) {
  return guard([&] { store_of(handle)->pull(items_of(num, keys, vals)); });
}

int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int* keys,
                            NDArrayHandle* vals, int /*priority*/, bool ignore_sparse) {
  return guard([&] { pull(handle, items_of(num, keys, vals), ignore_sparse); });
}

int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                              NDArrayHandle* vals, int /*priority*/, bool ignore_sparse) {
  return guard([&] { pull(handle, items_of(num, keys, vals), ignore_sparse); });
}

int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                           const NDArrayHandle* row_ids, int /*priority*/) {
  return guard([&] { pull_rows(handle, num, keys, vals, row_ids); });
}

int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                             NDArrayHandle* vals, const NDArrayHandle* row_ids, int /*priority*/) {
  return guard([&] { pull_rows(handle, num, keys, vals, row_ids); });
}

int MXKVStoreBroadcast(KVStoreHandle handle, mx_uint vnum, const int* vkeys, mx_uint onum,
                       const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                       int /*priority*/) {
  return guard([&] {
    give_and_pull(handle, &KVStore::init, items_of(vnum, vkeys, vals), items_of(onum, okeys, outs));
  });
}

int MXKVStoreBroadcastEx(KVStoreHandle handle, mx_uint vnum, const char** vkeys, mx_uint onum,
                         const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                         int /*priority*/) {
  return guard([&] {
    give_and_pull(handle, &KVStore::init, items_of(vnum, vkeys, vals), items_of(onum, okeys, outs));
  });
}

int MXKVStorePushPull(KVStoreHandle handle, mx_uint vnum, const int* vkeys, mx_uint onum,
                      const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                      int /*priority*/) {
  return guard([&] {
    give_and_pull(handle, &KVStore::push, items_of(vnum, vkeys, vals), items_of(onum, okeys, outs));
  });
}

int MXKVStorePushPullEx(KVStoreHandle handle, mx_uint vnum, const char** vkeys, mx_uint onum,
                        const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                        int /*priority*/) {
  return guard([&] {
    give_and_pull(handle, &KVStore::push, items_of(vnum, vkeys, vals), items_of(onum, okeys, outs));
  });
}

int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater, void* updater_handle) {
  return guard([&] { set_updater(handle, updater, nullptr, updater_handle); });
}

int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater,
                          MXKVStoreStrUpdater str_updater, void* updater_handle) {
  return guard([&] { set_updater(handle, updater, str_updater, updater_handle); });
}

int MXKVStoreGetRank(KVStoreHandle handle, int* ret) {
  return guard([&] {
    const dist::Job* job = store_of(handle)->job();
    required(ret, "ret") = job ? job->rank() : 0;
  });
}

int MXKVStoreGetGroupSize(KVStoreHandle handle, int* ret) {
  return guard([&] {
    const dist::Job* job = store_of(handle)->job();
    required(ret, "ret") = job ? job->size() : 1;
  });
}

int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int /*node_id*/, int* number,
                            int /*timeout_sec*/) {
  return guard([&] {
    store_of(handle);
    required(number, "number") = 0;
  });
}

int MXKVStoreIsWorkerNode(int* ret) {
  return guard([&] { required(ret, "ret") = 1; });
}

int MXKVStoreIsServerNode(int* ret) {
  return guard([&] { required(ret, "ret") = 0; });
}

int MXKVStoreIsSchedulerNode(int* ret) {
  return guard([&] { required(ret, "ret") = 0; });
}

int MXKVStoreBarrier(KVStoreHandle handle) {
  return guard([&] {
    if (dist::Job* job = store_of(handle)->job()) job->barrier("a barrier");
  });
}

int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int /*barrier_before_exit*/) {
  return guard([&] { store_of(handle); });
}

int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int cmd_id, const char* /*cmd_body*/) {
  return guard([&] {
    const std::shared_ptr<KVStore> store = store_of(handle);
    if (!store->job()) return;
    if (cmd_id != kSetOptimizerCommand) refuse_servers();
    fail(
        "the store {} has no server to run a serialized optimizer; {}set the environment variable "
        "MXNET_UPDATE_ON_KVSTORE=0, so that each worker updates its own weights, and start all of "
        "them from the same seed",
        quoted(store->type()), store->is_asynchronous() ? "use 'dist_sync', and " : "");
  });
}

int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params, const char** keys,
                                    const char** vals) {
  return guard([&] {
    const std::shared_ptr<KVStore> store = store_of(handle);
    store->set_compression(dist::Compression(attributes_of(num_params, keys, vals)));
  });
}

int MXKVStoreRunServer(KVStoreHandle /*handle*/, MXKVStoreServerController /*controller*/,
                       void* /*controller_handle*/) {
  return guard([] { refuse_servers(); });
}

int MXInitPSEnv(uint32_t num_vars, const char** keys, const char** vals) {
  return guard([&] {
    const AttributeMap settings = attributes_of(num_vars, keys, vals);
    const auto role = settings.find("DMLC_ROLE");
    if (role != settings.end() && role->second != "worker") refuse_servers();
  });
}
