// Living in someone else's process: surviving fork, and doing nothing at exit.
#pragma once

#include <functional>
#include <mutex>

namespace moxie {

// The process's one T, which is never destroyed: at exit other threads may still be using it.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

// Stages run in this order before a fork, and in reverse after it.
enum class ForkStage { kFinishWork, kTakeLocks };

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
