#include "backend/cuda/cuda_backend.h"

#include <map>

#include "base/process.h"

namespace moxie::cuda {
namespace {

struct Planners : std::map<std::pair<std::type_index, Maker>, Planner> {};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(Gpu& gpu) : gpu_(gpu) {}

  void plan(const Primitive& primitive, KernelPlan& plan) const override {
    const Gpu::Scope scope(gpu_);
    const auto& planners = immortal<Planners>();
    for (const Maker maker : {Maker::kVendor, Maker::kMoxie}) {
      const auto found = planners.find({typeid(primitive), maker});
      if (found == planners.end()) continue;
      KernelPlan attempt = plan;
      found->second(primitive, attempt, gpu_);
      if (!attempt.kernel) continue;
      plan = std::move(attempt);
      return;
    }
  }

  KernelPtr copy(const Layout& from, const Layout& to) const override {
    const Gpu::Scope scope(gpu_);
    return make_copy(from, to, gpu_);
  }

 private:
  Gpu& gpu_;
};

}  // namespace

std::shared_ptr<const Backend> make_backend(Gpu& gpu) { return std::make_shared<CudaBackend>(gpu); }

void add_planner(std::type_index primitive, Maker maker, Planner planner) {
  immortal<Planners>()[{primitive, maker}] = std::move(planner);
}

}  // namespace moxie::cuda
