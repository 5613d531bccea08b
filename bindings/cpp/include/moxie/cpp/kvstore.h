// Training in several processes; see docs/distributed.md.
#pragma once

#include <moxie/cpp/iterator.h>
#include <moxie/cpp/training.h>

#include <array>

namespace moxie::inline v1 {

/// What modules and trainers share their gradients through.
class KVStore : public ownership::Handle<KVStoreHandle, MXKVStoreFree> {
 public:
  using Handle::Handle;
  /// Such as "dist_sync" or "dist_async", which wait for the job's other workers.
  explicit KVStore(const std::string& type)
      : Handle(detail::ask<KVStoreHandle>(MXKVStoreCreate, detail::c_string(type))) {}

  int rank() const { return detail::ask<int>(MXKVStoreGetRank, handle()); }
  int worker_count() const { return detail::ask<int>(MXKVStoreGetGroupSize, handle()); }
  void barrier() const { detail::check(MXKVStoreBarrier(handle())); }

  /// "2bit", "bf16" or "none".
  void set_compression(const std::string& type, double threshold = 0.5) const {
    const std::string number = detail::text_of(threshold);
    std::array keys{"type", "threshold"};
    std::array values{detail::c_string(type), number.c_str()};
    detail::check(
        MXKVStoreSetGradientCompression(handle(), keys.size(), keys.data(), values.data()));
  }
  /// Leaves the iterator only this worker's part of each batch of all workers.
  void shard(const DataIterator& batches) const {
    detail::check(MoxieDataIterShard(batches.handle(), rank(), worker_count()));
  }
};

}  // namespace moxie::inline v1
