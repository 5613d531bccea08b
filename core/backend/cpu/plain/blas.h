#pragma once

#include <cstdint>

namespace moxie::cpu {

// A row-major matrix, or the transpose of one. `stride` is the distance between stored rows.
template <class T>
struct Matrix {
  const T* data;
  int64_t stride;
  bool is_transposed = false;
};

// An extent as BLAS and LAPACK take it. Throws if it is too large.
int narrow(int64_t size);

// c (rows x columns, row-major) = a b, added to what c holds if `accumulate`. For float and double.
template <class T>
void gemm(int64_t rows, int64_t columns, int64_t depth, Matrix<T> a, Matrix<T> b, T* c,
          bool accumulate);

}  // namespace moxie::cpu
