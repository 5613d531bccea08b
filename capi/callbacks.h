// Calling the host back.
#pragma once

#include <vector>

#include "executor/monitor.h"
#include "mxnet/c_api.h"
#include "pending_handles.h"

namespace moxie::capi {

void note_shutdown();

// Something that the host wants to hear of when it is deleted. If the host has announced its
// shutdown in between, it is not told: by then an interpreter may have torn its callbacks down.
class HostLease {
 public:
  HostLease();
  bool is_current() const;

 private:
  uint64_t shutdowns_;
};

// A copy of an MXCallbackList, which calls the list's delete callback when it goes.
class Callbacks {
 public:
  // The first `required` must be there. `owner` is for messages, and must last: "a custom
  // function".
  Callbacks(const MXCallbackList& list, int required, int deleter, const char* owner);
  Callbacks(const Callbacks&) = delete;
  ~Callbacks();

  bool has(int index) const { return index < std::ssize(functions_) && functions_[index]; }

  // Passes the context last, and gives away any new handles. `what` names the callback in an error.
  template <class Function, class... Args>
  void call(int index, const char* what, Args... args) const {
    PendingHandles::hand_over();
    MOXIE_REQUIRE(as<Function>(index)(args..., contexts_[index]), "the {} callback of {} failed",
                  what, owner_);
  }

 private:
  // A list holds functions of any type. Going through void() tells the compiler that this is meant.
  template <class Function>
  Function as(int index) const {
    return reinterpret_cast<Function>(reinterpret_cast<void (*)()>(functions_[index]));
  }

  std::vector<int (*)()> functions_;
  std::vector<void*> contexts_;
  HostLease lease_;
  int deleter_;
  const char* owner_;
};

// A handle for a callback to free.
NDArrayHandle give_away(const Array& array);

// An executor's or a predictor's. A null callback gives a monitor that watches nothing.
Monitor make_monitor(ExecutorMonitorCallback callback, void* context, bool shows_inputs);

}  // namespace moxie::capi
