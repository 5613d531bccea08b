// Living in someone else's process: surviving fork, and doing nothing at exit.
#pragma once

#include <sched.h>

#include <atomic>
#include <functional>
#include <mutex>

namespace moxie {

// While one of these lives, another thread's fork waits. It is for short work that holds locks
// which we cannot take ourselves, such as a library's or that of a static variable being
// initialized.
// It is all inline so that a plugin links, but a plugin's delays have no effect.
struct ForkDelay {
  ForkDelay() {
    if (depth++ > 0) return;
    for (int n = threads; n == kForking || !threads.compare_exchange_weak(n, n + 1); n = threads) {
      sched_yield();
    }
  }
  ForkDelay(const ForkDelay&) = delete;
  ~ForkDelay() {
    if (--depth == 0) --threads;
  }

  static constexpr int kForking = -1;
  static inline std::atomic<int> threads = 0;  // how many have one, or kForking
  static inline thread_local int depth = 0;
};

// The process's one T, which is never destroyed: at exit other threads may still be using it.
template <class T>
T& immortal() {
  static std::atomic<T*> made = nullptr;
  if (T* const known = made.load(std::memory_order_acquire)) return *known;
  const ForkDelay delay;
  static T* const instance = new T();
  made.store(instance, std::memory_order_release);
  return *instance;
}

// Stages run in this order before a fork, and in reverse after it. They may do so several times.
enum class ForkStage { kFinishCalls, kFinishWork, kTakeLocks };

struct ForkHandlers {
  std::function<void()> before;
  std::function<void()> in_parent;
  std::function<void()> in_child;
};

// The handlers stay for the life of the process.
void on_fork(ForkStage stage, ForkHandlers handlers);

// A mutex for immortal objects that is never held across a fork, so a child finds it unlocked and
// its data whole. Do not take another lock while holding one.
class ProcessMutex : public std::mutex {
 public:
  ProcessMutex();
};

// Starts a detached thread that receives no signals: those are the host's.
void start_background_thread(std::function<void()> body);

}  // namespace moxie
