// Kernels that are compiled at run time, by NVRTC.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/gpu.h"
#include "backend/gpu_services.h"

namespace moxie::cuda {

// A function on a GPU. Cheap to copy.
class CompiledKernel {
 public:
  // `source` includes no header, and defines `extern "C" __global__ void NAME(...)`. Each source is
  // compiled once for a process, and kept on disk for the next.
  CompiledKernel(Gpu& gpu, const std::string& source, const char* name = "run");
  CompiledKernel(Gpu& gpu, CUfunction function) : gpu_(&gpu), function_(function) {}

  // Takes the address of each parameter.
  void launch_with(const Grid& grid, std::span<const void* const> parameters) const;
  template <class... Parameters>
  void launch(const Grid& grid, const Parameters&... parameters) const {
    launch_with(grid, std::array<const void*, sizeof...(Parameters)>{&parameters...});
  }

 private:
  Gpu* gpu_;
  CUfunction function_;
};

struct Binary {
  std::string image;
  std::vector<std::string> symbols;  // of the names that were asked for
};

// Throws the compiler's messages. `names` are C++ expressions such as "axpy<float>".
Binary compile(const std::string& source, int architecture, std::vector<std::string> options = {},
               std::span<const std::string> names = {});

}  // namespace moxie::cuda
