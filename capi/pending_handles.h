// A call that fails gives out no handle, however far it had come.
#pragma once

#include <cstdint>

namespace moxie::capi {

// The handles that this thread makes during one call of the ABI. The guard has one of these.
class PendingHandles {
 public:
  PendingHandles();
  PendingHandles(const PendingHandles&) = delete;
  ~PendingHandles();

  // Frees those that are still there.
  void revoke() const;

  // Call this before passing handles to a callback that is to free them: the ones made so far are
  // then the host's, even if the call fails.
  static void hand_over();

 private:
  friend class HandleTable;

  PendingHandles* outer_;
  uint64_t batch_ = 0;  // what their slots are marked with; 0 while there are none
};

}  // namespace moxie::capi
