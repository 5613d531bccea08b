// The exception that all of the core throws, and the ways to throw it.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace moxie {

// Front ends map each kind to one of their own exception classes.
enum class ErrorKind { kGeneral, kValue, kType, kIndex, kNotImplemented };

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

[[noreturn]] void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(kind, format.get(), fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::kGeneral, format.get(), fmt::make_format_args(args...));
}

// Inside a catch block: throws the current exception again as "context: message".
[[noreturn]] void rethrow_in_context(std::string_view context);

// Calls `work`, and names what it was about in any error. `describe` runs only on failure.
template <class Describe, class Work>
decltype(auto) in_context(const Describe& describe, const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_in_context(describe());
  }
}

}  // namespace moxie

// A macro, so that the message's arguments are evaluated only on failure.
#define MOXIE_REQUIRE(condition, ...) \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() : ::moxie::fail(__VA_ARGS__))
