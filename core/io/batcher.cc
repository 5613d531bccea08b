#include "io/batcher.h"

#include <exception>
#include <utility>

#include "array/sparse.h"
#include "base/error.h"
#include "base/random.h"

namespace moxie {
namespace {

class Batcher : public Iterator {
 public:
  Batcher(std::unique_ptr<RowSource> rows, int64_t batch_size, LastBatch last_batch)
      : rows_(std::move(rows)), batch_size_(batch_size), last_batch_(last_batch) {
    MOXIE_REQUIRE(batch_size > 0, "expected a batch size of at least 1, found {}", batch_size);
    if (const auto size = rows_->size()) {
      MOXIE_REQUIRE(*size > 0, "expected at least one row, found none");
      MOXIE_REQUIRE(last_batch != LastBatch::kDiscard || *size >= batch_size,
                    "expected a batch size of at most {}, the number of rows, found {}", *size,
                    batch_size);
    }
    start(pass_);
  }

  void reset() override {
    // A pass that gave no batch does not count, so a needless reset leaves later orders alone.
    const State state = std::exchange(state_, State::kUnused);
    failure_ = nullptr;
    if (state == State::kRolledOver) return;
    if (state != State::kUnused) ++pass_;
    borrowed_ = 0;
    remembering_failure([&] { start(pass_); });
  }

  std::optional<Batch> next() override {
    if (failure_) std::rethrow_exception(failure_);
    std::optional<Batch> batch;
    if (state_ == State::kUnused || state_ == State::kRunning) {
      remembering_failure([&] {
        batch = read_batch();
        if (batch) rows_->finish(*batch);
      });
    }
    return batch;
  }

  std::vector<TensorType> data_types() const override { return batched(rows_->data_types); }
  std::vector<TensorType> label_types() const override { return batched(rows_->label_types); }

  std::optional<int64_t> batches_per_epoch() const override {
    const auto size = rows_->size();
    if (!size) return std::nullopt;
    return last_batch_ == LastBatch::kDiscard ? *size / joined_size_
                                              : ceil_div(*size - borrowed_ % *size, joined_size_);
  }

  IteratorPosition position() const override {
    if (failure_) std::rethrow_exception(failure_);
    return {rows_->seed, pass_, state_, rows_read_, borrowed_, rows_->size()};
  }

  void seek(const IteratorPosition& position) override {
    const auto size = rows_->size();
    MOXIE_REQUIRE(!size || !position.size || size == position.size, ErrorKind::kValue,
                  "expected data of {} rows, as when the position was saved, found {}",
                  *position.size, *size);
    failure_ = nullptr;
    rows_->seed = position.seed;
    pass_ = position.pass;
    state_ = position.phase;
    borrowed_ = position.borrowed;
    remembering_failure([&] {
      start(pass_);
      if (state_ != State::kOver) skip(position.rows);
    });
  }

  void shard(int64_t index, int64_t count) override {
    MOXIE_REQUIRE(0 <= index && index < count, ErrorKind::kValue,
                  "expected a shard's index from 0 to below the count, found {} of {}", index,
                  count);
    const int64_t joined_size = checked_multiply(batch_size_, count);
    const int64_t size = rows_->size().value_or(joined_size);
    MOXIE_REQUIRE(size >= (last_batch_ == LastBatch::kDiscard ? joined_size : count),
                  ErrorKind::kValue, "expected enough rows for {} shards of a batch, found {}",
                  count, size);
    joined_size_ = joined_size;
    first_own_row_ = batch_size_ * index;
  }

 private:
  using State = IteratorPosition::Phase;

  // The batch of all shards, of which only our own rows are kept.
  struct Joined {
    Batch own;
    int64_t rows = 0;
  };

  void start(uint64_t pass) {
    rows_read_ = 0;
    rows_->start(pass);
  }

  // Returns how many rows were added.
  int64_t fill(Batch& batch, int64_t up_to) {
    const int64_t before = std::ssize(batch.indices);
    rows_->fill(batch, up_to);
    rows_read_ += std::ssize(batch.indices) - before;
    return std::ssize(batch.indices) - before;
  }

  // Returns how many of the rows the pass still had.
  int64_t pass_over(int64_t rows) {
    if (rows <= 0) return 0;
    const int64_t before = rows_read_;
    if (const auto size = rows_->size(); size && rows_->skip(std::min(rows, *size - before))) {
      rows_read_ = std::min(before + rows, *size);
      return rows_read_ - before;
    }
    while (rows_read_ - before < rows) {
      Batch ignored = empty_batch();
      if (fill(ignored, std::min(batch_size_, rows - (rows_read_ - before))) == 0) break;
    }
    return rows_read_ - before;
  }

  void skip(int64_t rows) {
    MOXIE_REQUIRE(pass_over(rows) == rows, ErrorKind::kValue,
                  "expected at least {} rows, as when the position was saved, found {}", rows,
                  rows_read_);
  }

  // Says whether any row was added.
  bool fill(Joined& joined) {
    const int64_t before = joined.rows;
    joined.rows += pass_over(first_own_row_ - joined.rows);
    if (joined.rows >= first_own_row_) joined.rows += fill(joined.own, batch_size_);
    if (joined.rows >= first_own_row_ + batch_size_) {
      joined.rows += pass_over(joined_size_ - joined.rows);
    }
    return joined.rows > before;
  }

  // Going on after a failure would silently lose the rows of the batch that failed.
  void remembering_failure(FunctionRef<void()> work) {
    try {
      work();
    } catch (...) {
      state_ = State::kOver;
      failure_ = std::current_exception();
      throw;
    }
  }

  std::vector<TensorType> batched(std::vector<TensorType> types) const {
    for (TensorType& type : types) type.shape.insert(0, batch_size_);
    return types;
  }

  Batch empty_batch() const {
    Batch batch;
    if (rows_->makes_arrays) {
      require_index_room(batch_size_);
      return batch;
    }
    for (const TensorType& type : data_types()) batch.data.emplace_back(type);
    for (const TensorType& type : label_types()) batch.labels.emplace_back(type);
    return batch;
  }

  std::optional<Batch> read_batch() {
    Joined joined{empty_batch()};
    fill(joined);
    // The pass before may have borrowed all of this one.
    if (joined.rows == 0 && state_ == State::kUnused) fill_from_start(joined, ++pass_);

    const int64_t missing = joined_size_ - joined.rows;
    joined.own.pad = batch_size_ - std::ssize(joined.own.indices);
    state_ = missing == 0 ? State::kRunning : State::kOver;
    if (missing == 0) return std::move(joined.own);
    if (joined.rows == 0 || last_batch_ == LastBatch::kDiscard) return std::nullopt;

    const bool rolls_over = last_batch_ == LastBatch::kRollOver;
    while (joined.rows < joined_size_) fill_from_start(joined, rolls_over ? ++pass_ : pass_);
    if (rolls_over) {
      state_ = State::kRolledOver;
      borrowed_ = missing;
    }
    return std::move(joined.own);
  }

  void fill_from_start(Joined& joined, uint64_t pass) {
    start(pass);
    MOXIE_REQUIRE(fill(joined), "expected at least one row, found none");
  }

  std::unique_ptr<RowSource> rows_;
  int64_t batch_size_;
  int64_t joined_size_ = batch_size_;
  int64_t first_own_row_ = 0;
  LastBatch last_batch_;
  State state_ = State::kUnused;
  uint64_t pass_ = 0;
  int64_t rows_read_ = 0;  // since the source last started a pass
  int64_t borrowed_ = 0;   // rows that went to the last batch of the pass before
  std::exception_ptr failure_;
};

}  // namespace

void Iterator::shard(int64_t /*index*/, int64_t /*count*/) {
  fail("expected one of the library's iterators to shard, found one of the program's own");
}

void StoredRows::arrange(int64_t first, int64_t size, Shuffle shuffle, uint64_t order_seed) {
  first_ = first;
  size_ = size;
  shuffle_ = shuffle;
  seed = order_seed;
  order_key_.reset();
}

void StoredRows::start(uint64_t pass) {
  position_ = 0;
  const std::pair<uint64_t, uint64_t> key{seed, shuffle_ == Shuffle::kEachPass ? pass : 0};
  if (shuffle_ == Shuffle::kNever || order_key_ == key) return;
  order_ = random_permutation(size_, {key.first, key.second});
  order_key_ = key;
}

bool StoredRows::skip(int64_t rows) {
  MOXIE_REQUIRE(0 <= rows && rows <= size_ - position_, ErrorKind::kValue,
                "expected at most {} rows to skip, found {}", size_ - position_, rows);
  position_ += rows;
  return true;
}

void StoredRows::copy(std::span<const uint64_t> /*indices*/, const Batch& /*batch*/,
                      int64_t /*at*/) const {}

void StoredRows::fill(Batch& batch, int64_t batch_size) {
  const int64_t at = std::ssize(batch.indices);
  const int64_t end = position_ + std::min(batch_size - at, size_ - position_);
  for (; position_ < end; ++position_) {
    batch.indices.push_back(first_ + (order_.empty() ? position_ : order_[position_]));
  }
  copy(std::span(batch.indices).subspan(at), batch, at);
}

std::unique_ptr<Iterator> make_batcher(std::unique_ptr<RowSource> rows, int64_t batch_size,
                                       LastBatch last_batch) {
  return std::make_unique<Batcher>(std::move(rows), batch_size, last_batch);
}

}  // namespace moxie
