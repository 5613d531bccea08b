#pragma once

#include <catch2/catch.hpp>

// The exception ends the test, and records no failure by itself.
#define SKIP(reason)                     \
  do {                                   \
    WARN("skipped: " << reason);         \
    throw Catch::TestFailureException(); \
  } while (false)

namespace Catch {

using Detail::Approx;

namespace Matchers {

inline auto ContainsSubstring(const std::string& part) { return Contains(part); }

struct IsEmpty {
  bool match(const auto& range) const { return range.empty(); }
  std::string toString() const { return "is empty"; }
};

}  // namespace Matchers
}  // namespace Catch
