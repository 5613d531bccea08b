// Storage for the strings and arrays that ABI functions return.
//
// Callers hold one result while they ask for another, so each kind has storage of its own on each
// thread. A kind is any type, usually declared on the spot: keep_text<struct Json>(text).
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace moxie::capi {

// This thread's slot for the kind that `key` stands for. Unlike a thread_local object, it is still
// there for calls from the host's exit handlers and static destructors.
std::shared_ptr<void>& thread_slot(const void* key);

// Keeps the value until this thread keeps another of the same kind and type.
template <class Kind, class T>
T& keep(T value) {
  static char key;
  std::shared_ptr<void>& slot = thread_slot(&key);
  if (!slot) slot = std::make_shared<T>();
  return *static_cast<T*>(slot.get()) = std::move(value);
}

// Strings, and the array of pointers to them that C expects.
class StringList {
 public:
  StringList() = default;
  explicit StringList(std::vector<std::string> strings);
  StringList(StringList&&) = default;
  StringList& operator=(StringList&&) = default;

  size_t size() const { return strings_.size(); }
  const char** data() { return pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<const char*> pointers_;
};

template <class Kind>
const char* keep_text(std::string text) {
  return keep<Kind>(std::move(text)).c_str();
}

template <class Kind>
const char** keep_strings(std::vector<std::string> strings) {
  return keep<Kind>(StringList(std::move(strings))).data();
}

}  // namespace moxie::capi
