// Decompositions of floating-point matrices in the last two axes, computed in float64. `who` is the
// operator that fails at run time. The largest element of each vector in rows is positive.
#pragma once

#include "ops/value.h"

namespace moxie {

// U, the descending singular values S, and V with orthonormal rows, so that a = U diag(S) V. There
// must be no more rows than columns.
Values singular_system(const Value& a, const std::string& who);

// Eigenvectors in rows, and eigenvalues, which must be real. No gradient passes.
Values real_eigensystem(const Value& a, const std::string& who);

}  // namespace moxie
