#include "backend/linear_recurrence.h"

#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {
namespace {

class RecurrenceKernel final : public Kernel {
 public:
  explicit RecurrenceKernel(const Shape& shape) : rows_(shape[0]), length_(shape[1]) {}

  void run(const KernelArguments& arguments) const override {
    const auto* a = arguments.input<double>(0);
    const auto* b = arguments.input<double>(1);
    for (int64_t row = 0; row < rows_; ++row) {
      double y = 0;
      for (int64_t i = row * length_; i < (row + 1) * length_; ++i) {
        y = a[i] * y + b[i];
        arguments.output<double>()[i] = y;
      }
    }
  }
  std::string name() const override { return "recurrence"; }

 private:
  int64_t rows_;
  int64_t length_;
};

void plan_recurrence(const prim::LinearRecurrence&, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = std::make_shared<RecurrenceKernel>(plan.outputs[0].shape);
}

const Implement<prim::LinearRecurrence> recurrence(plan_recurrence);

}  // namespace
}  // namespace moxie::cpu
