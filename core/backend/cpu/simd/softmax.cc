#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/evaluator.h"
#include "base/parallel.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 4096;

// Works on contiguous rows, several at a time if they are short, so that exp always has full
// vectors.
template <class T>
class SoftmaxKernel final : public Kernel {
 public:
  SoftmaxKernel(const prim::Softmax& softmax, const TensorType& type)
      : logarithm_(softmax.logarithm),
        columns_(type.shape[softmax.axis]),
        rows_(type.shape.count() / columns_),
        group_(std::clamp<int64_t>(kTileElements / columns_, 1, rows_)),
        tasks_(task_count(rows_, ceil_div(kElementsPerTask, columns_))),
        exp_(function_loop(Function::kExp, type.dtype)),
        maximum_(reduction_loop(prim::Reduction::kMaximum, type.dtype)),
        sum_(reduction_loop(prim::Reduction::kSum, type.dtype)) {}

  void run(const KernelArguments& arguments) const override {
    parallel_for(rows_, tasks_, [&](int64_t first, int64_t last, int task) {
      auto* const scratch = reinterpret_cast<T*>(arguments.scratch + task * task_bytes());
      for (int64_t row = first; row < last; row += group_) {
        normalize(arguments.input<T>(0) + row * columns_, arguments.output<T>() + row * columns_,
                  std::min(group_, last - row), scratch);
      }
    });
  }
  std::string name() const override { return logarithm_ ? "log softmax" : "softmax"; }
  int64_t scratch_bytes() const override { return tasks_ * task_bytes(); }

 private:
  int64_t task_bytes() const {
    return logarithm_ ? round_up(group_ * columns_ * int64_t{sizeof(T)}, kBufferAlignment) : 0;
  }

  void normalize(const T* x, T* y, int64_t rows, T* scratch) const {
    double totals[kTileElements];
    std::fill_n(totals, rows, -HUGE_VAL);
    maximum_(totals, 1, true, x, rows, columns_);
    for (int64_t row = 0; row < rows; ++row) {
      const auto largest = static_cast<T>(totals[row]);
      for (int64_t i = row * columns_; i < (row + 1) * columns_; ++i) y[i] = x[i] - largest;
    }
    T* const powers = logarithm_ ? scratch : y;
    exp_(powers, y, nullptr, nullptr, rows * columns_);
    std::fill_n(totals, rows, 0);
    sum_(totals, 1, true, powers, rows, columns_);
    for (int64_t row = 0; row < rows; ++row) {
      const auto scale = static_cast<T>(logarithm_ ? 1 : 1 / totals[row]);
      const auto shift = static_cast<T>(logarithm_ ? std::log(totals[row]) : 0);
      for (int64_t i = row * columns_; i < (row + 1) * columns_; ++i) y[i] = y[i] * scale - shift;
    }
  }

  bool logarithm_;
  int64_t columns_;
  int64_t rows_;
  int64_t group_;
  int tasks_;
  FunctionLoop exp_;
  ReductionLoop maximum_;
  ReductionLoop sum_;
};

void plan_softmax(const prim::Softmax& softmax, KernelPlan& plan) {
  const DType dtype = compute_in_floating_point(plan);
  Dims order = plan.inputs[0].order();
  order.erase(std::ranges::find(order, softmax.axis) - order.begin());
  order.push_back(softmax.axis);
  const Layout& layout = plan.inputs[0] = plan.outputs[0] = Layout::dense(plan.outputs[0], order);
  plan.in_place = {{0, 0}};
  plan.kernel = make_floating_kernel<SoftmaxKernel>(dtype, softmax, layout);
}

const Implement<prim::Softmax> softmax(plan_softmax);

}  // namespace
}  // namespace moxie::cpu
