#include "backend/cpu/plain/blas.h"

#include <cblas.h>

#include <limits>

#include "base/error.h"
#include "base/parallel.h"
#include "base/shape.h"

// OpenBLAS is built for OpenMP, and linked statically against this runtime of one thread. So it
// starts no threads, and touches no runtime of the host's; `gemm` divides the work itself.
extern "C" {
int omp_get_max_threads() { return 1; }
int omp_get_num_threads() { return 1; }
void omp_set_num_threads(int) {}
int omp_get_thread_num() { return 0; }
int omp_get_num_places() { return 0; }
int omp_get_place_num_procs(int) { return 0; }
int omp_in_parallel() { return 1; }
void omp_init_lock(void*) {}
void omp_set_lock(void*) {}
void omp_unset_lock(void*) {}
void GOMP_parallel(void (*body)(void*), void* data, unsigned, unsigned) { body(data); }

// LAPACK's own handler of bad arguments prints. Callers see them in `info`.
void xerbla_(const char*, const blasint*, size_t) {}

// All that the LAPACK routines in use need of Fortran's runtime: target = first // second.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void _gfortran_concat_string(size_t size, char* target, size_t first_size, const char* first,
                             size_t second_size, const char* second) {
  for (size_t i = 0; i < size; ++i) {
    const size_t beyond = i - first_size;
    target[i] = i < first_size ? first[i] : beyond < second_size ? second[beyond] : ' ';
  }
}
}

namespace moxie::cpu {
namespace {

constexpr int64_t kProductsPerTask = int64_t{1} << 18;

template <class T>
CBLAS_TRANSPOSE flag(const Matrix<T>& matrix) {
  return matrix.is_transposed ? CblasTrans : CblasNoTrans;
}

}  // namespace

int narrow(int64_t size) {
  MOXIE_REQUIRE(size <= std::numeric_limits<blasint>::max(),
                "expected matrices with fewer than 2^31 rows and columns, found {}", size);
  return static_cast<blasint>(size);
}

template <class T>
void gemm(int64_t rows, int64_t columns, int64_t depth, Matrix<T> a, Matrix<T> b, T* c,
          bool accumulate) {
  if constexpr (std::is_same_v<T, float>) {
    // Unlike sgemm, this does not copy the matrix first.
    if (rows == 1 && depth > 0) {
      return cblas_sgemv(CblasRowMajor, b.is_transposed ? CblasNoTrans : CblasTrans,
                         narrow(b.is_transposed ? columns : depth),
                         narrow(b.is_transposed ? depth : columns), 1, b.data, narrow(b.stride),
                         a.data, narrow(a.is_transposed ? a.stride : 1), accumulate ? 1 : 0, c, 1);
    }
  }
  const int tasks = task_count(rows, ceil_div(kProductsPerTask, columns * depth));
  parallel_for(rows, tasks, [&](int64_t first, int64_t last, int) {
    const auto call = [&](auto* routine) {
      routine(CblasRowMajor, flag(a), flag(b), narrow(last - first), narrow(columns), narrow(depth),
              1, a.data + first * (a.is_transposed ? 1 : a.stride), narrow(a.stride), b.data,
              narrow(b.stride), accumulate ? 1 : 0, c + first * columns, narrow(columns));
    };
    if constexpr (std::is_same_v<T, float>) {
      call(cblas_sgemm);
    } else {
      call(cblas_dgemm);
    }
  });
}

template void gemm(int64_t, int64_t, int64_t, Matrix<float>, Matrix<float>, float*, bool);
template void gemm(int64_t, int64_t, int64_t, Matrix<double>, Matrix<double>, double*, bool);

}  // namespace moxie::cpu
