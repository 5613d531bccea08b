#pragma once

#include <bit>

#include "array/array.h"

namespace moxie {

static_assert(std::endian::native == std::endian::little, "values are copied as they lie in files");

// A new array whose bytes come from a file. `fill` is not called if there are none.
inline Array filled_array(const TensorType& type, FunctionRef<void(std::span<std::byte>)> fill) {
  Array array(type);
  if (type.bytes() == 0) return array;
  array.write([&](std::span<std::byte> bytes) {
    fill(bytes);
    if (type.dtype != DType::kBool) return;
    // Kernels count on a bool being 0 or 1.
    for (std::byte& value : bytes) value = std::byte{value != std::byte{0}};
  });
  return array;
}

}  // namespace moxie
