// Decompositions that iterate, for the float64 matrices in the last two axes.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// The first output has unit vectors in rows, each with its first largest element positive. Every
// result for a matrix is NaN if it is not finite.
struct Decompose final : Primitive {
  enum class Kind {
    kSingular,  // A, which is not tall, gives V, the descending S, and U, with A = U diag(S) V
    kEigen,     // the transpose of A gives its eigenvectors, and eigenvalues that must be real
  };

  Kind kind = Kind::kSingular;
  std::string who;  // fails for a matrix that has no such results

  std::string describe() const override {
    return fmt::format("decomposition {} for '{}'", static_cast<int>(kind), who);
  }
};

}  // namespace moxie::prim
