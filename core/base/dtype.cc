#include "base/dtype.h"

#include "base/error.h"

namespace moxie {
namespace {

struct Entry {
  DType dtype;
  std::string_view name;
  int64_t size;
  bool floating;
};

constexpr Entry kTypes[] = {
    {DType::kFloat32, "float32", 4, true},   {DType::kFloat64, "float64", 8, true},
    {DType::kFloat16, "float16", 2, true},   {DType::kUInt8, "uint8", 1, false},
    {DType::kInt32, "int32", 4, false},      {DType::kInt8, "int8", 1, false},
    {DType::kInt64, "int64", 8, false},      {DType::kBool, "bool", 1, false},
    {DType::kBFloat16, "bfloat16", 2, true},
};

const Entry& entry_for(int64_t code) {
  for (const Entry& entry : kTypes) {
    if (static_cast<int>(entry.dtype) == code) return entry;
  }
  fail("expected a dtype code from 0 to 7, or 12, found {}", code);
}

}  // namespace

DType dtype_from_code(int64_t code) { return entry_for(code).dtype; }

DType dtype_from_name(std::string_view name) {
  for (const Entry& entry : kTypes) {
    if (entry.name == name) return entry.dtype;
  }
  fail("expected the name of a dtype, such as float32, found '{}'", name);
}

std::string_view format_as(DType dtype) {
  return dtype == DType::kUnknown ? "unknown" : entry_for(static_cast<int>(dtype)).name;
}

int64_t size_of(DType dtype) { return entry_for(static_cast<int>(dtype)).size; }

bool is_floating(DType dtype) { return entry_for(static_cast<int>(dtype)).floating; }

std::string format_as(const TensorType& type) {
  return fmt::format("{} {}", type.dtype, type.shape);
}

}  // namespace moxie
