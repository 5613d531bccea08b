// The logging and checking macros that programs written for mxnet-cpp use.
#pragma once

#include <moxie/cpp/error.h>

#include <ctime>
#include <iostream>
#include <sstream>
#include <string>

namespace dmlc {

/// Thrown by the library, by a failed CHECK and by LOG(FATAL).
using Error = ::moxie::Error;

/// There is nothing to set up.
inline void InitLogging(const char* /*program*/) {}

namespace logging {

enum class Level { kINFO, kWARNING, kERROR, kFATAL };

class Message {
 public:
  Message(const char* file, int line) {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    char clock[sizeof "[00:00:00] "] = "";
    std::strftime(clock, sizeof clock, "[%H:%M:%S] ", localtime_r(&now, &parts));
    text_ << clock << file << ':' << line << ": ";
  }
  std::ostream& stream() { return text_; }

 private:
  std::ostringstream text_;
};

// `&` binds less tightly than `<<`, so these get a message once it is whole.
template <Level>
struct Sink {
  void operator&(std::ostream& message) const {
    std::cerr << static_cast<std::ostringstream&>(message).str() + '\n';
  }
};
template <>
struct Sink<Level::kFATAL> {
  [[noreturn]] void operator&(std::ostream& message) const {
    throw Error(static_cast<std::ostringstream&>(message).str());
  }
};

// Empty unless the comparison fails. Programs compare sizes with plain numbers.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#define DMLC_COMPARISON(NAME, SIGN)              \
  template <class A, class B>                    \
  std::string NAME(const A& a, const B& b) {     \
    if (a SIGN b) return "";                     \
    std::ostringstream text;                     \
    text << " (" << a << " vs. " << b << ") : "; \
    return text.str();                           \
  }
DMLC_COMPARISON(equal, ==)
DMLC_COMPARISON(unequal, !=)
DMLC_COMPARISON(less, <)
DMLC_COMPARISON(at_most, <=)
DMLC_COMPARISON(greater, >)
DMLC_COMPARISON(at_least, >=)
#undef DMLC_COMPARISON
#pragma GCC diagnostic pop

template <class T>
T&& not_null(T&& pointer, const char* file, int line, const char* text) {
  if (pointer == nullptr) {
    Sink<Level::kFATAL>() & Message(file, line).stream() << "Check notnull: " << text;
  }
  return std::forward<T>(pointer);
}

}  // namespace logging
}  // namespace dmlc

// NOLINTBEGIN(bugprone-macro-parentheses): the caller's `<<` must become part of the expression.
#define DMLC_LOG(LEVEL)                                    \
  ::dmlc::logging::Sink<::dmlc::logging::Level::LEVEL>() & \
      ::dmlc::logging::Message(__FILE__, __LINE__).stream()
// NOLINTEND(bugprone-macro-parentheses)
#define LOG(LEVEL) DMLC_LOG(k##LEVEL)
#define LOG_IF(LEVEL, CONDITION) !(CONDITION) ? (void)0 : DMLC_LOG(k##LEVEL)
#define LG LOG(INFO)
#define LOG_EVERY_N(LEVEL, N) DMLC_LOG(k##LEVEL)  // every time, as in MXNet
#define VLOG(VERBOSITY) LOG(INFO)

#define CHECK(CONDITION) LOG_IF(FATAL, !(CONDITION)) << "Check failed: " #CONDITION ": "
#define DMLC_CHECK(NAME, A, B, TEXT)                                                       \
  for (const std::string dmlc_values = ::dmlc::logging::NAME(A, B); !dmlc_values.empty();) \
  LOG(FATAL) << "Check failed: " TEXT << dmlc_values
#define CHECK_EQ(A, B) DMLC_CHECK(equal, A, B, #A " == " #B)
#define CHECK_NE(A, B) DMLC_CHECK(unequal, A, B, #A " != " #B)
#define CHECK_LT(A, B) DMLC_CHECK(less, A, B, #A " < " #B)
#define CHECK_LE(A, B) DMLC_CHECK(at_most, A, B, #A " <= " #B)
#define CHECK_GT(A, B) DMLC_CHECK(greater, A, B, #A " > " #B)
#define CHECK_GE(A, B) DMLC_CHECK(at_least, A, B, #A " >= " #B)
#define CHECK_NOTNULL(POINTER) ::dmlc::logging::not_null((POINTER), __FILE__, __LINE__, #POINTER)

#ifdef NDEBUG
#define DMLC_DEBUG_ONLY while (false)
#else
#define DMLC_DEBUG_ONLY
#endif
#define DLOG(LEVEL) DMLC_DEBUG_ONLY DMLC_LOG(k##LEVEL)
#define DLOG_IF(LEVEL, CONDITION) DMLC_DEBUG_ONLY LOG_IF(LEVEL, CONDITION)
#define DCHECK(CONDITION) DMLC_DEBUG_ONLY CHECK(CONDITION)
#define DCHECK_EQ(A, B) DMLC_DEBUG_ONLY CHECK_EQ(A, B)
#define DCHECK_NE(A, B) DMLC_DEBUG_ONLY CHECK_NE(A, B)
#define DCHECK_LT(A, B) DMLC_DEBUG_ONLY CHECK_LT(A, B)
#define DCHECK_LE(A, B) DMLC_DEBUG_ONLY CHECK_LE(A, B)
#define DCHECK_GT(A, B) DMLC_DEBUG_ONLY CHECK_GT(A, B)
#define DCHECK_GE(A, B) DMLC_DEBUG_ONLY CHECK_GE(A, B)
