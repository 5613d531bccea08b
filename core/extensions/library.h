// Libraries that were built with MXNet 1.9.1's lib_api.h. Their C functions each take a pointer to
// the user's function first, which is all that we know of it.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "array/array.h"
#include "base/attributes.h"
#include "base/error.h"

namespace moxie::extensions {

// Registers its operators, partitioners and passes for good. Loading it again does nothing.
void load_library(const std::string& path);

using UserFunction = void*;

class Library {
 public:
  explicit Library(void* handle) : handle_(handle) {}

  // The types of the arguments must be those that the function declares.
  template <class Result = void, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(address_of(function))(arguments...);
  }

  // For a function that returns 0 if it fails. Throws what the library had to say.
  template <class... Arguments>
  void run(std::string_view what, const char* function, Arguments... arguments) const {
    if (call<int>(function, arguments...) == 0) fail("{} failed{}", what, new_messages());
  }

  // Of memory that the library has returned.
  void release(void* memory) const { call("_opCallFree", memory); }

 private:
  void* address_of(const char* function) const;
  std::string new_messages() const;

  void* handle_;
  mutable std::atomic<int> messages_read_{0};
};

// Attributes or options as a library takes them. They refer to the map.
struct Texts {
  explicit Texts(const AttributeMap& map);

  std::vector<const char*> keys;
  std::vector<const char*> values;
  int count;
};

// Dense arrays on the host as a library takes them. They refer to the arrays.
struct Tensors {
  // Inside engine work that names the arrays, unless their pointers have escaped.
  explicit Tensors(std::span<const Array> arrays);

  std::vector<const int64_t*> shapes;
  std::vector<int> ranks;
  std::vector<void*> data;
  std::vector<int> dtypes;
  std::vector<size_t> versions;
  std::vector<const char*> device_kinds;
  std::vector<int> device_ids;
  int count;
};

}  // namespace moxie::extensions
