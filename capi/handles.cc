#include "handles.h"

#include <bit>
#include <vector>

#include "base/process.h"
#include "pending_handles.h"

namespace moxie::capi {
namespace {

// The bits of a handle. Generations start at 1, so no handle is null or a small number.
struct Token {
  uint32_t slot;
  uint32_t generation;
};

// Handles stay positive, for hosts that keep them in signed integers.
constexpr uint32_t kLastGeneration = INT32_MAX;
constexpr uint32_t kNoSlot = UINT32_MAX;

thread_local PendingHandles* pending = nullptr;

}  // namespace

class HandleTable {
 public:
  void* insert(HandleKind kind, std::shared_ptr<void> object, Lifetime lifetime) {
    const std::lock_guard lock(mutex_);
    if (first_free_ == kNoSlot) {
      MOXIE_REQUIRE(slots_.size() < kNoSlot, "out of handles");
      slots_.emplace_back();
      first_free_ = slots_.size() - 1;
    }
    Slot& slot = slots_[first_free_];
    const Token token{std::exchange(first_free_, slot.next_free), ++slot.generation};
    slot.object = std::move(object);
    slot.kind = kind;
    if (lifetime == Lifetime::kUntilFreed) {
      ++live_;
      if (PendingHandles* const call = pending) {
        if (call->batch_ == 0) call->batch_ = ++last_batch_;
        slot.batch = call->batch_;
      }
    }
    return std::bit_cast<void*>(token);
  }

  std::shared_ptr<void> find(HandleKind kind, const void* handle) {
    const std::lock_guard lock(mutex_);
    return checked(kind, handle).object;
  }

  // Returns the object, so that it is destroyed outside the lock.
  std::shared_ptr<void> erase(HandleKind kind, const void* handle) {
    const std::lock_guard lock(mutex_);
    return vacate(checked(kind, handle));
  }

  // This searches the table, which is rare and spares every other call from keeping a list.
  void erase_batch(uint64_t batch) {
    std::unique_lock lock(mutex_);
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].batch != batch) continue;
      std::shared_ptr<void> object = vacate(slots_[i]);
      lock.unlock();
      object.reset();
      lock.lock();
    }
  }

  int64_t live() {
    const std::lock_guard lock(mutex_);
    return live_;
  }

 private:
  struct Slot {
    std::shared_ptr<void> object;
    HandleKind kind = nullptr;  // null while the slot is free
    uint32_t generation = 0;
    uint32_t next_free = kNoSlot;
    uint64_t batch = 0;
  };

  std::shared_ptr<void> vacate(Slot& slot) {
    slot.kind = nullptr;
    slot.batch = 0;
    --live_;
    // A slot that has used up its generations is retired, so no handle is ever given out twice.
    if (slot.generation < kLastGeneration) {
      slot.next_free = std::exchange(first_free_, &slot - slots_.data());
    }
    return std::move(slot.object);
  }

  Slot& checked(HandleKind kind, const void* handle) {
    if (!handle) refuse("expected {} handle, found null", *kind);
    const auto [index, generation] = std::bit_cast<Token>(handle);
    if (index >= slots_.size() || generation == 0 || generation > slots_[index].generation) {
      refuse("expected {} handle, found {}, which is not a handle", *kind, handle);
    }
    Slot& slot = slots_[index];
    if (!slot.kind || generation != slot.generation) {
      refuse("expected {} handle, found one that has been freed", *kind);
    }
    if (slot.kind != kind) refuse("expected {} handle, found {} handle", *kind, *slot.kind);
    return slot;
  }

  ProcessMutex mutex_;
  std::vector<Slot> slots_;
  uint32_t first_free_ = kNoSlot;
  int64_t live_ = 0;
  uint64_t last_batch_ = 0;
};

PendingHandles::PendingHandles() : outer_(std::exchange(pending, this)) {}

PendingHandles::~PendingHandles() { pending = outer_; }

void PendingHandles::revoke() const {
  if (batch_ != 0) immortal<HandleTable>().erase_batch(batch_);
}

void PendingHandles::hand_over() {
  if (pending) pending->batch_ = 0;
}

void* insert_handle(HandleKind kind, std::shared_ptr<void> object, Lifetime lifetime) {
  return immortal<HandleTable>().insert(kind, std::move(object), lifetime);
}

std::shared_ptr<void> find_handle(HandleKind kind, const void* handle) {
  return immortal<HandleTable>().find(kind, handle);
}

void erase_handle(HandleKind kind, const void* handle) {
  immortal<HandleTable>().erase(kind, handle);
}

int64_t live_handle_count() { return immortal<HandleTable>().live(); }

}  // namespace moxie::capi
