#include "results.h"

#include <pthread.h>

#include <unordered_map>

#include "base/error.h"
#include "base/process.h"

namespace moxie::capi {
namespace {

using Slots = std::unordered_map<const void*, std::shared_ptr<void>>;

// A key's destructor runs when a thread ends, but not when the process exits.
struct SlotsKey {
  pthread_key_t key{};
  SlotsKey() {
    const auto destroy = [](void* slots) { delete static_cast<Slots*>(slots); };
    MOXIE_REQUIRE(pthread_key_create(&key, destroy) == 0, "out of thread-specific storage");
  }
};

}  // namespace

std::shared_ptr<void>& thread_slot(const void* key) {
  const pthread_key_t slots_key = immortal<SlotsKey>().key;
  auto* slots = static_cast<Slots*>(pthread_getspecific(slots_key));
  if (!slots) {
    auto made = std::make_unique<Slots>();
    if (pthread_setspecific(slots_key, made.get()) != 0) throw std::bad_alloc();
    slots = made.release();
  }
  return (*slots)[key];
}

StringList::StringList(std::vector<std::string> strings) : strings_(std::move(strings)) {
  for (const std::string& text : strings_) pointers_.push_back(text.c_str());
  pointers_.push_back(nullptr);  // so that an empty list is not a null pointer
}

}  // namespace moxie::capi
