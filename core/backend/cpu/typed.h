// Choosing among the few instances of a kernel template that together serve every dtype.
#pragma once

#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {

// Row-major, and float32, float64 or int64.
inline Layout in_compute_type(const TensorType& type) {
  return Layout::row_major({type.shape, compute_type(type.dtype)});
}

// `dtype` is a compute type.
template <template <class> class TypedKernel, class... Args>
KernelPtr make_computing_kernel(DType dtype, const Args&... args) {
  if (dtype == DType::kInt64) return std::make_shared<TypedKernel<int64_t>>(args...);
  return make_floating_kernel<TypedKernel>(dtype, args...);
}

// For kernels that only move elements, and so need to know only their size.
template <template <class> class TypedKernel, class... Args>
KernelPtr make_moving_kernel(DType dtype, const Args&... args) {
  switch (size_of(dtype)) {
    case 1:
      return std::make_shared<TypedKernel<uint8_t>>(args...);
    case 2:
      return std::make_shared<TypedKernel<uint16_t>>(args...);
    case 4:
      return std::make_shared<TypedKernel<uint32_t>>(args...);
    default:
      return std::make_shared<TypedKernel<uint64_t>>(args...);
  }
}

}  // namespace moxie::cpu
