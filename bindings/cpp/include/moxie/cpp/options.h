// Options and attributes, which cross the ABI as text. C++11: both APIs use it.
#pragma once

#include <moxie/cpp/error.h>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

namespace moxie {
inline namespace v1 {
namespace detail {

// Unlike a plain stream, it ignores the program's locale.
struct PlainStream : std::stringstream {
  PlainStream() { imbue(std::locale::classic()); }
};

template <class T>
std::string text_of(const T& value, std::false_type /*is_real*/) {
  PlainStream stream;
  stream << value;
  return stream.str();
}

// As few digits as read back exactly, so that 0.1f is "0.1".
template <class T>
std::string text_of(T value, std::true_type /*is_real*/) {
  for (int digits = std::numeric_limits<T>::digits10;; ++digits) {
    PlainStream stream;
    stream.precision(digits);
    stream << value;
    T read = 0;
    stream >> read;
    if (read == value || digits == std::numeric_limits<T>::max_digits10) return stream.str();
  }
}

template <class T>
std::string text_of(const T& value) {
  return detail::text_of(value, std::is_floating_point<T>());
}

template <class T>
std::string joined(const std::vector<T>& values, const char* separator) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : separator) + detail::text_of(value);
  return text;
}

template <class T>
std::string text_of(const std::vector<T>& values) {
  return "(" + detail::joined(values, ", ") + ")";
}

// Throws an Error whose message is the parts in turn.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::string message;
  for (const std::string& part : {detail::text_of(parts)...}) message += part;
  throw Error(message);
}

}  // namespace detail

/// The value of an option: text, a number, a list of numbers, or anything that can be streamed.
struct Value {
  Value() = default;
  template <class T>
  Value(const T& value) : text(detail::text_of(value)) {}
  template <class T>
  Value(std::initializer_list<T> values) : Value(std::vector<T>(values)) {}

  std::string text;
};

/// As in `{{"learning_rate", 0.1}, {"lr_scheduler", "multifactor"}, {"step", {100, 200}}}`.
using Options = std::map<std::string, Value>;

namespace detail {

// By index, because g++ 12 wrongly warns of a bad free after a loop over a temporary's iterators.
template <class Extent>
int64_t product(const std::vector<Extent>& extents) {
  int64_t count = 1;
  for (size_t axis = 0; axis < extents.size(); ++axis) count *= extents[axis];
  return count;
}

// The text of an enumerator.
inline const char* choice(std::initializer_list<const char*> choices, size_t index) {
  if (index >= choices.size()) fail("expected a choice below ", choices.size(), ", found ", index);
  return choices.begin()[index];
}

// The library would stop reading at a NUL, and so take another name or file.
inline const char* c_string(const std::string& text) {
  const size_t end = text.find('\0');
  if (end != std::string::npos) fail("expected text, found a NUL after '", text.c_str(), "'");
  return text.c_str();
}

inline std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(c_string(text));
  return pointers;
}

// A map, or a list of pairs, as the two C arrays that the library takes. It points into `pairs`.
template <class T>
struct Columns {
  template <class Pairs, class Convert>
  Columns(const Pairs& pairs, const Convert& convert) : size(static_cast<int>(pairs.size())) {
    for (const auto& pair : pairs) {
      keys.push_back(c_string(pair.first));
      values.push_back(convert(pair.second));
    }
  }

  int size;
  std::vector<const char*> keys;
  std::vector<T> values;
};

inline Columns<const char*> columns_of(const Options& options) {
  return {options, [](const Value& value) { return c_string(value.text); }};
}

// Calls a function of the library whose last parameters are options and the result.
template <class Result, class Function, class... Arguments>
Result ask_with(const Options& options, Function function, Arguments... arguments) {
  auto list = columns_of(options);
  return ask<Result>(function, arguments..., list.size, list.keys.data(), list.values.data());
}

}  // namespace detail
}  // namespace v1
}  // namespace moxie
