#include "base/parallel.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "base/process.h"
#include "base/settings.h"

namespace moxie {
namespace {

// Long enough to bridge the gaps between a network's kernels; waking a thread costs about 50 us.
constexpr std::chrono::microseconds kSpinTime{300};

// Polls for at most kSpinTime, and says whether `done` came true.
template <class Predicate>
bool spin_until(const Predicate& done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// A counter that threads can sleep on. std::atomic::wait shares its bookkeeping with the rest of
// the process, which a fork leaves inconsistent.
class Counter : public std::atomic<int> {
 public:
  void sleep_while(int value) {
    ++sleepers_;
    futex(FUTEX_WAIT_PRIVATE, value);
    --sleepers_;
  }
  void wake(int threads) {
    if (sleepers_ > 0) futex(FUTEX_WAKE_PRIVATE, threads);
  }

 private:
  void futex(int operation, int value) {
    syscall(SYS_futex, static_cast<std::atomic<int>*>(this), operation, value, nullptr, nullptr, 0);
  }
  std::atomic<int> sleepers_{0};
};

class Team {
 public:
  Team() {
    on_fork(ForkStage::kTakeLocks, {[this] {
                                      while (busy_.exchange(true)) std::this_thread::yield();
                                    },
                                    [this] { busy_ = false; },
                                    [this] {
                                      workers_ = 0;
                                      busy_ = false;
                                    }});
  }

  // Returns false, having done nothing, if another caller has the team.
  bool try_run(int count, FunctionRef<void(int)> task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const int helpers = std::min(count, thread_count()) - 1;
    hire(helpers);
    task_ = &task;
    count_ = count;
    unfinished_.store(count);
    // Task 0 is always the caller's, so the same core keeps meeting the same data.
    unclaimed_.store(count - 1);
    unclaimed_.wake(helpers);
    run_task(0);
    run_unclaimed();
    while (!spin_until([this] { return unfinished_ == 0; })) {
      if (const int left = unfinished_; left != 0) unfinished_.sleep_while(left);
    }
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    failed_ = false;
    busy_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  void hire(int workers) noexcept {
    try {
      for (; workers_ < workers; ++workers_) start_background_thread([this] { work(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a smaller team will do.
    }
  }

  [[noreturn]] void work() {
    for (;;) {
      if (spin_until([this] { return unclaimed_ > 0; })) {
        run_unclaimed();
      } else {
        unclaimed_.sleep_while(0);
      }
    }
  }

  void run_unclaimed() {
    for (int left = unclaimed_; left > 0; left = unclaimed_) {
      // The job cannot end while a claimed task is unfinished, so its fields are safe to read.
      if (unclaimed_.compare_exchange_weak(left, left - 1)) run_task(count_ - left);
    }
  }

  void run_task(int index) {
    try {
      (*task_)(index);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    if (--unfinished_ == 0) unfinished_.wake(1);
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;
  const FunctionRef<void(int)>* task_ = nullptr;
  int count_ = 0;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  alignas(64) Counter unclaimed_{};
  alignas(64) Counter unfinished_{};
};

}  // namespace

void parallel_tasks(int count, FunctionRef<void(int)> task) {
  if (count > 1 && thread_count() > 1 && immortal<Team>().try_run(count, task)) return;
  for (int i = 0; i < count; ++i) task(i);
}

int task_count(int64_t size, int64_t grain) {
  return static_cast<int>(
      std::clamp<int64_t>(size / std::max<int64_t>(grain, 1), 1, thread_count()));
}

void parallel_for(int64_t size, int tasks, FunctionRef<void(int64_t, int64_t, int)> body) {
  if (tasks == 1 && size > 0) return body(0, size, 0);
  const int64_t share = size / tasks;
  const int64_t extra = size % tasks;
  parallel_tasks(tasks, [&](int task) {
    const int64_t begin = task * share + std::min<int64_t>(task, extra);
    const int64_t end = begin + share + (task < extra ? 1 : 0);
    if (begin < end) body(begin, end, task);
  });
}

void parallel_items(int64_t count, int tasks, FunctionRef<void(int64_t, int)> body) {
  // Each task starts on a stretch of its own, so that from one kernel to the next the same core
  // meets the same data. Then it helps with the others'.
  struct alignas(64) Stretch {
    std::atomic<int64_t> next;
    int64_t end;
  };
  constexpr int kMostStretches = 32;
  Stretch stretches[kMostStretches];
  const int used = std::min(tasks, kMostStretches);
  for (int i = 0; i < used; ++i) {
    stretches[i].next.store(count * i / used, std::memory_order_relaxed);
    stretches[i].end = count * (i + 1) / used;
  }
  parallel_tasks(tasks, [&](int task) {
    for (int i = 0; i < used; ++i) {
      auto& [next, end] = stretches[(task + i) % used];
      for (int64_t item = next++; item < end; item = next++) body(item, task);
    }
  });
}

}  // namespace moxie
