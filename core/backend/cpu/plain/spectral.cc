// Singular values and eigenvalues, on LAPACK. It is column-major, so it sees each matrix
// transposed.
#include "backend/spectral.h"

#include <lapack.h>

#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/plain/blas.h"
#include "base/error.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

using Kind = prim::Decompose::Kind;

class DecomposeKernel final : public Kernel {
 public:
  DecomposeKernel(prim::Decompose primitive, const Shape& shape)
      : primitive_(std::move(primitive)),
        rows_(narrow(shape[shape.rank() - 2])),
        columns_(narrow(shape.back())),
        size_(int64_t{rows_} * columns_),
        count_(shape.count() / size_),
        work_size_(narrow(kBlock * (int64_t{rows_} + columns_))) {}

  void run(const KernelArguments& arguments) const override {
    const int tasks = task_count(count_, ceil_div(kProductsPerTask, (size_ + kBlock) * rows_));
    parallel_for(count_, tasks, [&](int64_t first, int64_t last, int) {
      std::vector<double> matrix(size_);
      std::vector<double> work(work_size_ + int64_t{rows_});
      for (int64_t i = first; i < last; ++i) {
        std::copy_n(arguments.input<double>(0) + i * size_, size_, matrix.begin());
        const int64_t square = primitive_.kind == Kind::kSingular ? int64_t{rows_} * rows_ : 0;
        const Results results{
            {arguments.output<double>(0) + i * size_, matrix.size()},
            {arguments.output<double>(1) + i * rows_, size_t(rows_)},
            {square ? arguments.output<double>(2) + i * square : nullptr, size_t(square)}};
        const char* const fault = decompose(matrix, results, work);
        MOXIE_REQUIRE(!fault, "{}: expected matrices {}, found that matrix {} is not one",
                      primitive_.who, fault, i);
      }
    });
  }
  std::string name() const override { return "lapack"; }

 private:
  static constexpr int64_t kProductsPerTask = int64_t{1} << 14;
  static constexpr int64_t kBlock = 64;  // of workspace, for each row and column

  struct Results {
    std::span<double> vectors;
    std::span<double> values;
    std::span<double> left_vectors;  // in columns
  };

  // Null, or what the matrix lacks.
  const char* decompose(std::span<double> a, const Results& out, std::span<double> work) const {
    if (!std::ranges::all_of(a, [](double x) { return std::isfinite(x); })) {
      for (const auto result : {out.vectors, out.values, out.left_vectors}) {
        std::ranges::fill(result, NAN);
      }
      return nullptr;
    }
    int info = 0;
    const std::span imaginary = work.subspan(work_size_);
    if (primitive_.kind == Kind::kSingular) {
      LAPACK_dgesvd("S", "S", &columns_, &rows_, a.data(), &columns_, out.values.data(),
                    out.vectors.data(), &columns_, out.left_vectors.data(), &rows_, work.data(),
                    &work_size_, &info);
    } else {
      LAPACK_dgeev("N", "V", &rows_, a.data(), &rows_, out.values.data(), imaginary.data(), nullptr,
                   &rows_, out.vectors.data(), &rows_, work.data(), &work_size_, &info);
    }
    if (info != 0) return "for which the iteration converges";
    if (std::ranges::count(imaginary, 0.0) < rows_) return "with real eigenvalues";
    choose_signs(out);
    return nullptr;
  }

  void choose_signs(const Results& out) const {
    for (int64_t row = 0; row < rows_; ++row) {
      const std::span vector = out.vectors.subspan(row * columns_, columns_);
      if (std::ranges::max(vector, {}, [](double x) { return std::abs(x); }) >= 0) continue;
      for (double& x : vector) x = -x;
      for (int64_t at = row; at < std::ssize(out.left_vectors); at += rows_) {
        out.left_vectors[at] = -out.left_vectors[at];
      }
    }
  }

  prim::Decompose primitive_;
  int rows_;
  int columns_;
  int64_t size_;
  int64_t count_;
  int work_size_;
};

void plan_decompose(const prim::Decompose& primitive, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = std::make_shared<DecomposeKernel>(primitive, plan.inputs[0].shape);
}

const Implement<prim::Decompose> decompose(plan_decompose);

}  // namespace
}  // namespace moxie::cpu
