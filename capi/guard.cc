#include "guard.h"

#include <cxxabi.h>

#include <array>
#include <new>

#include "pending_handles.h"

namespace moxie::capi {
namespace {

constexpr size_t kLongestMessage = 4000;

// Of fixed size, so that reporting a failure cannot fail.
thread_local std::array<char, kLongestMessage + 1> message{};

std::string_view type_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kValue:
      return "ValueError";
    case ErrorKind::kType:
      return "TypeError";
    case ErrorKind::kIndex:
      return "IndexError";
    case ErrorKind::kNotImplemented:
      return "NotImplementedError";
    case ErrorKind::kGeneral:
      break;
  }
  return "MXNetError";
}

// The length of the UTF-8 character that starts the text, or 0 if it is malformed.
size_t character_length(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // These bounds rule out overlong forms, surrogates and numbers past the last code point.
  const int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

int report(ErrorKind kind, std::string_view function, std::string_view what) {
  const auto written =
      fmt::format_to_n(message.data(), kLongestMessage, "{}: {}{}{}", type_name(kind), function,
                       function.empty() ? "" : ": ", what.empty() ? "unknown failure" : what);
  *written.out = '\0';
  // Front ends decode the message, which may quote any bytes or be cut inside a character.
  for (char* rest = message.data(); rest != written.out;) {
    const size_t length = character_length({rest, written.out});
    if (length == 0) *rest = '?';
    rest += std::max<size_t>(length, 1);
  }
  return -1;
}

// The handles go before the message is written, since freeing them may call the host.
void run_or_revoke(FunctionRef<void()> body) {
  PendingHandles handles;
  try {
    body();
  } catch (...) {
    handles.revoke();
    throw;
  }
}

}  // namespace

int guard(FunctionRef<void()> body, const char* function) {
  try {
    run_or_revoke(body);
    return 0;
  } catch (const CallError& error) {
    return report(error.kind(), function, error.what());
  } catch (const Error& error) {
    return report(error.kind(), "", error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::kGeneral, function, "out of memory");
  } catch (const std::exception& error) {
    return report(ErrorKind::kGeneral, function, error.what());
  } catch (const abi::__forced_unwind&) {
    throw;  // the host is cancelling this thread, and swallowing that would abort the process
  } catch (...) {
    return report(ErrorKind::kGeneral, function, "");
  }
}

const char* last_error() { return message.data(); }

int not_implemented(std::string_view features, const char* function) {
  return guard(
      [&] { fail(ErrorKind::kNotImplemented, "{}: {} are not implemented", function, features); });
}

std::vector<std::string> strings_of(const char* const* strings, int64_t count,
                                    std::string_view name) {
  std::vector<std::string> result;
  for (const char* text : list_of(strings, count, name)) {
    if (!text) refuse("expected a string for '{}[{}]', found null", name, result.size());
    result.emplace_back(text);
  }
  return result;
}

AttributeMap attributes_of(int64_t count, const char* const* keys, const char* const* values) {
  std::vector<std::string> names = strings_of(keys, count, "keys");
  std::vector<std::string> texts = strings_of(values, count, "values");
  AttributeMap attributes;
  for (size_t i = 0; i < names.size(); ++i) attributes[std::move(names[i])] = std::move(texts[i]);
  return attributes;
}

}  // namespace moxie::capi
