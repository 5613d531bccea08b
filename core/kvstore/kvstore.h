// A key-value store within one process. It sums gradients over devices and hands out weights.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <variant>

#include "array/array.h"

namespace moxie {

// Safe for any thread. A call checks all of its keys before it changes anything.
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

  // "local" keeps values on the CPU, and "device" where they come from. MXNet's older names, such
  // as "local_allreduce_device", work too.
  explicit KVStore(std::string_view type);

  const std::string& type() const { return type_; }
  void set_updater(Updater updater);

  // Adds keys, each with a copy of its array.
  void init(std::span<const Item> items);
  // Sums each key's arrays. The sum goes to the updater or, without one, becomes the key's value.
  void push(std::span<const Item> items);
  // Copies values into the items' arrays, converting the dtype.
  void pull(std::span<const Item> items) const;

 private:
  struct Entry {
    int number;
    Array value;
  };

  Entry entry_of(const Key& key) const;
  Array copy_to_keep(const Array& array) const;

  std::string type_;
  bool stays_on_device_;
  mutable std::mutex mutex_;
  std::map<Key, Entry> entries_;
  Updater updater_;
};

}  // namespace moxie
