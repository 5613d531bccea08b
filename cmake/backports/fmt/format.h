#pragma once

#include_next <fmt/format.h>

#if FMT_VERSION < 100000

template <class T>
concept HasFormatAs = requires(const T& value) { std::string_view(format_as(value)); };

template <HasFormatAs T>
struct fmt::formatter<T> : formatter<string_view> {
  auto format(const T& value, auto& context) const {
    return formatter<string_view>::format(format_as(value), context);
  }
};

namespace fmt {

template <class T, FMT_ENABLE_IF(!std::is_integral<T>::value)>
  requires HasFormatAs<T>
std::string to_string(const T& value) {
  return std::string(format_as(value));
}

template <class... Arguments>
void println(std::FILE* file, format_string<Arguments...> text, Arguments&&... arguments) {
  print(file, "{}\n", format(text, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void println(format_string<Arguments...> text, Arguments&&... arguments) {
  println(stdout, text, std::forward<Arguments>(arguments)...);
}

// Has `get`. Formats are checked against their arguments by the build with the current fmt.
template <class... Arguments>
struct FormatWithGet {
  FormatWithGet(const char* text) : text(text) {}
  operator format_string<Arguments...>() const { return runtime(text); }
  string_view get() const { return text; }

  string_view text;
};

template <class... Arguments>
using format_string_with_get = FormatWithGet<type_identity_t<Arguments>...>;

}  // namespace fmt

#define format_string format_string_with_get

#endif
