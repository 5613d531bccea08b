#include "kvstore/kvstore.h"

#include "base/error.h"
#include "base/text.h"
#include "ops/eager.h"

namespace moxie {
namespace {

std::string describe(const KVStore::Key& key) {
  const int* number = std::get_if<int>(&key);
  return "key " + (number ? std::to_string(*number) : quoted(std::get<std::string>(key)));
}

Array sum_of(const std::vector<Array>& terms) {
  if (terms.size() == 1) return terms[0];
  return invoke("add_n", terms, {{"num_args", std::to_string(terms.size())}})[0];
}

}  // namespace

KVStore::KVStore(std::string_view type)
    : type_(to_lower(type)), stays_on_device_(type_.ends_with("device")) {
  if (type_.starts_with("dist") || type_ == "nccl") {
    fail(ErrorKind::kNotImplemented,
         "the key-value store {} is not implemented; use 'local' or 'device'", quoted(type));
  }
  MOXIE_REQUIRE(type_.starts_with("local") || type_ == "device",
                "expected the key-value store 'local' or 'device', found {}", quoted(type));
}

void KVStore::set_updater(Updater updater) {
  const std::lock_guard lock(mutex_);
  updater_ = std::move(updater);
}

KVStore::Entry KVStore::entry_of(const Key& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  MOXIE_REQUIRE(found != entries_.end(), "{} is not in the store; initialize it first",
                describe(key));
  return found->second;
}

Array KVStore::copy_to_keep(const Array& array) const {
  return array.clone(stays_on_device_ ? array.device() : Device{});
}

void KVStore::init(std::span<const Item> items) {
  std::vector<Array> copies;
  for (const Item& item : items) copies.push_back(copy_to_keep(item.array));

  const std::lock_guard lock(mutex_);
  std::map<Key, Entry> added;
  for (size_t i = 0; i < items.size(); ++i) {
    const Key& key = items[i].key;
    const Key& first = entries_.empty() ? items[0].key : entries_.begin()->first;
    MOXIE_REQUIRE(key.index() == first.index(),
                  "expected only integers or only strings as keys, found {} and {}",
                  describe(first), describe(key));
    MOXIE_REQUIRE(!entries_.contains(key) && !added.contains(key),
                  "{} is initialized twice; give each key one first value", describe(key));
    const int* number = std::get_if<int>(&key);
    added.emplace(key, Entry{number ? *number : static_cast<int>(entries_.size() + i), copies[i]});
  }
  entries_.merge(added);
}

void KVStore::push(std::span<const Item> items) {
  std::map<Key, std::vector<Array>> terms;
  for (const Item& item : items) {
    entry_of(item.key);
    terms[item.key].push_back(item.array);
  }
  const Updater updater = [&] {
    const std::lock_guard lock(mutex_);
    return updater_;
  }();
  for (const auto& group : terms) {
    const Key& key = group.first;
    const Array sum =
        in_context([&] { return describe(key); }, [&] { return sum_of(group.second); });
    if (updater) {
      const Entry entry = entry_of(key);
      updater({key, entry.number, sum, entry.value});
    } else {
      // A sum of several arrays is new, but a single one is still the caller's.
      Array value = group.second.size() == 1 ? copy_to_keep(sum) : sum;
      const std::lock_guard lock(mutex_);
      entries_.at(key).value = std::move(value);
    }
  }
}

void KVStore::pull(std::span<const Item> items) const {
  std::vector<Array> values;
  for (const Item& item : items) {
    values.push_back(entry_of(item.key).value);
    MOXIE_REQUIRE(item.array.shape() == values.back().shape(),
                  "{}: expected to copy into shape {}, found {}", describe(item.key),
                  values.back().shape(), item.array.shape());
  }
  for (size_t i = 0; i < items.size(); ++i) invoke("_copyto", {values[i]}, {}, {items[i].array});
}

}  // namespace moxie
