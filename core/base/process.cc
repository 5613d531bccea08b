#include "base/process.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <ranges>
#include <thread>

namespace moxie {
namespace {

struct Registration {
  ForkStage stage;
  ForkHandlers handlers;
  Registration* next;
};

// Lock-free, because work that a fork waits for may itself register handlers.
std::atomic<Registration*> registrations{nullptr};

constexpr ForkStage kStages[] = {ForkStage::kFinishCalls, ForkStage::kFinishWork,
                                 ForkStage::kTakeLocks};
// For each stage, the newest registration whose `before` this thread has run.
thread_local const Registration* entered[std::size(kStages)];

void run_stage(ForkStage stage, std::function<void()> ForkHandlers::* handler) {
  for (const Registration* entry = entered[int(stage)]; entry; entry = entry->next) {
    if (entry->stage == stage) (entry->handlers.*handler)();
  }
}

void leave_stages(std::function<void()> ForkHandlers::* handler) {
  for (const ForkStage stage : std::views::reverse(kStages)) run_stage(stage, handler);
}

// Fails if a delay lasts, as it does when its thread is waiting for one of the locks that we hold.
bool stop_delays() {
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (int none = 0; ForkDelay::threads.compare_exchange_strong(none, ForkDelay::kForking))
      return true;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return false;
}

void before_fork() {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    for (const ForkStage stage : kStages) {
      entered[int(stage)] = registrations;
      run_stage(stage, &ForkHandlers::before);
    }
    // A thread cannot wait for its own delay; its child may only exec.
    if (ForkDelay::depth > 0) return;
    if (stop_delays()) {
      if (registrations == entered[0]) return;
      ForkDelay::threads = 0;
    }
    leave_stages(&ForkHandlers::in_parent);
  }
}

void after_fork(std::function<void()> ForkHandlers::* handler) {
  if (ForkDelay::depth == 0) ForkDelay::threads = 0;
  leave_stages(handler);
}

[[maybe_unused]] const int installed = pthread_atfork(
    before_fork, [] { after_fork(&ForkHandlers::in_parent); },
    [] { after_fork(&ForkHandlers::in_child); });

}  // namespace

void on_fork(ForkStage stage, ForkHandlers handlers) {
  auto* entry = new Registration{stage, std::move(handlers), registrations};
  while (!registrations.compare_exchange_weak(entry->next, entry)) {
  }
}

ProcessMutex::ProcessMutex() {
  on_fork(ForkStage::kTakeLocks, {[this] { lock(); }, [this] { unlock(); }, [this] { unlock(); }});
}

void start_background_thread(std::function<void()> body) {
  // A new thread inherits its creator's mask.
  struct BlockSignals {
    sigset_t previous{};
    BlockSignals() {
      sigset_t all;
      sigfillset(&all);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~BlockSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } const blocked;
  std::thread(std::move(body)).detach();
}

}  // namespace moxie
