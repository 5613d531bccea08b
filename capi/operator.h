#pragma once

#include <map>

#include "base/process.h"
#include "ops/registry.h"

namespace moxie::capi {

// What an AtomicSymbolCreator or OpHandle stands for.
const Operator& operator_of(const void* creator);

// A T that was made from today's operators, to which extensions add. Earlier ones stay valid.
template <class T>
T& for_current_operators() {
  struct Made {
    ProcessMutex mutex;
    std::map<const void*, std::unique_ptr<T>> by_list;
  };
  Made& made = immortal<Made>();
  const void* const list = &all_operators();
  std::unique_lock lock(made.mutex);
  if (const auto found = made.by_list.find(list); found != made.by_list.end())
    return *found->second;
  lock.unlock();
  auto fresh = std::make_unique<T>();
  lock.lock();
  return *made.by_list.try_emplace(list, std::move(fresh)).first->second;
}

}  // namespace moxie::capi
