#include "base/profile.h"

#include <atomic>

namespace moxie {
namespace {

std::atomic<ProfileSink*> current_sink{nullptr};

}  // namespace

void set_profile_sink(ProfileSink* sink) { current_sink = sink; }

ProfileSink* profile_sink() { return current_sink.load(std::memory_order_acquire); }

}  // namespace moxie
