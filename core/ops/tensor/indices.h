// What operators that take or give indices have in common.
#pragma once

#include "ops/primitives/elementwise.h"
#include "ops/tensor/common.h"

namespace moxie {

// Makes these inputs and one output agree, and leaves the dtypes of the others, the indices, free.
inline void share_type(TypeFacts& types, std::initializer_list<size_t> inputs, size_t output = 0) {
  for (const size_t input : inputs) types.set_output(output, types.input(input));
  for (const size_t input : inputs) types.set_input(input, types.output(output));
}

// Indices below `extent` in the dtype that the user asked for, which must not round them.
inline Value indices_as(DType dtype, const Value& indices, int64_t extent) {
  const int64_t largest = dtype == DType::kUInt8     ? UINT8_MAX
                          : dtype == DType::kFloat16 ? 1 << 11
                          : dtype == DType::kFloat32 ? 1 << 24
                          : dtype == DType::kInt32   ? INT32_MAX
                                                     : INT64_MAX;
  MOXIE_REQUIRE(extent - 1 <= largest,
                "attribute 'dtype': expected a type that holds indices up to {}, found {}",
                extent - 1, dtype);
  return cast(indices, dtype);
}

}  // namespace moxie
