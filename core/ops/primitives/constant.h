// Tensors whose elements the body works out on the host, such as tables of indices.
#pragma once

#include "ops/value.h"

namespace moxie {

// In row-major order.
Value constant(std::vector<int64_t> elements, const TensorType& type);
Value constant(std::vector<double> elements, const TensorType& type);

// A vector of int64.
inline Value constant(std::vector<int64_t> elements) {
  const TensorType type{{std::ssize(elements)}, DType::kInt64};
  return constant(std::move(elements), type);
}

}  // namespace moxie
