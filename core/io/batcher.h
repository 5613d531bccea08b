// The one way in which rows become batches. An iterator is a source of rows behind this.
#pragma once

#include <span>

#include "io/iterator.h"

namespace moxie {

class RowSource {
 public:
  virtual ~RowSource() = default;

  // Goes to the first row of a pass. Its rows may depend on `pass` and `seed`, and on nothing else.
  virtual void start(uint64_t pass) = 0;
  // Adds rows to the batch, whose `indices` count those it has, until it has `batch_size` or the
  // pass ends.
  virtual void fill(Batch& batch, int64_t batch_size) = 0;
  // The number of rows, if it is known.
  virtual std::optional<int64_t> size() const = 0;
  // Passes over rows and returns true, if that can be done faster than by reading them. Throws if
  // the pass has fewer.
  virtual bool skip(int64_t /*rows*/) { return false; }

  // A source that makes the arrays itself is given batches without any, and adds them here, once
  // `indices` is complete.
  virtual void finish(Batch& /*batch*/) {}
  bool makes_arrays = false;

  // Is saved and restored with the position. A source whose attributes settle its order can do
  // without.
  uint64_t seed = 0;

  // Of one row, so without the batch axis.
  std::vector<TensorType> data_types;
  std::vector<TensorType> label_types;
};

// Rows that are in memory, and so can come in any order.
class StoredRows : public RowSource {
 public:
  enum class Shuffle { kNever, kOnce, kEachPass };

  void start(uint64_t pass) final;
  void fill(Batch& batch, int64_t batch_size) final;
  std::optional<int64_t> size() const final { return size_; }
  bool skip(int64_t rows) final;

 protected:
  // The rows are those from `first` on.
  void arrange(int64_t first, int64_t size, Shuffle shuffle, uint64_t order_seed);

 private:
  // Copies the rows with these indices to the batch, from its row `at` on, unless `finish` will.
  virtual void copy(std::span<const uint64_t> indices, const Batch& batch, int64_t at) const;

  int64_t first_ = 0;
  int64_t size_ = 0;
  Shuffle shuffle_ = Shuffle::kNever;
  std::optional<std::pair<uint64_t, uint64_t>> order_key_;  // the seed and pass behind `order_`
  std::vector<int64_t> order_;                              // empty unless shuffled
  int64_t position_ = 0;
};

std::unique_ptr<Iterator> make_batcher(std::unique_ptr<RowSource> rows, int64_t batch_size,
                                       LastBatch last_batch);

}  // namespace moxie
