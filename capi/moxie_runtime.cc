// The functions of moxie.h that concern the whole library.
#include "base/accelerator.h"
#include "base/limits.h"
#include "moxie_objects.h"
#include "profiler/kernel_profile.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieGetVersion(const char** version) {
  return guard([&] { required(version, "version") = MOXIE_VERSION; });
}

int MoxieGetLiveBytes(int64_t* bytes) {
  return guard([&] {
    int64_t& total = required(bytes, "bytes") = memory_use(Device{}).live_bytes;
    for (Accelerator* accelerator : started_accelerators()) total += accelerator->use().live_bytes;
  });
}

int MoxieGetLiveHandles(int64_t* count) {
  return guard([&] { required(count, "count") = live_handle_count(); });
}

int MoxieSetLimit(const char* name, int64_t value, int64_t* previous) {
  return guard([&] {
    const Limit limit = limit_named(&required(name, "name"));
    if (previous) *previous = limit_value(limit);
    if (value != 0) set_limit(limit, value);
  });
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
