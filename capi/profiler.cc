#include <atomic>

#include "base/text.h"
#include "handles.h"
#include "mxnet/c_api.h"
#include "profiler/session.h"

using namespace moxie;
using namespace moxie::capi;
using profiler::Clock;

namespace {

// One kind of handle stands for all of these, since one function frees them.
struct ProfileObject {
  static constexpr std::string_view kKind = "a profile";

  std::string_view role;
  std::string domain;
  std::string name;
  std::atomic<Clock::time_point> start;  // of a duration that is under way
  std::atomic<int64_t> count;
};

constexpr std::string_view kDomain = "domain";
constexpr std::string_view kDuration = "task, frame or event";
constexpr std::string_view kCounter = "counter";

std::shared_ptr<ProfileObject> object_as(std::string_view role, ProfileHandle handle) {
  auto object = object_of<ProfileObject>(handle);
  if (object->role != role) refuse("expected a {}, found a {}", role, object->role);
  return object;
}

void create(std::string_view role, std::string domain, const char* name, ProfileHandle* out) {
  auto object = std::make_shared<ProfileObject>();
  object->role = role;
  object->domain = std::move(domain);
  object->name = text_of(name, "name");
  return_handle(out, std::move(object));
}

bool flag_of(int value, std::string_view name) {
  if (value != 0 && value != 1) refuse("expected 0 or 1 for '{}', found {}", name, value);
  return value == 1;
}

void require_worker(int process) {
  if (process != 0) refuse("expected to profile this worker, since there are no servers");
}

void print_statistics(const char** out, int reset, int format, int sort_by, int ascending) {
  const char*& text = required(out, "out_str");
  if (sort_by < 0 || sort_by > static_cast<int>(profiler::SortKey::kCount)) {
    refuse("expected 'sort_by' from 0 to 4, found {}", sort_by);
  }
  const profiler::Ordering ordering{static_cast<profiler::SortKey>(sort_by), ascending != 0};
  const auto print = flag_of(format, "format") ? profiler::as_json : profiler::as_tables;
  text = keep_text<profiler::Statistics>(print(profiler::statistics(reset != 0), ordering));
}

}  // namespace

int MXSetProfilerConfig(int num_params, const char* const* keys, const char* const* vals) {
  return guard([&] { profiler::configure(attributes_of(num_params, keys, vals)); });
}

int MXSetProcessProfilerConfig(int num_params, const char* const* keys, const char* const* vals,
                               void* /*kvstore*/) {
  return guard([&] { profiler::configure(attributes_of(num_params, keys, vals)); });
}

int MXSetProfilerState(int state) {
  return guard([&] { profiler::set_running(flag_of(state, "state")); });
}

int MXSetProcessProfilerState(int state, int profile_process, void* /*kvstore*/) {
  return guard([&] {
    require_worker(profile_process);
    profiler::set_running(flag_of(state, "state"));
  });
}

int MXProfilePause(int paused) {
  return guard([&] { profiler::set_paused(paused != 0); });
}

int MXProcessProfilePause(int paused, int profile_process, void* /*kvstore*/) {
  return guard([&] {
    require_worker(profile_process);
    profiler::set_paused(paused != 0);
  });
}

int MXDumpProfile(int finished) {
  return guard([&] { profiler::write_trace(finished != 0); });
}

int MXDumpProcessProfile(int finished, int profile_process, void* /*kvstore*/) {
  return guard([&] {
    require_worker(profile_process);
    profiler::write_trace(finished != 0);
  });
}

int MXAggregateProfileStatsPrint(const char** out_str, int reset) {
  return guard([&] { print_statistics(out_str, reset, 0, 0, 0); });
}

int MXAggregateProfileStatsPrintEx(const char** out_str, int reset, int format, int sort_by,
                                   int ascending) {
  return guard([&] { print_statistics(out_str, reset, format, sort_by, ascending); });
}

int MXProfileCreateDomain(const char* domain, ProfileHandle* out) {
  return guard([&] { create(kDomain, "", domain, out); });
}

int MXProfileCreateTask(ProfileHandle domain, const char* task_name, ProfileHandle* out) {
  return guard([&] { create(kDuration, object_as(kDomain, domain)->name, task_name, out); });
}

int MXProfileCreateFrame(ProfileHandle domain, const char* frame_name, ProfileHandle* out) {
  return guard(
      [&] { create(kDuration, object_as(kDomain, domain)->name + ",frame", frame_name, out); });
}

int MXProfileCreateEvent(const char* event_name, ProfileHandle* out) {
  return guard([&] { create(kDuration, "event", event_name, out); });
}

int MXProfileCreateCounter(ProfileHandle domain, const char* counter_name, ProfileHandle* out) {
  return guard([&] { create(kCounter, object_as(kDomain, domain)->name, counter_name, out); });
}

int MXProfileDestroyHandle(ProfileHandle handle) {
  return guard([&] { free_handle<ProfileObject>(handle); });
}

int MXProfileDurationStart(ProfileHandle duration_handle) {
  return guard([&] { object_as(kDuration, duration_handle)->start = Clock::now(); });
}

int MXProfileDurationStop(ProfileHandle duration_handle) {
  return guard([&] {
    const auto duration = object_as(kDuration, duration_handle);
    const Clock::time_point start = duration->start.exchange({});
    if (start == Clock::time_point()) refuse("{} has not been started", quoted(duration->name));
    profiler::add_span(duration->domain, duration->name, start);
  });
}

int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value) {
  return guard([&] {
    const auto counter = object_as(kCounter, counter_handle);
    profiler::add_count(counter->domain, counter->name,
                        counter->count = static_cast<int64_t>(value));
  });
}

int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value) {
  return guard([&] {
    const auto counter = object_as(kCounter, counter_handle);
    profiler::add_count(counter->domain, counter->name, counter->count += value);
  });
}

int MXProfileSetMarker(ProfileHandle domain, const char* instant_marker_name, const char* scope) {
  return guard([&] {
    const std::string category = object_as(kDomain, domain)->name;
    const std::string_view reach = scope ? scope : "process";
    profiler::add_marker(category, text_of(instant_marker_name, "instant_marker_name"),
                         reach == "global"    ? 'g'
                         : reach == "process" ? 'p'
                                              : 't');
  });
}
