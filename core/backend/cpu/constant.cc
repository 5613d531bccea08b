#include "backend/constant.h"

#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {
namespace {

class ConstantKernel final : public Kernel {
 public:
  explicit ConstantKernel(prim::Constant constant) : constant_(std::move(constant)) {}

  void run(const KernelArguments& arguments) const override {
    std::visit(
        [&]<class T>(const std::vector<T>& all) { std::ranges::copy(all, arguments.output<T>()); },
        constant_.elements);
  }
  std::string name() const override { return "constant"; }

 private:
  prim::Constant constant_;
};

void plan_constant(const prim::Constant& constant, KernelPlan& plan) {
  plan.kernel = std::make_shared<ConstantKernel>(constant);
}

const Implement<prim::Constant> constant(plan_constant);

}  // namespace
}  // namespace moxie::cpu
