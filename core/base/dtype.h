// Element types, and the shape-and-type pair that describes a tensor.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/shape.h"

namespace moxie {

// The numbers are MXNet's: they appear in files and in the ABI.
enum class DType : int {
  kUnknown = -1,
  kFloat32 = 0,
  kFloat64 = 1,
  kFloat16 = 2,
  kUInt8 = 3,
  kInt32 = 4,
  kInt8 = 5,
  kInt64 = 6,
  kBool = 7,
  kBFloat16 = 12,
};

// These two throw for a code or name that is not a supported type; -1 is not one.
DType dtype_from_code(int64_t code);
DType dtype_from_name(std::string_view name);

// "float32" and so on.
std::string_view format_as(DType dtype);
int64_t size_of(DType dtype);
bool is_floating(DType dtype);

struct TensorType {
  Shape shape;
  DType dtype = DType::kFloat32;

  int64_t bytes() const { return checked_multiply(shape.count(), size_of(dtype)); }
  bool operator==(const TensorType&) const = default;
};

// "float32 (2, 3)".
std::string format_as(const TensorType& type);

}  // namespace moxie
