#include "base/process.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

namespace moxie {
namespace {

struct Registration {
  ForkStage stage;
  ForkHandlers handlers;
  Registration* next;
};

// Lock-free, because work that a fork waits for may itself register handlers.
std::atomic<Registration*> registrations{nullptr};
thread_local std::vector<const ForkHandlers*> entered;

void before_fork() {
  for (const ForkStage stage : {ForkStage::kFinishWork, ForkStage::kTakeLocks}) {
    for (const Registration* entry = registrations; entry; entry = entry->next) {
      if (entry->stage != stage) continue;
      entry->handlers.before();
      entered.push_back(&entry->handlers);
    }
  }
}

void after_fork(std::function<void()> ForkHandlers::* handler) {
  for (; !entered.empty(); entered.pop_back()) (entered.back()->*handler)();
}

}  // namespace

void on_fork(ForkStage stage, ForkHandlers handlers) {
  [[maybe_unused]] static const int installed = pthread_atfork(
      before_fork, [] { after_fork(&ForkHandlers::in_parent); },
      [] { after_fork(&ForkHandlers::in_child); });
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
