#include "train/custom_iterator.h"

#include <mutex>
#include <numeric>

#include "base/error.h"

namespace moxie {
namespace {

std::vector<TensorType> own_copies(std::vector<Array>& arrays) {
  std::vector<TensorType> types;
  for (Array& array : arrays) {
    MOXIE_REQUIRE(!array.is_none(), ErrorKind::kValue,
                  "expected a batch of arrays with contents, found one without a shape");
    array = array.clone(Device{});
    types.push_back(array.type());
  }
  return types;
}

// Its position counts batches where a batcher's counts rows.
class CustomIterator : public Iterator {
 public:
  explicit CustomIterator(IteratorFunctions functions) : functions_(std::move(functions)) {}

  void reset() override {
    // A pass that gave no batch does not count, so a needless reset leaves later orders alone.
    position_ = {.pass = position_.pass + (position_.phase == Phase::kUnused ? 0 : 1)};
    rows_ = 0;
  }

  std::optional<Batch> next() override {
    if (position_.phase == Phase::kOver) return std::nullopt;
    if (position_.phase == Phase::kUnused) functions_.start(position_.pass);
    position_.phase = Phase::kRunning;
    std::optional<Batch> batch = functions_.next();
    if (batch) {
      adopt(*batch);
      ++position_.rows;
    } else {
      position_.phase = Phase::kOver;
    }
    return batch;
  }

  std::vector<TensorType> data_types() const override {
    const std::lock_guard lock(types_mutex_);
    return data_types_;
  }
  std::vector<TensorType> label_types() const override {
    const std::lock_guard lock(types_mutex_);
    return label_types_;
  }
  std::optional<int64_t> batches_per_epoch() const override { return std::nullopt; }

  IteratorPosition position() const override { return position_; }
  void seek(const IteratorPosition& position) override {
    const bool is_over = position.phase == Phase::kOver;
    position_ = {.pass = position.pass, .phase = is_over ? Phase::kOver : Phase::kUnused};
    rows_ = 0;
    while (!is_over && position_.rows < position.rows) {
      MOXIE_REQUIRE(next(), ErrorKind::kValue,
                    "expected at least {} batches, as when the position was saved, found {}",
                    position.rows, position_.rows);
    }
  }

 private:
  using Phase = IteratorPosition::Phase;

  void adopt(Batch& batch) {
    const std::lock_guard lock(types_mutex_);
    data_types_ = own_copies(batch.data);
    label_types_ = own_copies(batch.labels);
    const Shape& shape = batch.data[0].shape();
    const int64_t rows = shape.rank() > 0 ? shape[0] : 1;
    MOXIE_REQUIRE(0 <= batch.pad && batch.pad <= rows, ErrorKind::kValue,
                  "expected from 0 to {} rows of padding in a batch, found {}", rows, batch.pad);
    batch.indices.resize(rows);
    std::iota(batch.indices.begin(), batch.indices.end(), rows_);
    rows_ += rows;
  }

  IteratorFunctions functions_;
  IteratorPosition position_;
  uint64_t rows_ = 0;
  mutable std::mutex types_mutex_;  // callers take an iterator's types for constants
  std::vector<TensorType> data_types_;
  std::vector<TensorType> label_types_;
};

}  // namespace

std::unique_ptr<Iterator> make_custom_iterator(IteratorFunctions functions) {
  return std::make_unique<CustomIterator>(std::move(functions));
}

}  // namespace moxie
