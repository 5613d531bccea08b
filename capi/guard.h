// The boundary of the C ABI: exceptions become a status, and callers' pointers are checked.
//
//   int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype) {
//     return guard([&] { required(out_dtype, "out_dtype") = int(array_of(handle).dtype()); });
//   }
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/attributes.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "results.h"

namespace moxie::capi {

// Runs the body of an ABI function. Returns 0, or -1 after keeping "Type: message" for this thread.
int guard(FunctionRef<void()> body, const char* function = __builtin_FUNCTION());

// Never null. Empty until something has failed on this thread.
const char* last_error();

// A fault in the call itself rather than in the data. The guard adds the function's name.
class CallError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw CallError(ErrorKind::kGeneral, fmt::format(format, std::forward<Args>(args)...));
}

// The whole body of a function that belongs to a missing feature, such as "sparse arrays".
int not_implemented(std::string_view features, const char* function = __builtin_FUNCTION());

// In the rest, `name` is the parameter's, for the message.

template <class T>
T& required(T* pointer, std::string_view name) {
  if (!pointer) refuse("expected a pointer for '{}', found null", name);
  return *pointer;
}

inline std::string_view text_of(const char* text, std::string_view name) {
  return &required(text, name);
}

// The pointer may be null if there are no items.
template <class T, class Count>
std::span<T> list_of(T* items, Count count, std::string_view name) {
  if (std::cmp_less(count, 0)) refuse("expected a count of '{}', found {}", name, count);
  if (count == 0) return {};
  return {&required(items, name), static_cast<size_t>(count)};
}

template <class Count>
std::span<const std::byte> bytes_of(const void* bytes, Count count, std::string_view name) {
  return list_of(static_cast<const std::byte*>(bytes), count, name);
}

std::vector<std::string> strings_of(const char* const* strings, int64_t count,
                                    std::string_view name);

// Of a key that is repeated, the last value counts.
AttributeMap attributes_of(int64_t count, const char* const* keys, const char* const* values);

// Converts a size for a function whose integers are narrow, and refuses one that does not fit.
template <class Narrow, class Wide>
Narrow narrow(Wide value, std::string_view what) {
  if (!std::in_range<Narrow>(value)) {
    refuse("{} is {}, which does not fit this function's {}-bit integers", what, value,
           8 * sizeof(Narrow));
  }
  return static_cast<Narrow>(value);
}

}  // namespace moxie::capi
