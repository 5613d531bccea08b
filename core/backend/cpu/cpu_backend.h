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

}  // namespace moxie::cpu
