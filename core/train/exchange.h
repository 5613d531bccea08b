// Keeps one model's weights in step with their copies on the other workers of a job.
#pragma once

#include "kvstore/kvstore.h"
#include "train/indexed_updater.h"

namespace moxie {

// What only one worker knows.
struct ExchangeState {
  dist::Residuals residuals;
  std::vector<UpdaterState> shard;  // of the weights that it updates for all
};

// For one thread at a time. All workers make the same calls, except `update` when asynchronous.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  // Leaves null in `exchange` unless the store is distributed, and keeps one that suits it. Only
  // the store's type and compression are used, and none of its keys.
  static void connect(std::shared_ptr<Exchange>& exchange, std::shared_ptr<const KVStore> store);

  explicit Exchange(std::shared_ptr<const KVStore> store);

  dist::Job& job() const { return *store_->job(); }
  bool is_synchronous() const { return !shards_; }
  bool is_compressed() const { return !store_->compression().is_none(); }

  // Overwrites the weights with rank 0's.
  void share(std::span<const dist::Named> weights);

  // Synchronous workers sum their gradients, and each applies its own optimizer to the sums.

  // Returns the examples of all workers.
  int64_t begin_step(int64_t examples);
  void sum(std::span<const TrainedWeight> weights);
  // For a fused step: the same update, on sums that start as soon as their gradients are known.
  std::shared_ptr<const Update> overlap_sum(const Update& update,
                                            std::span<const TrainedWeight> weights);

  // Asynchronous workers send each gradient to its weight's owner, and fetch the latest weight.

  // Has this worker's shard follow these settings. With another optimizer, it is a meeting.
  void serve(const std::shared_ptr<Optimizer>& optimizer, std::span<const TrainedWeight> weights);
  void update(std::span<const TrainedWeight> weights, int64_t examples);
  // Waits for all workers, which then have the same weights.
  void catch_up(std::span<const dist::Named> weights, const std::string& place);

  ExchangeState state() const;
  // Call it after `serve`.
  void restore(ExchangeState state);

 private:
  struct StartSum;
  struct FinishSums;

  std::shared_ptr<const KVStore> store_;
  dist::Residuals residuals_;

  // Of the fused step that is under way. Buckets start in order, whichever is ready first.
  std::map<size_t, std::vector<dist::Named>> ready_;
  std::vector<dist::BucketSum> started_;

  std::unique_ptr<dist::Shards> shards_;
  std::shared_ptr<Optimizer> served_optimizer_;
  std::shared_ptr<IndexedUpdater> shard_updater_;
};

// Has a store apply the optimizer to whatever is pushed to it, as to the gradient of one example.
void set_store_optimizer(KVStore& store, std::shared_ptr<Optimizer> optimizer);

}  // namespace moxie
