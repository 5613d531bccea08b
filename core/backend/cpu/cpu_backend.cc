#include "backend/cpu/cpu_backend.h"

#include <unordered_map>

#include "backend/cpu/copy.h"
#include "base/error.h"
#include "base/process.h"

namespace moxie::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  void plan(const Primitive& primitive, KernelPlan& plan) const override {
    const auto found = planners.find(typeid(primitive));
    MOXIE_REQUIRE(found != planners.end(), ErrorKind::kNotImplemented,
                  "'{}' is not implemented on the CPU", primitive.describe());
    found->second(primitive, plan);
  }

  KernelPtr copy(const Layout& from, const Layout& to) const override {
    return make_copy(from, to);
  }

  std::unordered_map<std::type_index, Planner> planners;
};

}  // namespace

const Backend& backend() { return immortal<CpuBackend>(); }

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
