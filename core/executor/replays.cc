#include "executor/replays.h"

#include <algorithm>

#include "base/accelerator.h"

namespace moxie {

void Replays::run(Accelerator& accelerator, std::span<std::byte* const> bases,
                  FunctionRef<void()> launch) {
  constexpr size_t kMostEntries = 8;
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(
      recent_, [&](const Entry& entry) { return std::ranges::equal(entry.bases, bases); });
  if (known == recent_.end()) {
    recent_.push_front({{bases.begin(), bases.end()}});
    if (recent_.size() > kMostEntries) recent_.pop_back();
    return launch();
  }
  recent_.splice(recent_.begin(), recent_, known);
  if (!known->replay) known->replay = accelerator.capture(launch);
  known->replay();
}

}  // namespace moxie
