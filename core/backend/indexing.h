// The primitives whose accesses depend on the data, and the scan.
#pragma once

#include "backend/primitives.h"
#include "base/error.h"

namespace moxie::prim {

// Data (A, N, B) and int64 indices (A or 1, M, B or 1) give (A, M, B). An index outside [0, N)
// gives 0.
struct Gather final : Primitive {
  std::string describe() const override { return "gather"; }
};

// Copies a base (A, N, B), and then, at int64 indices (A or 1, M, B or 1), adds or writes updates
// (A, M, B) in their order. An index outside [0, N) does nothing.
struct Scatter final : Primitive {
  bool accumulate = false;
  std::string describe() const override { return accumulate ? "scatter add" : "scatter assign"; }
};

// Rows (A, N) give the int64 positions (A, K) of the first K elements in sorted order. Equal
// elements keep their order, and NaN is greater than every number.
struct Sort final : Primitive {
  bool descending = false;
  std::string describe() const override { return descending ? "sort down" : "sort up"; }
};

// The running sums of (A, N, B) along axis 1.
struct Scan final : Primitive {
  std::string describe() const override { return "scan"; }
};

// Copies its input, and fails with "`complaint`, found X" for the first X outside [least, most].
struct Check final : Primitive {
  double least = 0;
  double most = 0;
  std::string complaint;
  ErrorKind kind = ErrorKind::kGeneral;
  std::string describe() const override {
    return fmt::format("check {} to {}, or error {}: {}", least, most, static_cast<int>(kind),
                       complaint);
  }
};

}  // namespace moxie::prim
