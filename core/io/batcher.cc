#include "io/batcher.h"

#include <exception>
#include <utility>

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
      remembering_failure([&] { batch = read_batch(); });
    }
    return batch;
  }

  std::vector<TensorType> data_types() const override { return batched(rows_->data_types); }
  std::vector<TensorType> label_types() const override { return batched(rows_->label_types); }

  std::optional<int64_t> batches_per_epoch() const override {
    const auto size = rows_->size();
    if (!size) return std::nullopt;
    return last_batch_ == LastBatch::kDiscard ? *size / batch_size_
                                              : ceil_div(*size - borrowed_ % *size, batch_size_);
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

 private:
  using State = IteratorPosition::Phase;

  void start(uint64_t pass) {
    rows_read_ = 0;
    rows_->start(pass);
  }

  // Says whether any row was added.
  bool fill(Batch& batch, int64_t up_to) {
    const int64_t before = std::ssize(batch.indices);
    rows_->fill(batch, up_to);
    rows_read_ += std::ssize(batch.indices) - before;
    return std::ssize(batch.indices) > before;
  }

  void skip(int64_t rows) {
    if (rows_->skip(rows)) rows_read_ = rows;
    while (rows_read_ < rows) {
      Batch ignored = empty_batch();
      MOXIE_REQUIRE(fill(ignored, std::min(batch_size_, rows - rows_read_)), ErrorKind::kValue,
                    "expected at least {} rows, as when the position was saved, found {}", rows,
                    rows_read_);
    }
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
    for (const TensorType& type : data_types()) batch.data.emplace_back(type);
    for (const TensorType& type : label_types()) batch.labels.emplace_back(type);
    return batch;
  }

  std::optional<Batch> read_batch() {
    Batch batch = empty_batch();
    fill(batch, batch_size_);
    // The pass before may have borrowed all of this one.
    if (batch.indices.empty() && state_ == State::kUnused) fill_from_start(batch, ++pass_);

    batch.pad = batch_size_ - std::ssize(batch.indices);
    state_ = batch.pad == 0 ? State::kRunning : State::kOver;
    if (batch.pad == 0) return batch;
    if (batch.indices.empty() || last_batch_ == LastBatch::kDiscard) return std::nullopt;

    const bool rolls_over = last_batch_ == LastBatch::kRollOver;
    while (std::ssize(batch.indices) < batch_size_) {
      fill_from_start(batch, rolls_over ? ++pass_ : pass_);
    }
    if (rolls_over) {
      state_ = State::kRolledOver;
      borrowed_ = batch.pad;
    }
    return batch;
  }

  void fill_from_start(Batch& batch, uint64_t pass) {
    start(pass);
    MOXIE_REQUIRE(fill(batch, batch_size_), "expected at least one row, found none");
  }

  std::unique_ptr<RowSource> rows_;
  int64_t batch_size_;
  LastBatch last_batch_;
  State state_ = State::kUnused;
  uint64_t pass_ = 0;
  int64_t rows_read_ = 0;  // since the source last started a pass
  int64_t borrowed_ = 0;   // rows that went to the last batch of the pass before
  std::exception_ptr failure_;
};

}  // namespace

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
