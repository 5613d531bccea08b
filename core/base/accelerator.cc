#include "base/accelerator.h"

#include <atomic>
#include <cstring>

#include "base/error.h"
#include "base/plugin.h"
#include "base/process.h"

namespace moxie {
namespace {

std::atomic<Accelerators*> loaded{nullptr};

// A failure is remembered too: scripts ask for the number of GPUs in their loops.
struct Attempt {
  Attempt() {
    try {
      loaded = static_cast<Accelerators*>(open_plugin(
          "cuda", "a GPU needs Moxie's CUDA plugin, NVIDIA's driver, CUDA 13 and cuDNN 9"));
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  std::string failure;
};

}  // namespace

Accelerators* accelerators() {
  immortal<Attempt>();
  return loaded;
}

// Scripts look for a GPU by catching MXNetError, so these errors are of the general kind.
Accelerator& accelerator_of(const Device& device) {
  Accelerators* const all = accelerators();
  MOXIE_REQUIRE(all, "{} was asked for, but no GPU can be used: {}", device,
                immortal<Attempt>().failure);
  MOXIE_REQUIRE(!device.is_host() && device.id >= 0 && device.id < all->count(),
                "{} was asked for, but the number of GPUs is {}", device, all->count());
  return all->at(device.id);
}

GpuServices& gpu_services() {
  if (!accelerators()) accelerator_of({DeviceKind::kGpu});
  return accelerators()->services();
}

std::vector<Accelerator*> started_accelerators() {
  Accelerators* const all = loaded;
  return all ? all->started() : std::vector<Accelerator*>();
}

void copy_bytes(std::byte* to, const Device& to_device, const std::byte* from,
                const Device& from_device, int64_t bytes) {
  if (bytes == 0) return;
  if (to_device.is_host() && from_device.is_host()) {
    std::memmove(to, from, bytes);
  } else if (to_device.is_host()) {
    accelerator_of(from_device).download(to, from, bytes);
  } else if (from_device.is_host()) {
    accelerator_of(to_device).upload(to, from, bytes);
  } else {
    accelerator_of(to_device).copy(to, accelerator_of(from_device), from, bytes);
  }
}

}  // namespace moxie
