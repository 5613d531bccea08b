#include "backend/cpu/cpu_backend.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <unordered_map>

#include "backend/cpu/copy.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

namespace moxie::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  void plan(const Primitive& primitive, KernelPlan& plan) const override {
    const auto found = planners.find(typeid(primitive));
    MOXIE_REQUIRE(found != planners.end(), ErrorKind::kNotImplemented,
                  "'{}' is not implemented on the CPU", primitive.describe());
    const ForkDelay delay;  // oneDNN locks its caches of kernels
    found->second(primitive, plan);
  }

  KernelPtr copy(const Layout& from, const Layout& to) const override {
    return make_copy(from, to);
  }

  std::unordered_map<std::type_index, Planner> planners;
};

// Lets one machine test the kernels that others would run.
void limit_instruction_set() {
  const char* const setting = std::getenv("MOXIE_MAX_SIMD");
  const std::string_view name = setting ? setting : "";
  if (name.empty()) return;
  MOXIE_REQUIRE(name == "avx2" || name == "baseline",
                "MOXIE_MAX_SIMD: expected avx2 or baseline, found {}", quoted(name));
  // Better targets have lower bits.
  hwy::DisableTargets((name == "avx2" ? HWY_AVX2 : HWY_STATIC_TARGET) - 1);
}

}  // namespace

const Backend& backend() {
  [[maybe_unused]] static const bool is_limited = (limit_instruction_set(), true);
  return immortal<CpuBackend>();
}

void add_planner(std::type_index primitive, Planner planner) {
  immortal<CpuBackend>().planners[primitive] = std::move(planner);
}

DType compute_in_floating_point(KernelPlan& plan) {
  const DType dtype = compute_type(plan.outputs[0].dtype, DType::kFloat32);
  for (auto* operands : {&plan.inputs, &plan.outputs}) {
    for (Layout& layout : *operands) {
      if (layout.dtype != dtype) layout = Layout::dense({layout.shape, dtype}, layout.order());
    }
  }
  return dtype;
}

}  // namespace moxie::cpu
