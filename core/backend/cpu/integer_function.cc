#include "backend/integer_function.h"

#include <numeric>

#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {
namespace {

using Kind = prim::IntegerFunction::Kind;

// Unsigned, so that a multiple that is too large wraps as other integer results do.
uint64_t least_common_multiple(uint64_t a, uint64_t b) {
  const auto magnitude = [](uint64_t x) { return static_cast<int64_t>(x) < 0 ? 0 - x : x; };
  if (a == 0 || b == 0) return 0;
  return magnitude(a) / std::gcd(magnitude(a), magnitude(b)) * magnitude(b);
}

class IntegerKernel final : public Kernel {
 public:
  IntegerKernel(Kind kind, int64_t count) : kind_(kind), count_(count) {}

  void run(const KernelArguments& arguments) const override {
    const auto apply = [&](auto function) {
      const auto* a = arguments.input<uint64_t>(0);
      std::transform(a, a + count_, arguments.input<uint64_t>(1), arguments.output<uint64_t>(),
                     function);
    };
    switch (kind_) {
      case Kind::kAnd:
        return apply(std::bit_and());
      case Kind::kOr:
        return apply(std::bit_or());
      case Kind::kXor:
        return apply(std::bit_xor());
      case Kind::kLeastCommonMultiple:
        return apply(least_common_multiple);
    }
  }
  std::string name() const override { return "integer function"; }

 private:
  Kind kind_;
  int64_t count_;
};

void plan_integer_function(const prim::IntegerFunction& primitive, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = std::make_shared<IntegerKernel>(primitive.kind, plan.outputs[0].shape.count());
}

const Implement<prim::IntegerFunction> integer_function(plan_integer_function);

}  // namespace
}  // namespace moxie::cpu
