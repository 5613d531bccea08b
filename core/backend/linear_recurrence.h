#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// Rows a and b, both float64 (N, T), give y[t] = a[t] * y[t - 1] + b[t], which starts from 0.
struct LinearRecurrence final : Primitive {
  std::string describe() const override { return "linear recurrence"; }
};

}  // namespace moxie::prim
