// MXNet's .params and .nd files: a list of arrays, with or without names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/array.h"

namespace moxie {

struct NamedArrays {
  std::vector<Array> arrays;
  std::vector<std::string> names;  // one for each array, or none at all
};

// These read every version of the format, and safetensors, onto the CPU. `source` names the bytes
// in errors.
NamedArrays load_params(const std::string& path);
NamedArrays parse_params(std::span<const std::byte> bytes, std::string_view source);

// Atomic: a failure leaves the old file whole. A path that ends in .safetensors gets that format.
void save_params(const std::string& path, const NamedArrays& contents);

// One array as a bare record, which is how front ends pickle it.
std::string to_array_record(const Array& array);
Array parse_array_record(std::span<const std::byte> bytes, std::string_view source);

}  // namespace moxie
