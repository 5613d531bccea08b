// The CUDA back end, and how a source file adds a primitive's kernels to it.
#pragma once

#include <functional>
#include <typeindex>

#include "backend/backend.h"
#include "backend/cuda/gpu.h"

namespace moxie::cuda {

std::shared_ptr<const Backend> make_backend(Gpu& gpu);

// Runs inside a Gpu::Scope. A planner that leaves the kernel null passes the primitive on: from a
// vendor's planner to ours, and from ours to the CPU.
using Planner = std::function<void(const Primitive&, KernelPlan&, Gpu&)>;
enum class Maker { kVendor, kMoxie };
void add_planner(std::type_index primitive, Maker maker, Planner planner);

// A static object of this type registers a function that picks kernels for P.
template <class P>
struct Implement {
  explicit Implement(void (*planner)(const P&, KernelPlan&, Gpu&), Maker maker = Maker::kMoxie) {
    add_planner(typeid(P), maker,
                [planner](const Primitive& primitive, KernelPlan& plan, Gpu& gpu) {
                  planner(static_cast<const P&>(primitive), plan, gpu);
                });
  }
};

// Copies between two layouts of one shape, converting the dtype.
KernelPtr make_copy(const Layout& from, const Layout& to, Gpu& gpu);

}  // namespace moxie::cuda
