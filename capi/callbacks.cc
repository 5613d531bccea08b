#include "callbacks.h"

#include <atomic>

#include "objects.h"

namespace moxie::capi {
namespace {

std::atomic<uint64_t> shutdowns{0};

}  // namespace

void note_shutdown() { ++shutdowns; }

HostLease::HostLease() : shutdowns_(shutdowns) {}

bool HostLease::is_current() const { return shutdowns_ == shutdowns; }

Callbacks::Callbacks(const MXCallbackList& list, int required, int deleter, const char* owner)
    : deleter_(deleter), owner_(owner) {
  const auto functions = list_of(list.callbacks, list.num_callbacks, "callbacks");
  const auto contexts = list_of(list.contexts, list.num_callbacks, "contexts");
  functions_.assign(functions.begin(), functions.end());
  contexts_.assign(contexts.begin(), contexts.end());
  for (int i = 0; i < required; ++i) {
    if (!has(i)) refuse("expected {} callbacks for {}, found {}", required, owner, i);
  }
}

Callbacks::~Callbacks() {
  if (lease_.is_current()) as<CustomOpDelFunc>(deleter_)(contexts_[deleter_]);
}

NDArrayHandle give_away(const Array& array) {
  NDArrayHandle handle = new_array_handles({&array, 1})[0];
  PendingHandles::hand_over();
  return handle;
}

Monitor make_monitor(ExecutorMonitorCallback callback, void* context, bool shows_inputs) {
  if (!callback) return {};
  return {shows_inputs ? Monitor::Scope::kInputsAndOutputs : Monitor::Scope::kOutputs,
          [callback, context](const Monitor::Subject& subject, const Array& array) {
            callback(subject.name.c_str(), give_away(array), context);
          }};
}

}  // namespace moxie::capi
