#include "callbacks.h"

#include <atomic>

#include "objects.h"

namespace moxie::capi {
namespace {

std::atomic<bool> is_shut_down{false};

}  // namespace

void note_shutdown() { is_shut_down = true; }

bool has_shut_down() { return is_shut_down; }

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
  if (!has_shut_down()) as<CustomOpDelFunc>(deleter_)(contexts_[deleter_]);
}

Monitor make_monitor(ExecutorMonitorCallback callback, void* context, bool shows_inputs) {
  if (!callback) return {};
  return {shows_inputs ? Monitor::Scope::kInputsAndOutputs : Monitor::Scope::kOutputs,
          [callback, context](const Monitor::Subject& subject, const Array& array) {
            callback(subject.name.c_str(), new_array_handles({&array, 1})[0], context);
          }};
}

}  // namespace moxie::capi
