// Calling the user's code.
#pragma once

#include "moxie_objects.h"

namespace moxie::capi {

// Releases the user's data with its last copy. Make it before anything can fail.
using UserData = std::shared_ptr<void>;
UserData own_user_data(void* user_data, MoxieRelease release);

// Throws unless a callback, such as "metric 'f2'", returned 0.
void require_success(int status, std::string_view what);

// Array handles that pass to or from a callback, and are freed at the end of the scope.
class ScopedHandles {
 public:
  explicit ScopedHandles(std::vector<NDArrayHandle> handles) : handles_(std::move(handles)) {}
  ScopedHandles(const ScopedHandles&) = delete;
  ScopedHandles& operator=(const ScopedHandles&) = delete;
  ~ScopedHandles();

  int64_t size() const { return std::ssize(handles_); }
  NDArrayHandle* data() { return handles_.data(); }

 private:
  std::vector<NDArrayHandle> handles_;
};

}  // namespace moxie::capi
