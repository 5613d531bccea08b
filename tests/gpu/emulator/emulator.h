// A stand-in for NVIDIA's driver, so that the CUDA plugin can be tested without a GPU. It is built
// as libcuda.so.1, and also replaces the functions of NVIDIA's other libraries that need a GPU.
//
// It is strict where a GPU is lenient. The host cannot follow a device's pointer, new and freed
// memory is NaN, and queued work runs only when something waits for it, so a missing event shows.
// It says nothing of speed, of races between a kernel's threads, or of what the real cuDNN accepts.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>

#define EMULATED extern "C" __attribute__((visibility("default")))

namespace emulator {

// Held by every function of the driver, and while queued work runs.
std::unique_lock<std::recursive_mutex> lock();

// Ends the process: the plugin has broken a rule.
[[noreturn]] void broken(std::string_view rule);

// The device of the thread's context, which it must have.
int current_device();
int device_of(CUstream stream);

// `work` must own what it uses: it runs later, and again for each launch of a graph.
void enqueue(CUstream stream, std::function<void()> work);
void finish(CUstream stream);
void require_no_capture(CUstream stream);

bool is_device_address(uint64_t address);
// Where `bytes` of the device's memory really are. They must lie within one allocation.
std::byte* host_address(uint64_t address, size_t bytes = 0);
inline std::byte* host_address(const void* pointer, size_t bytes = 0) {
  return host_address(reinterpret_cast<uint64_t>(pointer), bytes);
}

// MOXIE_EMULATOR_IDLE=1 makes kernels do nothing, for a test that only compiles them.
bool is_idle();

}  // namespace emulator
