#include "kvstore/kvstore.h"

#include "array/sparse.h"
#include "base/error.h"
#include "base/text.h"
#include "kvstore/gpu_sums.h"
#include "ops/eager.h"

namespace moxie {
namespace {

constexpr std::array<std::string_view, 7> kDistributedTypes = {
    "dist",       "dist_sync",         "dist_device_sync", "dist_sync_device",
    "dist_async", "dist_device_async", "dist_async_device"};

std::string describe(const KVStore::Key& key) {
  const int* number = std::get_if<int>(&key);
  return "key " + (number ? std::to_string(*number) : quoted(std::get<std::string>(key)));
}

Array sum_of(std::vector<Array> terms, const Device& device, bool by_nccl) {
  if (terms.size() == 1) return terms[0];
  if (Array sum = by_nccl ? dist::sum_over_gpus(terms) : Array(); !sum.is_none()) return sum;
  for (Array& term : terms) term = term.reachable_from(device);
  return invoke("add_n", terms, {{"num_args", std::to_string(terms.size())}})[0];
}

}  // namespace

KVStore::KVStore(std::string_view type)
    : type_(to_lower(type)),
      stays_on_device_(type_.find("device") != std::string::npos || type_ == "nccl") {
  if (type_ == "nccl") {
    in_context([] { return "key-value store 'nccl'"; },
               [] { require_available({DeviceKind::kGpu}); });
  }
  if (type_.starts_with("local") || type_ == "device" || type_ == "nccl") return;
  MOXIE_REQUIRE(std::ranges::find(kDistributedTypes, type_) != kDistributedTypes.end(),
                "expected the key-value store 'local', 'device', 'nccl', 'dist_sync', "
                "'dist_device_sync' or 'dist_async', found {}",
                quoted(type));
  job_ = in_context([&] { return "key-value store " + quoted(type); },
                    [] { return &dist::Job::join(); });
  if (type_.find("async") != std::string::npos) shards_ = std::make_unique<dist::Shards>(*job_);
}

void KVStore::set_updater(Updater updater) {
  MOXIE_REQUIRE(!shards_,
                "expected one of Moxie's optimizers for the store {}, found an updater of the "
                "program's own, which only 'dist_sync' can run",
                quoted(type_));
  const std::lock_guard lock(mutex_);
  updater_ = std::move(updater);
}

void KVStore::set_builtin_updater(dist::Shards::Rule rule) {
  if (!shards_) {
    return set_updater([rule = std::move(rule)](const Update& update) {
      rule({update.number, update.stored, update.sum, 1});
    });
  }
  const std::lock_guard lock(exchange_mutex_);
  shards_->set_rule(std::move(rule));
}

void KVStore::set_compression(const dist::Compression& compression) {
  const std::lock_guard lock(mutex_);
  compression_ = compression;
}

dist::Compression KVStore::compression() const {
  const std::lock_guard lock(mutex_);
  return compression_;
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

  const std::lock_guard exchanging(exchange_mutex_);
  std::unique_lock lock(mutex_);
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
  lock.unlock();

  if (job_) {
    std::vector<dist::Named> values;
    for (const auto& [key, entry] : added) {
      MOXIE_REQUIRE(entry.value.storage_type() != StorageType::kCsr, ErrorKind::kNotImplemented,
                    "{}: csr values are not implemented in a distributed store", describe(key));
      values.push_back({describe(key), with_every_row(entry.value)});
    }
    shards_ ? shards_->assign(values) : dist::broadcast(*job_, values);
  }
  lock.lock();
  entries_.merge(added);
}

std::vector<dist::Named> KVStore::sum_locally(const std::map<Key, std::vector<Array>>& terms) {
  const dist::Compression own = job_ ? dist::Compression() : compression();
  std::vector<dist::Named> sums;
  for (const auto& [key, given] : terms) {
    std::string name = describe(key);
    std::vector<Array> arrays = given;
    for (Array& array : arrays) {
      if (job_ || own.applies_to(array.dtype())) array = stored_as(array, StorageType::kDense);
    }
    for (size_t i = 0; i < arrays.size() && own.applies_to(arrays[i].dtype()); ++i) {
      const Array numbers =
          dist::rounded({fmt::format("{} {}", name, i), arrays[i]}, own, residuals_);
      arrays[i] = dist::converted(numbers, arrays[i].dtype()).clone(arrays[i].device());
    }
    // An updater needs the sum beside the stored value.
    const Device device = entry_of(key).value.device();
    Array sum =
        in_context([&] { return name; },
                   [&] { return sum_of(arrays, device, type_ == "nccl").reachable_from(device); });
    // A sum of several arrays is new, but a single one is still the caller's.
    if (job_ && !shards_ && arrays.size() == 1) sum = copy_to_keep(sum);
    sums.push_back({std::move(name), std::move(sum)});
  }
  return sums;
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
  std::unique_lock exchanging(exchange_mutex_);
  const std::vector<dist::Named> sums = sum_locally(terms);
  if (shards_) return shards_->push(sums, 1, compression(), residuals_);
  if (job_) dist::sum_in_place(*job_, sums, compression(), residuals_);
  exchanging.unlock();

  auto next = sums.begin();
  for (const auto& [key, arrays] : terms) {
    const Array& total = (next++)->array;
    // Workers exchange whole arrays, but a lazy update must see which rows had a gradient.
    const Array sum = job_ ? stored_as(total, arrays[0].storage_type()) : total;
    if (updater) {
      const Entry entry = entry_of(key);
      updater({key, entry.number, sum, entry.value});
    } else {
      Array value = stored_as(arrays.size() == 1 && !job_ ? copy_to_keep(sum) : sum,
                              entry_of(key).value.storage_type());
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
  if (shards_) {
    std::vector<dist::Named> wanted;
    for (const Item& item : items)
      wanted.push_back({describe(item.key), with_every_row(item.array)});
    const std::lock_guard lock(exchange_mutex_);
    return shards_->pull(wanted);
  }
  for (size_t i = 0; i < items.size(); ++i) invoke("_copyto", {values[i]}, {}, {items[i].array});
}

void KVStore::pull_rows(std::span<const Item> items, std::span<const Array> rows) const {
  std::vector<Array> parts;
  for (const auto& [key, array] : items) {
    Array value = entry_of(key).value;
    MOXIE_REQUIRE(array.storage_type() == StorageType::kRowSparse && array.shape() == value.shape(),
                  "{}: expected to copy into a row_sparse array of shape {}, found a {} one of {}",
                  describe(key), value.shape(), array.storage_type(), array.shape());
    if (shards_) {
      const Item whole{key, value = Array(value.type())};
      pull({&whole, 1});
    }
    const std::vector operands{value.reachable_from({}), rows[parts.size()].reachable_from({})};
    parts.push_back(in_context([&] { return describe(key); },
                               [&] { return invoke("_sparse_retain", operands)[0]; }));
  }
  for (size_t i = 0; i < items.size(); ++i) {
    move_into(items[i].array, as_dtype(parts[i], items[i].array.dtype()));
  }
}

}  // namespace moxie
