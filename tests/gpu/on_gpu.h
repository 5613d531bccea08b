// These tests compare gpu(0) with the CPU. They run on a GPU, and on the emulator.
#pragma once

#include <utility>

#include "support/abi.h"

namespace test {

// While it lives, the wrappers in support/ make everything on gpu(0).
class OnGpu {
 public:
  OnGpu() : previous_(std::exchange(device_kind, kGpu)) {}
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() { device_kind = previous_; }

 private:
  int previous_;
};

template <class Work>
auto on_gpu(const Work& work) {
  const OnGpu scope;
  return work();
}

}  // namespace test
