#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// Of two int64 tensors of one shape, element by element. The table of scalar functions has only
// those that real numbers have too.
struct IntegerFunction final : Primitive {
  enum class Kind { kAnd, kOr, kXor, kLeastCommonMultiple };

  Kind kind = Kind::kAnd;

  std::string describe() const override {
    return fmt::format("integer function {}", static_cast<int>(kind));
  }
};

}  // namespace moxie::prim
