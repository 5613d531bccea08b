// Factorizations and solvers, for floating-point matrices in the last two axes. `who` is the
// operator that fails at run time if a matrix is singular or not positive definite.
#pragma once

#include "backend/linalg.h"
#include "ops/primitives/movement.h"

namespace moxie {

using prim::TriangularSide;

inline Value flipped(const Value& x) { return swap_axes(x, -1, -2); }

void require_square(const Value& a);

// The product of x and a triangle of `a`, and the x whose product is b. Leading axes must be equal.
Value multiply_triangular(const Value& a, const Value& x, const TriangularSide& side);
Value solve_triangular(const Value& a, const Value& b, const TriangularSide& side,
                       const std::string& who);

// The lower triangular L with a = L L'. It reads the lower triangle, and its gradient is symmetric.
Value cholesky(const Value& a, const std::string& who);
// The inverse of L L', from the lower triangle of `factor`.
Value cholesky_inverse(const Value& factor, const std::string& who);
// If `who` is empty, the inverse of a singular matrix is 0.
Value inverse(const Value& a, const std::string& who);

// Q with orthonormal rows, and the lower triangular L with a = L Q.
Values lq_factors(const Value& a, const std::string& who);
// Eigenvectors in rows, and ascending eigenvalues. It reads the lower triangle, and its gradient is
// symmetric.
Values symmetric_eigensystem(const Value& a, const std::string& who);

// The gradient is 0 for a singular matrix.
struct Determinant {
  Value value;
  Value sign;
  Value logarithm;  // of the magnitude
  Value factors;    // LAPACK's LU factors of the transpose; no gradient passes
  Value pivots;     // and its int32 row exchanges, which count from 1
};
Determinant determinant(const Value& a);

}  // namespace moxie
