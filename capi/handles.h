// Checked handles. A handle is a slot and a generation in one table, so a null, freed, made-up or
// wrong-kind handle is an error and never a crash.
//
// An object is any type that names its kind, with the article:
//
//   struct ExecutorObject {
//     static constexpr std::string_view kKind = "an executor";
//   };
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "guard.h"

namespace moxie::capi {

// The address of an object's kKind.
using HandleKind = const std::string_view*;

enum class Lifetime { kUntilFreed, kPermanent };

void* insert_handle(HandleKind kind, std::shared_ptr<void> object, Lifetime lifetime);
std::shared_ptr<void> find_handle(HandleKind kind, const void* handle);
void erase_handle(HandleKind kind, const void* handle);

// Handles that have been given out and not freed. Permanent ones do not count.
int64_t live_handle_count();

template <class T>
void* new_handle(std::shared_ptr<T> object, Lifetime lifetime = Lifetime::kUntilFreed) {
  return insert_handle(&T::kKind, std::move(object), lifetime);
}

// Checks `out` before it makes the handle, which `required(out) = new_handle(...)` would leak.
template <class T, class Handle>
void return_handle(Handle* out, std::shared_ptr<T> object) {
  Handle& result = required(out, "out");
  result = static_cast<Handle>(new_handle(std::move(object)));
}

// The object stays alive while the result does, even if another thread frees the handle.
template <class T>
std::shared_ptr<T> object_of(const void* handle) {
  return std::static_pointer_cast<T>(find_handle(&T::kKind, handle));
}

// Freeing null does nothing.
template <class T>
void free_handle(const void* handle) {
  if (handle) erase_handle(&T::kKind, handle);
}

}  // namespace moxie::capi
