// What the CUDA plugin gives the library.
//
// Each accelerator has one queue. Kernels, copies, allocating and freeing take effect in the order
// of the calls, and the calls return without waiting. So engine work on an accelerator ends when it
// has been queued, and the engine's order becomes the queue's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/allocator.h"
#include "base/device.h"
#include "base/function_ref.h"

namespace moxie {

class Backend;
class GpuServices;

// The host cannot follow its pointers. Safe for any thread.
class Accelerator : public Allocator {
 public:
  struct Capacity {
    uint64_t free_bytes;
    uint64_t total_bytes;
  };
  virtual Capacity capacity() = 0;

  // The source may change as soon as this returns.
  virtual void upload(std::byte* to, const std::byte* from_host, int64_t bytes) = 0;
  // These two wait for the queue, and throw what its kernels have complained of since the last
  // wait.
  virtual void download(std::byte* to_host, const std::byte* from, int64_t bytes) = 0;
  virtual void wait() = 0;
  // `source` may be this one, and then the two ranges may overlap.
  virtual void copy(std::byte* to, Accelerator& source, const std::byte* from, int64_t bytes) = 0;
  virtual void clear(std::byte* data, int64_t bytes) = 0;

  // Its `plan` leaves the kernel null if there is none for the primitive.
  virtual const Backend& backend() = 0;
  // Notes the kernels that `launch` runs on this thread, without running them. The result queues
  // them all at once, at the same addresses.
  virtual std::function<void()> capture(FunctionRef<void()> launch) = 0;
};

class Accelerators {
 public:
  virtual ~Accelerators() = default;
  virtual int count() const = 0;
  // Starts the device on first use.
  virtual Accelerator& at(int id) = 0;
  virtual std::vector<Accelerator*> started() = 0;
  // Lets every device copy straight from and to the host's memory, if it can.
  virtual void pin(void* data, int64_t bytes) noexcept = 0;
  virtual void unpin(void* data) noexcept = 0;
  virtual GpuServices& services() = 0;
};

// Loads the plugin on first use. Null if there is none, or no driver or GPU.
Accelerators* accelerators();
// Those that have been used. Does not load the plugin.
std::vector<Accelerator*> started_accelerators();
// Throws unless the device is a GPU that is present, and says what is missing.
Accelerator& accelerator_of(const Device& device);
// Likewise throws without a GPU.
GpuServices& gpu_services();

// Copies between any two devices, inside engine work. The ranges may overlap.
void copy_bytes(std::byte* to, const Device& to_device, const std::byte* from,
                const Device& from_device, int64_t bytes);

}  // namespace moxie
