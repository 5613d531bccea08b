// The processes that train one model together.
#pragma once

#include "dataset.h"

namespace moxie::cli {

class Workers {
 public:
  // Waits for the others. From here on, only the leader's standard output is shown.
  explicit Workers(const JobFlags& flags);

  KVStoreHandle store() const { return store_; }
  int count() const { return count_; }
  // The leader writes the files.
  bool leads() const { return rank_ == 0; }
  // This worker's share of a state file.
  std::string own_file(const std::string& path) const;

  void meet() const;
  // Leaves this worker its part of each batch, whose size becomes that of all parts.
  void shard(Batches& batches) const;

 private:
  Owned<KVStoreHandle, MXKVStoreFree> store_;
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace moxie::cli
