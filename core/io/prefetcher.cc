#include "io/prefetcher.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <utility>

#include "base/parallel.h"
#include "engine/waiting.h"

namespace moxie {
namespace {

// More would only take memory.
constexpr int64_t kMaxDepth = 16;

thread_local bool is_reading_ahead = false;

// What an iterator says about itself between two batches.
struct Status {
  IteratorPosition position;
  std::optional<int64_t> batches_per_epoch;
};

// The result of one call to `next`.
struct Slot : engine::Variable {
  std::atomic<bool> is_wanted = true;
  std::optional<Batch> batch;
  Status status;
  std::exception_ptr failure;
};

struct Source : engine::Variable {
  std::unique_ptr<Iterator> iterator;
  bool has_ended = false;

  Status status() const { return {iterator->position(), iterator->batches_per_epoch()}; }

  // A failure belongs to the batch, so the engine must not see it and report it at another wait.
  void read_into(Slot& slot) {
    if (has_ended || !slot.is_wanted) return;
    try {
      slot.batch = iterator->next();
      slot.status = status();
    } catch (...) {
      slot.failure = std::current_exception();
    }
    has_ended = !slot.batch;
  }
};

void wait_for(engine::Variable& variable) {
  engine::Variable* const variables[] = {&variable};
  engine::run_and_wait({variables, {}}, [] {});
}

class Prefetcher : public Iterator {
 public:
  Prefetcher(std::unique_ptr<Iterator> source, int64_t depth,
             std::shared_ptr<const DataNotes> given_notes)
      : notes(std::move(given_notes)),
        data_types_(source->data_types()),
        label_types_(source->label_types()),
        depth_(std::clamp<int64_t>(depth, 0, kMaxDepth)) {
    source_->iterator = std::move(source);
    restart([](Iterator&) {});
  }

  ~Prefetcher() override {
    try {
      stop();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // There was no memory to wait with. The queued work owns the source, and frees it later.
    }
  }

  void reset() override {
    IteratorPosition position = status_.position;
    const bool is_ahead = !has_ended_ && depth_ > 0;
    // A reset at the very start of a pass changes nothing.
    const bool is_unused = position.phase == IteratorPosition::Phase::kUnused && position.rows == 0;
    if (is_ahead && is_unused && !failure_) return;
    restart([&](Iterator& source) {
      // Only rows that the next pass has lent matter after a reset, and others are slow to reach.
      if (position.phase != IteratorPosition::Phase::kRolledOver) position.rows = 0;
      if (is_ahead) source.seek(position);
      source.reset();
    });
  }

  void seek(const IteratorPosition& position) override {
    restart([&](Iterator& source) { source.seek(position); });
  }

  void shard(int64_t index, int64_t count) override {
    const IteratorPosition now = position();
    std::exception_ptr refusal;  // which must leave the iterator usable
    restart([&](Iterator& source) {
      source.seek(now);
      try {
        source.shard(index, count);
      } catch (...) {
        refusal = std::current_exception();
      }
    });
    if (refusal) std::rethrow_exception(refusal);
  }

  std::optional<Batch> next() override {
    if (failure_) std::rethrow_exception(failure_);
    if (has_ended_) return std::nullopt;
    // Any failure lasts until a reset, or the pass would go on without this batch.
    try {
      const std::shared_ptr<Slot> slot = depth_ > 0 ? take_oldest() : read_now();
      has_ended_ = !slot->batch;
      if (slot->failure) std::rethrow_exception(slot->failure);
      status_ = slot->status;
      read_ahead();
      return std::exchange(slot->batch, std::nullopt);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  std::vector<TensorType> data_types() const override { return data_types_; }
  std::vector<TensorType> label_types() const override { return label_types_; }
  std::optional<int64_t> batches_per_epoch() const override { return status_.batches_per_epoch; }

  IteratorPosition position() const override {
    if (failure_) std::rethrow_exception(failure_);
    return status_.position;
  }

  const std::shared_ptr<const DataNotes> notes;

 private:
  std::shared_ptr<Slot> take_oldest() {
    std::shared_ptr<Slot> slot = std::move(slots_.front());
    slots_.pop_front();
    wait_for(*slot);
    return slot;
  }

  std::shared_ptr<Slot> read_now() {
    auto slot = std::make_shared<Slot>();
    source_->read_into(*slot);
    return slot;
  }

  void read_ahead() {
    while (!has_ended_ && std::ssize(slots_) < depth_) {
      const auto slot = std::make_shared<Slot>();
      engine::Variable* const written[] = {source_.get(), slot.get()};
      engine::push({{}, written}, [source = source_, slot] {
        is_reading_ahead = true;
        source->read_into(*slot);
        is_reading_ahead = false;
      });
      slots_.push_back(slot);
    }
  }

  // Afterwards only this thread uses the source.
  void stop() {
    // From the back, so that no slot is read into once an earlier one has been passed over.
    for (; !slots_.empty(); slots_.pop_back()) slots_.back()->is_wanted = false;
    wait_for(*source_);
  }

  void restart(FunctionRef<void(Iterator&)> move) {
    try {
      stop();
      has_ended_ = source_->has_ended = false;
      failure_ = nullptr;
      move(*source_->iterator);
      status_ = source_->status();
      read_ahead();
    } catch (...) {
      has_ended_ = true;
      failure_ = std::current_exception();
      throw;
    }
  }

  std::vector<TensorType> data_types_;
  std::vector<TensorType> label_types_;
  int64_t depth_;
  std::shared_ptr<Source> source_ = std::make_shared<Source>();
  std::deque<std::shared_ptr<Slot>> slots_;
  // As of the last batch that was handed over.
  Status status_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Iterator> make_prefetcher(std::unique_ptr<Iterator> source, int64_t depth,
                                          std::shared_ptr<const DataNotes> notes) {
  return std::make_unique<Prefetcher>(std::move(source), depth, std::move(notes));
}

std::shared_ptr<const DataNotes> notes_of(const Iterator& iterator) {
  const auto* prefetcher = dynamic_cast<const Prefetcher*>(&iterator);
  return prefetcher ? prefetcher->notes : nullptr;
}

void for_each_row(int64_t count, FunctionRef<void(int64_t)> work) {
  const bool is_ahead = is_reading_ahead;
  const auto is_awaited = [&] { return !is_ahead || engine::has_waiting_caller(); };
  std::atomic<int64_t> next = 0;
  while (next < count) {
    const int tasks = is_awaited() ? task_count(count - next, 1) : 1;
    parallel_tasks(tasks, [&](int) {
      for (int64_t row = next++; row < count; row = next++) {
        work(row);
        if (tasks == 1 || !is_awaited()) break;
      }
    });
  }
}

}  // namespace moxie
