#include "backend/offload.h"

#include <map>

#include "backend/cpu/cpu_backend.h"
#include "base/accelerator.h"
#include "base/process.h"
#include "storage/buffer.h"

namespace moxie {
namespace {

// A CPU kernel on dense operands that lie on an accelerator.
class Borrowed final : public Kernel {
 public:
  Borrowed(KernelPlan plan, Accelerator& accelerator)
      : plan_(std::move(plan)), accelerator_(accelerator) {}

  void run(const KernelArguments& arguments) const override {
    std::vector<Buffer> buffers;
    const auto allocate = [&](int64_t bytes) {
      return buffers.emplace_back(Device{}, bytes).data();
    };
    std::vector<std::byte*> inputs;
    for (const Layout& layout : plan_.inputs) {
      const std::byte* const source = arguments.inputs[inputs.size()];
      accelerator_.download(inputs.emplace_back(allocate(layout.bytes())), source, layout.bytes());
    }
    for (const auto& [input, packing] : plan_.packings) {
      std::byte* const packed = allocate(packing.bytes);
      packing.kernel->run({&inputs[input], &packed, allocate(packing.kernel->scratch_bytes())});
      inputs[input] = packed;
    }
    std::vector<std::byte*> outputs;
    for (const Layout& layout : plan_.outputs) outputs.push_back(allocate(layout.bytes()));
    plan_.kernel->run({inputs.data(), outputs.data(), allocate(plan_.kernel->scratch_bytes())});
    for (size_t i = 0; i < outputs.size(); ++i) {
      accelerator_.upload(arguments.outputs[i], outputs[i], plan_.outputs[i].bytes());
    }
  }

  std::string name() const override { return plan_.kernel->name() + ", on the CPU"; }
  bool waits_for_device() const override { return true; }

 private:
  KernelPlan plan_;
  Accelerator& accelerator_;
};

class OffloadingBackend final : public Backend {
 public:
  explicit OffloadingBackend(Accelerator& accelerator) : accelerator_(accelerator) {}

  void plan(const Primitive& primitive, KernelPlan& plan) const override {
    accelerator_.backend().plan(primitive, plan);
    if (plan.kernel) return;
    for (Layout& input : plan.inputs) input = Layout::dense(input, input.order());
    cpu::backend().plan(primitive, plan);
    plan.kernel = std::make_shared<Borrowed>(plan, accelerator_);
    plan.packings.clear();
  }

  KernelPtr copy(const Layout& from, const Layout& to) const override {
    return accelerator_.backend().copy(from, to);
  }

 private:
  Accelerator& accelerator_;
};

struct Backends {
  ProcessMutex mutex;
  std::map<int, OffloadingBackend> by_id;
};

}  // namespace

const Backend& offloading_backend(const Device& gpu) {
  Accelerator& accelerator = accelerator_of(gpu);
  auto& backends = immortal<Backends>();
  const std::lock_guard lock(backends.mutex);
  return backends.by_id.try_emplace(gpu.id, accelerator).first->second;
}

}  // namespace moxie
