#include "moxie_callbacks.h"

namespace moxie::capi {

UserData own_user_data(void* user_data, MoxieRelease release) {
  return {user_data, [release](void* data) {
            if (release) release(data);
          }};
}

void require_success(int status, std::string_view what) {
  MOXIE_REQUIRE(status == 0, "the callback of {} failed with status {}", what, status);
}

// A handle that is bad, or that the callback freed, has done no harm by now.
ScopedHandles::~ScopedHandles() {
  for (NDArrayHandle handle : handles_) MXNDArrayFree(handle);
}

}  // namespace moxie::capi
