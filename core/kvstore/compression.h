// Gradients in fewer bits.
#pragma once

#include <map>
#include <span>
#include <string>

#include "array/array.h"
#include "base/attributes.h"

namespace moxie::dist {

// For each array by name, the float32 errors of rounding that have yet to be sent.
using Residuals = std::map<std::string, Array, std::less<>>;

class Compression {
 public:
  // Compresses nothing.
  Compression() = default;
  // Options: type (none, 2bit or bf16) and threshold.
  explicit Compression(const AttributeMap& options);

  bool is_none() const { return kind_ == Kind::kNone; }
  // Arrays of float64 and of integers stay exact.
  bool applies_to(DType dtype) const;
  std::string describe() const;

  // The lossy step: leaves only numbers that `encode` keeps exactly. With two bits, what is lost
  // is added to the next array of this name.
  void round(std::span<float> numbers, const std::string& name, Residuals& residuals) const;

  // `terms` is how many rounded numbers each number is the sum of.
  int64_t encoded_bytes(int64_t count, int terms) const;
  void encode(std::span<const float> numbers, int terms, std::byte* code) const;
  void add_decoded(const std::byte* code, int terms, std::span<float> sums) const;

 private:
  enum class Kind { kNone, kTwoBits, kBFloat16 };

  Kind kind_ = Kind::kNone;
  float threshold_ = 0;
};

}  // namespace moxie::dist
