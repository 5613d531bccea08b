// What the stand-ins for cuDNN and cuBLASLt share.
#pragma once

#include <cudnn.h>

#include <vector>

#include "emulator.h"

namespace emulator {

// Strided elements in a device's memory.
struct Tensor {
  cudnnDataType_t type;
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  std::byte* data = nullptr;  // where the host finds them

  // The same tensor at a device's address, which must be aligned and have room for it.
  Tensor at(const void* address) const;
  int64_t count() const;
  // From the first element to the end of the last.
  size_t bytes() const;
  bool overlaps(const Tensor& other) const;

  // For queued work. Both use row-major order, whatever the strides.
  std::vector<double> read() const;
  // Stores alpha * value + beta * old value, and does not read the old one if beta is 0.
  void write(const std::vector<double>& values, double alpha = 1, double beta = 0) const;
};

size_t size_of(cudnnDataType_t type);
Tensor tensor_at(cudnnTensorDescriptor_t descriptor, const void* address);
// An alpha or beta in the host's memory: a double for tensors of doubles, and otherwise a float.
double scale_at(const void* pointer, cudnnDataType_t type);

// TF32 drops 13 bits of each factor.
std::vector<double> read_factor(const Tensor& tensor, bool uses_tf32);
inline void add_scaled(double* sums, const double* terms, double scale, int64_t count) {
  for (int64_t i = 0; i < count; ++i) sums[i] += scale * terms[i];
}

// The handle's device must be the current one.
CUstream stream_of(cudnnHandle_t handle);

// Queues work that does nothing while the emulator is idle.
void enqueue_kernel(CUstream stream, std::function<void()> work);
// Checks a work space now, and spoils it in the order of the stream.
void use_workspace(CUstream stream, void* address, size_t bytes, size_t alignment);

}  // namespace emulator
