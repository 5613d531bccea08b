// Errors, on their way out of the library and out of callbacks. C++11: both APIs use it.
#pragma once

#include <moxie/moxie.h>

#include <exception>
#include <stdexcept>
#include <utility>

namespace moxie {
// Keeps these names apart, for the linker, from those inside the library and of later versions.
inline namespace v1 {

/// Every failure of the library. `what()` says what was expected and what was found.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline std::exception_ptr& callback_error() {
  static thread_local std::exception_ptr error;
  return error;
}

// Runs the body of a callback, whose exception waits here until the library has returned.
template <class Body>
int guarded(const Body& body) {
  try {
    return body();
  } catch (...) {
    callback_error() = std::current_exception();
    if (!callback_error()) throw;  // the thread is being cancelled, which must go on
    return -1;
  }
}

// Some callbacks cannot report failure, so their exception counts even after a success.
inline void check(int status) {
  std::exception_ptr waiting;
  std::swap(waiting, callback_error());
  if (waiting) std::rethrow_exception(waiting);
  if (status != 0) throw Error(MXGetLastError());
}

// Calls a function of the library whose last parameter receives the result.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

// A MoxieRelease for user data that came from `new`.
template <class T>
void release(void* user_data) {
  delete static_cast<T*>(user_data);
}

}  // namespace detail
}  // namespace v1
}  // namespace moxie
