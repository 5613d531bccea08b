// A key-value store. It sums gradients over devices and workers, and hands out weights.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <variant>

#include "kvstore/shards.h"

namespace moxie {

// Safe for any thread. A call checks all of its keys before it changes anything.
//
// Of a distributed store, all workers initialize the same keys in the same order, and get rank 0's
// values. Synchronous ones also push alike, and each runs the updater on the sum over all of them.
class KVStore {
 public:
  // All keys of one store are of one kind.
  using Key = std::variant<int, std::string>;

  struct Item {
    Key key;
    Array array;
  };

  struct Update {
    const Key& key;
    int number;  // an integer key itself; for a string, how many keys were added before it
    const Array& sum;
    const Array& stored;
  };
  // Changes the stored array in place. It runs inside `push`, with no lock held.
  using Updater = std::function<void(const Update&)>;

  // "local" keeps values on the CPU, and "device" and "nccl" where they come from. MXNet's older
  // names, such as "local_allreduce_device", work too. "dist_sync", "dist_device_sync" and
  // "dist_async" join the job.
  explicit KVStore(std::string_view type);

  const std::string& type() const { return type_; }
  // Null unless the store is distributed.
  dist::Job* job() const { return job_; }
  bool is_asynchronous() const { return shards_ != nullptr; }

  // An asynchronous store updates on a thread of its own, so it takes only the second kind, which
  // never calls the host.
  void set_updater(Updater updater);
  void set_builtin_updater(dist::Shards::Rule rule);

  // Of what each worker pushes; in a store of one process, of each array.
  void set_compression(const dist::Compression& compression);
  dist::Compression compression() const;

  // Adds keys, each with a copy of its array.
  void init(std::span<const Item> items);
  // Sums each key's arrays. The sum goes to the updater or, without one, becomes the key's value.
  void push(std::span<const Item> items);
  // Copies values into the items' arrays, converting the dtype.
  void pull(std::span<const Item> items) const;
  // Likewise into row_sparse arrays, each of which gets the rows that an array of `rows` lists.
  void pull_rows(std::span<const Item> items, std::span<const Array> rows) const;

 private:
  struct Entry {
    int number;
    Array value;
  };

  Entry entry_of(const Key& key) const;
  Array copy_to_keep(const Array& array) const;
  // For each key, the sum of its arrays in this process.
  std::vector<dist::Named> sum_locally(const std::map<Key, std::vector<Array>>& terms);

  std::string type_;
  bool stays_on_device_;
  mutable std::mutex mutex_;
  std::map<Key, Entry> entries_;
  Updater updater_;
  dist::Compression compression_;

  dist::Job* job_ = nullptr;
  mutable std::mutex exchange_mutex_;  // for the rest; held while other workers are waited for
  dist::Residuals residuals_;
  std::unique_ptr<dist::Shards> shards_;
};

}  // namespace moxie
