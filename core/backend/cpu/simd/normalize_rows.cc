// Layer norm and RMS norm, whose passes over a row all find it in L1.
#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/simd/targets.h"
#include "backend/transformer.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/normalize_rows.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// The mean of x - center, or of its square. Runs that are short enough for float32 are added up in
// double precision.
template <bool kSquares>
double mean_around(const float* x, int64_t count, float center) {
  constexpr int64_t kRun = 64 * kLanes;
  const Floats d;
  const auto term = [&](Vector value) HWY_ATTR {
    const Vector difference = hn::Sub(value, hn::Set(d, center));
    return kSquares ? hn::Mul(difference, difference) : difference;
  };
  double total = 0;
  for (int64_t first = 0; first < count; first += kRun) {
    const int64_t end = std::min(first + kRun, count);
    Vector sums = hn::Zero(d);
    int64_t i = first;
    for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
      sums = hn::Add(sums, hn::Add(term(hn::LoadU(d, x + i)), term(hn::LoadU(d, x + i + kLanes))));
    }
    for (; i < end; i += kLanes) {
      sums = hn::Add(sums,
                     hn::IfThenElseZero(hn::FirstN(d, end - i), term(load_up_to(x + i, end - i))));
    }
    total += hn::ReduceSum(d, sums);
  }
  return total / static_cast<double>(count);
}

class NormalizeRowsKernel final : public Kernel {
 public:
  NormalizeRowsKernel(prim::NormalizeRows rule, const Shape& shape)
      : rule_(std::move(rule)),
        columns_(shape.back()),
        rows_(shape.count() / columns_),
        tasks_(task_count(rows_, ceil_div(kElementsPerTask, columns_))) {}

  void run(const KernelArguments& arguments) const override {
    parallel_for(rows_, tasks_, [&](int64_t first, int64_t last, int) HWY_ATTR {
      for (int64_t row = first; row < last; ++row) normalize(arguments, row);
    });
  }
  std::string name() const override { return rule_.centers ? "layer norm" : "RMS norm"; }

 private:
  static constexpr int64_t kElementsPerTask = 8192;

  void normalize(const KernelArguments& arguments, int64_t row) const {
    const float* const x = arguments.input<float>(0) + row * columns_;
    const float* const scales = arguments.input<float>(1);
    const float* const shifts = rule_.centers ? arguments.input<float>(2) : nullptr;
    float* const y = arguments.output<float>() + row * columns_;
    // Summing differences keeps the precision of data that is far from zero.
    const auto mean = static_cast<float>(shifts ? x[0] + mean_around<false>(x, columns_, x[0]) : 0);
    const auto inverse =
        static_cast<float>(1 / std::sqrt(mean_around<true>(x, columns_, mean) + rule_.eps));
    arguments.output<float>(1)[row] = mean;
    arguments.output<float>(2)[row] = inverse;
    const Floats d;
    for (int64_t i = 0, count = columns_; count > 0; i += kLanes, count -= kLanes) {
      const Vector normalized =
          hn::Mul(hn::Sub(load_up_to(x + i, count), hn::Set(d, mean)), hn::Set(d, inverse));
      const Vector shift = shifts ? load_up_to(shifts + i, count) : hn::Zero(d);
      store_up_to(hn::MulAdd(normalized, load_up_to(scales + i, count), shift), y + i, count);
    }
  }

  prim::NormalizeRows rule_;
  int64_t columns_;
  int64_t rows_;
  int tasks_;
};

KernelPtr make_normalization(const prim::NormalizeRows& rule, const Shape& shape) {
  return std::make_shared<NormalizeRowsKernel>(rule, shape);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_normalization);

namespace {

void plan_normalization(const prim::NormalizeRows& rule, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.in_place = {{0, 0}};
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_normalization)(rule, plan.inputs[0].shape);
}

const Implement<prim::NormalizeRows> normalization(plan_normalization);

}  // namespace
}  // namespace moxie::cpu
#endif
