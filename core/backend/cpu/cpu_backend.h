// The CPU back end, and how a source file adds a primitive's kernels to it.
#pragma once

#include <functional>
#include <typeindex>

#include "backend/backend.h"

namespace moxie::cpu {

const Backend& backend();

using Planner = std::function<void(const Primitive&, KernelPlan&)>;
void add_planner(std::type_index primitive, Planner planner);

// A static object of this type registers the function that picks kernels for P.
template <class P>
struct Implement {
  explicit Implement(void (*planner)(const P&, KernelPlan&)) {
    add_planner(typeid(P), [planner](const Primitive& primitive, KernelPlan& plan) {
      planner(static_cast<const P&>(primitive), plan);
    });
  }
};

// For kernels that exist in float32 and float64 only: moves every operand to the nearer of the
// two, keeping dense layouts, and returns it.
DType compute_in_floating_point(KernelPlan& plan);

template <template <class> class TypedKernel, class... Args>
KernelPtr make_floating_kernel(DType dtype, const Args&... args) {
  if (dtype == DType::kFloat32) return std::make_shared<TypedKernel<float>>(args...);
  return std::make_shared<TypedKernel<double>>(args...);
}

// Asks for every operand in the layout that `choose` gives for its type.
inline void lay_out_operands(KernelPlan& plan, Layout (*choose)(const TensorType&)) {
  for (Layout& input : plan.inputs) input = choose(input);
  for (Layout& output : plan.outputs) output = choose(output);
}

}  // namespace moxie::cpu
