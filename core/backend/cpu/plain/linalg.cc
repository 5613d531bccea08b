// Factorizations and solvers, on LAPACK. It is column-major, so it sees each matrix transposed, and
// our lower triangle is its upper one.
#include "backend/linalg.h"

#include <cblas.h>
#include <lapack.h>

#include <cmath>

#include "backend/cpu/plain/blas.h"
#include "backend/cpu/typed.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

using Kind = prim::Factorize::Kind;

constexpr int64_t kProductsPerTask = int64_t{1} << 16;
// What LAPACK's blocked routines want as workspace for each row.
constexpr int64_t kBlock = 64;
// Above this, the eigensolver's workspace has more elements than LAPACK can count.
constexpr int kMaxEigenRows = 32000;

template <class T>
auto* routine(auto* for_float, auto* for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

int64_t matrix_count(const Shape& shape) { return shape.slice(0, shape.rank() - 2).product(); }

int tasks_for(int64_t items, int64_t products_each) {
  return task_count(items, ceil_div(kProductsPerTask, products_each));
}

// Factorizes matrices of one shape, one after the other.
template <class T>
class Factorizer {
 public:
  using Results = std::span<const std::span<T>>;

  Factorizer(Kind kind, int rows, int columns) : kind_(kind), n_(rows), columns_(columns) {
    const int64_t n = n_;
    work_.resize(kBlock * n + (kind == Kind::kEigen ? 2 * n * n : 0));
    integers_.resize(kind == Kind::kEigen ? 3 + 5 * n : n);
    work_size_ = narrow(std::ssize(work_));
  }

  // False if the matrix has no such results.
  bool run(const T* matrix, Results out) {
    T* const a = (kind_ == Kind::kDeterminant ? out[3] : out[0]).data();
    if (!load(matrix, a)) {
      for (const std::span<T> result : out) std::ranges::fill(result, NAN);
      return true;
    }
    switch (kind_) {
      case Kind::kCholesky:
        routine<T>(spotrf_, dpotrf_)("U", &n_, a, &n_, &info_, 1);
        break;
      case Kind::kCholeskyInverse:
        invert_from_cholesky(a);
        break;
      case Kind::kInverse:
        invert(a);
        break;
      case Kind::kLq:
        orthogonalize(a, out[1].data());
        break;
      case Kind::kEigen:
        diagonalize(a, out[1].data());
        break;
      case Kind::kDeterminant:
        find_determinant(a, out);
        return true;
    }
    return info_ == 0;
  }

 private:
  // Copies the part that is read, and clears the rest. False if it is not finite, because LAPACK
  // promises nothing for such a matrix, not even to return.
  bool load(const T* matrix, T* a) const {
    const bool is_triangle =
        kind_ == Kind::kCholesky || kind_ == Kind::kCholeskyInverse || kind_ == Kind::kEigen;
    for (int64_t row = 0; row < n_; ++row) {
      const int64_t count = is_triangle ? row + 1 : columns_;
      T* const end = std::copy_n(matrix + row * columns_, count, a + row * columns_);
      if (!std::all_of(end - count, end, [](T x) { return std::isfinite(x); })) return false;
      std::fill_n(end, columns_ - count, 0);
    }
    return true;
  }

  void invert_from_cholesky(T* a) {
    routine<T>(spotri_, dpotri_)("U", &n_, a, &n_, &info_, 1);
    for (int64_t row = 0; row < n_; ++row) {
      for (int64_t column = 0; column < row; ++column) a[column * n_ + row] = a[row * n_ + column];
    }
  }

  void eliminate(T* a) { routine<T>(sgetrf_, dgetrf_)(&n_, &n_, a, &n_, integers_.data(), &info_); }

  void invert(T* a) {
    eliminate(a);
    if (info_ != 0) return;
    routine<T>(sgetri_, dgetri_)(&n_, a, &n_, integers_.data(), work_.data(), &work_size_, &info_);
  }

  void orthogonalize(T* a, T* triangle) {
    T* const scales = work_.data();
    const int rest = work_size_ - n_;
    routine<T>(sgeqrf_, dgeqrf_)(&columns_, &n_, a, &columns_, scales, scales + n_, &rest, &info_);
    for (int64_t row = 0; row < n_; ++row) {
      std::fill_n(std::copy_n(a + row * columns_, row + 1, triangle + row * n_), n_ - row - 1, 0);
    }
    routine<T>(sorgqr_, dorgqr_)(&columns_, &n_, &n_, a, &columns_, scales, scales + n_, &rest,
                                 &info_);
  }

  void diagonalize(T* a, T* eigenvalues) {
    const int integer_count = narrow(std::ssize(integers_));
    routine<T>(ssyevd_, dsyevd_)("V", "U", &n_, a, &n_, eigenvalues, work_.data(), &work_size_,
                                 integers_.data(), &integer_count, &info_, 1, 1);
    // Of its two signs, a vector gets the one that makes its first largest element positive.
    for (int64_t row = 0; row < n_; ++row) {
      const std::span vector(a + row * n_, n_);
      if (std::ranges::max(vector, {}, [](T x) { return std::abs(x); }) >= 0) continue;
      for (T& x : vector) x = -x;
    }
  }

  void find_determinant(T* a, Results out) {
    eliminate(a);
    // The product is fraction * 2^exponent, so that it cannot overflow on the way.
    double fraction = 1;
    int exponent = 0;
    double logarithm = 0;
    for (int64_t i = 0; i < n_; ++i) {
      const double pivot = a[i * n_ + i];
      int shift = 0;
      fraction = std::frexp(fraction * (integers_[i] == i + 1 ? pivot : -pivot), &shift);
      exponent += shift;
      logarithm += std::log(std::abs(pivot));
      out[4][i] = static_cast<T>(integers_[i]);
    }
    out[0][0] = static_cast<T>(std::ldexp(fraction, exponent));
    out[1][0] = static_cast<T>((fraction > 0) - (fraction < 0));
    out[2][0] = static_cast<T>(logarithm);
  }

  Kind kind_;
  int n_;  // the number of rows
  int columns_;
  std::vector<T> work_;
  std::vector<int> integers_;
  int work_size_ = 0;
  int info_ = 0;
};

const char* requirement_of(Kind kind) {
  return kind == Kind::kCholesky ? "positive definite"
         : kind == Kind::kEigen  ? "one for which the iteration converges"
                                 : "invertible";
}

template <class T>
class FactorizeKernel final : public Kernel {
 public:
  FactorizeKernel(prim::Factorize primitive, const KernelPlan& plan)
      : primitive_(std::move(primitive)) {
    const Shape& shape = plan.inputs[0].shape;
    count_ = matrix_count(shape);
    rows_ = narrow(shape[shape.rank() - 2]);
    columns_ = narrow(shape.back());
    MOXIE_REQUIRE(primitive_.kind != Kind::kEigen || rows_ <= kMaxEigenRows,
                  "expected matrices of at most {} rows, found {}", kMaxEigenRows, rows_);
    for (const Layout& output : plan.outputs) sizes_.push_back(output.shape.count() / count_);
  }

  void run(const KernelArguments& arguments) const override {
    const int64_t size = int64_t{rows_} * columns_;
    const int tasks = tasks_for(count_, (size + kBlock) * rows_);
    parallel_for(count_, tasks, [&](int64_t first, int64_t last, int) {
      Factorizer<T> factorizer(primitive_.kind, rows_, columns_);
      std::vector<std::span<T>> results(sizes_.size());
      for (int64_t i = first; i < last; ++i) {
        for (size_t k = 0; k < results.size(); ++k) {
          results[k] = std::span(arguments.output<T>(k) + i * sizes_[k], sizes_[k]);
        }
        if (factorizer.run(arguments.input<T>(0) + i * size, results)) continue;
        MOXIE_REQUIRE(primitive_.who.empty(),
                      "{}: expected each matrix to be {}, found that matrix {} is not",
                      primitive_.who, requirement_of(primitive_.kind), i);
        for (const std::span<T> result : results) std::ranges::fill(result, 0);
      }
    });
  }
  std::string name() const override { return "lapack"; }

 private:
  prim::Factorize primitive_;
  int64_t count_ = 0;
  int rows_ = 0;
  int columns_ = 0;
  std::vector<int64_t> sizes_;  // of one matrix's share of each output
};

template <class T>
class SolveKernel final : public Kernel {
 public:
  SolveKernel(prim::SolveTriangular primitive, const Shape& b)
      : primitive_(std::move(primitive)),
        count_(matrix_count(b)),
        rows_(narrow(b[b.rank() - 2])),
        columns_(narrow(b.back())),
        n_(primitive_.side.right ? columns_ : rows_) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t size = int64_t{rows_} * columns_;
    parallel_for(count_, tasks_for(count_, size * n_), [&](int64_t first, int64_t last, int) {
      for (int64_t i = first; i < last; ++i) {
        const T* a = arguments.input<T>(0) + i * n_ * n_;
        for (int64_t k = 0; k < n_; ++k) {
          MOXIE_REQUIRE(a[k * n_ + k] != 0,
                        "{}: expected each triangle to be invertible, found 0 on the diagonal of "
                        "matrix {}",
                        primitive_.who, i);
        }
        T* const x = arguments.output<T>() + i * size;
        std::copy_n(arguments.input<T>(1) + i * size, size, x);
        solve(a, x);
      }
    });
  }
  std::string name() const override { return "trsm"; }

 private:
  // Each column of x is a system of its own; each row, if the triangle is on the right.
  void solve(const T* a, T* x) const {
    const prim::TriangularSide& side = primitive_.side;
    const int systems = side.right ? rows_ : columns_;
    const int tasks = count_ > 1 ? 1 : tasks_for(ceil_div(systems, kBlock), kBlock * n_ * n_);
    parallel_for(systems, tasks, [&](int64_t first, int64_t last, int) {
      const int share = narrow(last - first);
      routine<T>(cblas_strsm, cblas_dtrsm)(
          CblasRowMajor, side.right ? CblasRight : CblasLeft, side.lower ? CblasLower : CblasUpper,
          side.transpose ? CblasTrans : CblasNoTrans, CblasNonUnit, side.right ? share : rows_,
          side.right ? columns_ : share, 1, a, n_, x + first * (side.right ? columns_ : 1),
          columns_);
    });
  }

  prim::SolveTriangular primitive_;
  int64_t count_;
  int rows_;
  int columns_;
  int n_;  // the size of the triangle
};

void plan_factorize(const prim::Factorize& primitive, KernelPlan& plan) {
  lay_out_operands(plan, in_compute_type);
  plan.kernel = make_floating_kernel<FactorizeKernel>(plan.inputs[0].dtype, primitive, plan);
}

void plan_solve(const prim::SolveTriangular& primitive, KernelPlan& plan) {
  lay_out_operands(plan, in_compute_type);
  const Layout& b = plan.inputs[1];
  plan.kernel = make_floating_kernel<SolveKernel>(b.dtype, primitive, b.shape);
}

const Implement<prim::Factorize> factorize(plan_factorize);
const Implement<prim::SolveTriangular> solve(plan_solve);

}  // namespace
}  // namespace moxie::cpu
