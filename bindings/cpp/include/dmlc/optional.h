// The type of mxnet-cpp's attributes that may be None.
#pragma once

#include <dmlc/logging.h>
#include <moxie/cpp/options.h>

namespace dmlc {

// NOLINTBEGIN(readability-identifier-naming): programs spell them so.
struct nullopt_t {};
constexpr nullopt_t nullopt{};

template <class T>
class optional {
 public:
  optional() = default;
  optional(nullopt_t /*none*/) {}
  optional(const T& value) : value_(value), has_value_(true) {}
  template <class From, class = typename std::enable_if<std::is_convertible<From, T>::value>::type>
  optional(const optional<From>& other) {
    if (other) *this = optional(static_cast<T>(*other));
  }

  bool has_value() const { return has_value_; }
  explicit operator bool() const { return has_value_; }
  const T& value() const {
    CHECK(has_value_) << "expected a value, found None";
    return value_;
  }
  const T& operator*() const { return value(); }
  T& operator*() { return const_cast<T&>(value()); }
  bool operator==(const optional& other) const {
    return has_value_ == other.has_value_ && (!has_value_ || value_ == other.value_);
  }
  friend std::ostream& operator<<(std::ostream& out, const optional& maybe) {
    return out << (maybe ? ::moxie::detail::text_of(*maybe) : "None");
  }

 private:
  T value_{};
  bool has_value_ = false;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace dmlc
