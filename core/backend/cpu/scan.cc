// The kernel for running sums.
#include "backend/cpu/typed.h"
#include "backend/indexing.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 16384;
constexpr int64_t kColumnsPerStrip = 256;

template <class T>
class ScanKernel final : public Kernel {
 public:
  explicit ScanKernel(const Shape& shape) : slabs_(shape[0]), rows_(shape[1]), width_(shape[2]) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t strips = ceil_div(width_, kColumnsPerStrip);
    const int64_t grain = ceil_div(kElementsPerTask, rows_ * std::min(width_, kColumnsPerStrip));
    const int64_t count = slabs_ * strips;
    parallel_for(count, task_count(count, grain), [&](int64_t first, int64_t last, int) {
      for (int64_t strip = first; strip < last; ++strip) {
        const int64_t column = strip % strips * kColumnsPerStrip;
        const int64_t start = strip / strips * rows_ * width_ + column;
        scan(arguments.input<T>(0) + start, arguments.output<T>() + start,
             std::min(kColumnsPerStrip, width_ - column));
      }
    });
  }
  std::string name() const override { return "scan"; }

 private:
  // Integers wrap around.
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

  void scan(const T* in, T* out, int64_t columns) const {
    Total totals[kColumnsPerStrip];
    std::fill_n(totals, columns, 0);
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t i = 0; i < columns; ++i) {
        totals[i] += in[row * width_ + i];
        out[row * width_ + i] = static_cast<T>(totals[i]);
      }
    }
  }

  int64_t slabs_;
  int64_t rows_;
  int64_t width_;
};

void plan_scan(const prim::Scan&, KernelPlan& plan) {
  plan.outputs[0] = plan.inputs[0] = in_compute_type(plan.inputs[0]);
  plan.kernel = make_computing_kernel<ScanKernel>(plan.inputs[0].dtype, plan.inputs[0].shape);
}

const Implement<prim::Scan> scan(plan_scan);

}  // namespace
}  // namespace moxie::cpu
