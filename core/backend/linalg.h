// Factorizations and solvers, for the matrices in the last two axes.
#pragma once

#include "backend/primitives.h"
#include "base/error.h"

namespace moxie::prim {

// Every result for a matrix is NaN if the part of it that is read is not finite.
struct Factorize final : Primitive {
  enum class Kind {
    kCholesky,         // the lower triangle of A gives the lower triangular L with A = L L'
    kCholeskyInverse,  // the lower triangle L gives the inverse of L L'
    kInverse,
    kLq,           // Q with orthonormal rows, and the lower triangular L with A = L Q
    kEigen,        // the lower triangle gives eigenvectors in rows, and ascending eigenvalues
    kDeterminant,  // it, its sign, log(abs(it)), and LAPACK's LU factors and pivots of A'
  };

  Kind kind = Kind::kCholesky;
  // Who fails for a matrix that has no such result. If nobody does, its results are 0.
  std::string who;

  std::string describe() const override {
    return fmt::format("factorization {} for '{}'", static_cast<int>(kind), who);
  }
};

// How a triangular matrix A meets another matrix X.
struct TriangularSide {
  bool lower = true;
  bool transpose = false;
  bool right = false;  // X A, and not A X
};

// A and B give the X whose product with the triangle of A is B. `who` fails if A is singular.
struct SolveTriangular final : Primitive {
  TriangularSide side;
  std::string who;

  std::string describe() const override {
    return fmt::format("solve for '{}', lower {}, transposed {}, right {}", who, side.lower,
                       side.transpose, side.right);
  }
};

}  // namespace moxie::prim
