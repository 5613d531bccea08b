// A few rows times transposed weights, which are read where they lie: that is the whole cost.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/dot_products.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

constexpr int kColumns = 4;
constexpr int kMostRows = 3;
// What is read in a forward direction, whichever way the whole goes.
constexpr int64_t kStretchFloats = 64 << 10;

// Of R rows with kColumns rows of the weights, of which the first `count` exist.
template <int R>
void dot(const float* left, const float* weights, int64_t count, int64_t depth, float* sums) {
  const Floats d;
  const float* columns[kColumns];
  for (int64_t i = 0; i < kColumns; ++i) columns[i] = weights + std::min(i, count - 1) * depth;
  Accumulators<R, kColumns> block;
  block.clear();
  int64_t at = 0;
  const float* ahead = weights + kColumns * depth;
  for (; at + kLanes <= depth; at += kLanes) {
    for (int64_t i = 0; i < kColumns * kLanes; i += kLineFloats, ahead += kLineFloats) {
      __builtin_prefetch(ahead);
    }
    block.for_each([&](Vector& sum, int r, int i) HWY_ATTR {
      sum = hn::MulAdd(hn::LoadU(d, left + r * depth + at), hn::LoadU(d, columns[i] + at), sum);
    });
  }
  block.for_each([&](Vector sum, int r, int i) HWY_ATTR {
    sum = hn::MulAdd(hn::LoadN(d, left + r * depth + at, depth - at),
                     hn::LoadN(d, columns[i] + at, depth - at), sum);
    sums[r * kLanes + i] = hn::ReduceSum(d, sum);
  });
}

class DotKernel final : public Kernel {
 public:
  DotKernel(const prim::Epilogue& epilogue, const Shape& output, int64_t depth)
      : epilogue_(epilogue),
        rows_(output[0]),
        columns_(output[1]),
        depth_(depth),
        tasks_(task_count(columns_, ceil_div(kProductsPerTask / 4, depth))) {}

  void run(const KernelArguments& arguments) const override {
    // A recurrent layer reads the same weights again and again. Turning round each time starts with
    // those that are still in the cache.
    static thread_local bool backward = false;
    const bool is_backward = backward = !backward;
    const int64_t vectors = ceil_div(columns_, kLanes);
    parallel_for(vectors, tasks_, [&](int64_t first, int64_t last, int) HWY_ATTR {
      const Finisher finisher(epilogue_, arguments);
      const int64_t stretch = ceil_div(kStretchFloats, depth_ * kLanes);
      for (int64_t done = 0; done < last - first; done += stretch) {
        const int64_t count = std::min(stretch, last - first - done);
        const int64_t start = is_backward ? last - done - count : first + done;
        for (int64_t i = start; i < start + count; ++i) run_vector(arguments, finisher, i * kLanes);
      }
    });
  }
  std::string name() const override { return "dot products"; }

 private:
  void run_vector(const KernelArguments& arguments, const Finisher& finisher, int64_t first) const {
    const int64_t count = std::min(kLanes, columns_ - first);
    for (int64_t row = 0; row < rows_; row += kMostRows) {
      const int64_t rows = std::min<int64_t>(kMostRows, rows_ - row);
      HWY_ALIGN float sums[kMostRows * kLanes] = {};
      for (int64_t i = 0; i < count; i += kColumns) {
        (rows == 1   ? dot<1>
         : rows == 2 ? dot<2>
                     : dot<3>)(arguments.input<float>(0) + row * depth_,
                               arguments.input<float>(1) + (first + i) * depth_, count - i, depth_,
                               sums + i);
      }
      Vector results[kMostRows];
      for (int64_t r = 0; r < rows; ++r) {
        results[r] = hn::Add(hn::Load(Floats(), sums + r * kLanes), finisher.bias_at(first, count));
      }
      finisher.finish_ragged(results, 1, rows, count, row * columns_ + first, columns_);
    }
  }

  prim::Epilogue epilogue_;
  int64_t rows_;
  int64_t columns_;
  int64_t depth_;
  int tasks_;
};

KernelPtr make_dots(const prim::Epilogue& epilogue, const Shape& output, int64_t depth) {
  return std::make_shared<DotKernel>(epilogue, output, depth);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_dots);

bool plan_dot_products(const prim::Matmul& matmul, KernelPlan& plan) {
  const Shape& output = plan.outputs[0].shape;
  const Layout& weights = plan.inputs[1];
  if (output.rank() != 2 || output[0] >= kSideThatRepaysPacking ||
      weights != Layout::dense(weights, {1, 0}) || !plan.inputs[0].is_row_major()) {
    return false;
  }
  lay_out_epilogue(matmul.epilogue, plan);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_dots)(matmul.epilogue, output, weights.shape[0]);
  return true;
}

}  // namespace moxie::cpu
#endif
