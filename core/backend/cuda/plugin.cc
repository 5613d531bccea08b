// The entry point of libmoxie_cuda.so.
#include "base/plugin.h"

#include "backend/cuda/gpu.h"
#include "backend/cuda/services.h"

namespace moxie::cuda {
namespace {

class Gpus final : public Accelerators {
 public:
  Gpus() {
    check(cuInit(0), "start");
    int count = 0;
    check(cuDeviceGetCount(&count), "count the GPUs");
    MOXIE_REQUIRE(count > 0, "the driver found no GPU");
    gpus_ = std::vector<std::atomic<Gpu*>>(count);
  }

  int count() const override { return static_cast<int>(gpus_.size()); }

  Gpu& at(int id) override {
    if (Gpu* const gpu = gpus_[id]) return *gpu;
    const std::lock_guard lock(mutex_);
    if (!gpus_[id]) gpus_[id] = new Gpu(id);
    return *gpus_[id];
  }

  std::vector<Accelerator*> started() override {
    std::vector<Accelerator*> all;
    for (Gpu* gpu : gpus_) {
      if (gpu) all.push_back(gpu);
    }
    return all;
  }

  void pin(void* data, int64_t bytes) noexcept override {
    with_any_context([&] { cuMemHostRegister(data, bytes, CU_MEMHOSTREGISTER_PORTABLE); });
  }

  void unpin(void* data) noexcept override {
    with_any_context([&] { cuMemHostUnregister(data); });
  }

  GpuServices& services() override { return services_; }

 private:
  // Starting a GPU only to pin memory would take memory on one that the user may not want.
  void with_any_context(FunctionRef<void()> work) const noexcept {
    for (const Gpu* gpu : gpus_) {
      if (!gpu) continue;
      try {
        const Gpu::Scope scope(*gpu);
        work();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): memory that is not pinned works too
      }
      return;
    }
  }

  Services services_;
  std::mutex mutex_;
  std::vector<std::atomic<Gpu*>> gpus_;
};

}  // namespace
}  // namespace moxie::cuda

extern "C" __attribute__((visibility("default"))) moxie::PluginEntry moxie_plugin() {
  return {MOXIE_VERSION,
          []() -> void* { return static_cast<moxie::Accelerators*>(new moxie::cuda::Gpus()); }};
}
