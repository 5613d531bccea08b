// The functions of moxie.h that concern the whole library.
#include "moxie_objects.h"
#include "profiler/kernel_profile.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieGetVersion(const char** version) {
  return guard([&] { required(version, "version") = MOXIE_VERSION; });
}

int MoxieGetLiveBytes(int64_t* bytes) {
  return guard([&] { required(bytes, "bytes") = memory_use(Device{}).live_bytes; });
}

int MoxieGetLiveHandles(int64_t* count) {
  return guard([&] { required(count, "count") = live_handle_count(); });
}

int MoxieProfileStart() {
  return guard([] { start_kernel_profile(); });
}

int MoxieProfileStop() {
  return guard([] { stop_kernel_profile(); });
}

int MoxieProfileGet(const char** json) {
  return guard([&] { required(json, "json") = keep_text<struct Profile>(kernel_profile_json()); });
}
