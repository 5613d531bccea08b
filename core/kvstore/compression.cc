#include "kvstore/compression.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace moxie::dist {
namespace {

struct Options {
  std::string type = "none";
  double threshold = 0.5;

  void declare(Schema& schema) {
    schema.attribute("type", type, "How gradients are compressed.")
        .choices({"2bit", "bf16", "none"});
    schema.attribute("threshold", threshold, "The one magnitude that two bits can stand for.");
  }
};

// To the nearest, and to the even one in a tie.
uint16_t to_bfloat16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  return (std::isnan(number) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// A sum of `terms` numbers of two bits is a multiple of the threshold, from -terms to terms. It is
// stored with `terms` added, in the first of 2, 4, 8, 16 and 32 bits that is enough.
int bits_for(int terms) { return std::bit_ceil(unsigned(std::bit_width(2U * terms))); }

// Codes fill whole words, the lowest bits first.
using Word = uint64_t;
constexpr int kWordBits = 64;

}  // namespace

Compression::Compression(const AttributeMap& options) {
  const auto given = parse_attributes<Options>(options);
  kind_ = given.type == "2bit" ? Kind::kTwoBits : given.type == "bf16" ? Kind::kBFloat16 : kind_;
  threshold_ = static_cast<float>(given.threshold);
  MOXIE_REQUIRE(threshold_ > 0 && std::isnormal(threshold_), ErrorKind::kValue,
                "expected a finite threshold above 0, found {}", given.threshold);
}

bool Compression::applies_to(DType dtype) const {
  return !is_none() && is_floating(dtype) && dtype != DType::kFloat64;
}

std::string Compression::describe() const {
  if (kind_ == Kind::kTwoBits) return fmt::format("2bit {}", threshold_);
  return is_none() ? "none" : "bf16";
}

void Compression::round(std::span<float> numbers, const std::string& name,
                        Residuals& residuals) const {
  if (kind_ == Kind::kBFloat16) {
    for (float& number : numbers) number = from_bfloat16(to_bfloat16(number));
    return;
  }
  Array& residual = residuals[name];
  const TensorType type{Shape{std::ssize(numbers)}};
  if (residual.type() != type) residual = Array::zeros(type);
  residual.write([&](std::span<std::byte> bytes) {
    auto* const errors = reinterpret_cast<float*>(bytes.data());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const float due = errors[i] + numbers[i];
      numbers[i] = threshold_ * static_cast<float>((due >= threshold_) - (due <= -threshold_));
      errors[i] = due - numbers[i];
    }
  });
}

int64_t Compression::encoded_bytes(int64_t count, int terms) const {
  if (kind_ == Kind::kBFloat16) return count * int64_t{sizeof(uint16_t)};
  return ceil_div(count, kWordBits / bits_for(terms)) * int64_t{sizeof(Word)};
}

void Compression::encode(std::span<const float> numbers, int terms, std::byte* code) const {
  if (kind_ == Kind::kBFloat16) {
    std::ranges::transform(numbers, reinterpret_cast<uint16_t*>(code), to_bfloat16);
    return;
  }
  const int bits = bits_for(terms);
  const float scale = 1 / threshold_;
  const float offset = static_cast<float>(terms) + 0.5F;  // so that truncating rounds
  for (size_t i = 0; i < numbers.size(); code += sizeof(Word)) {
    Word word = 0;
    for (int shift = 0; shift < kWordBits && i < numbers.size(); shift += bits) {
      word |= Word{static_cast<uint32_t>(numbers[i++] * scale + offset)} << shift;
    }
    std::memcpy(code, &word, sizeof word);
  }
}

void Compression::add_decoded(const std::byte* code, int terms, std::span<float> sums) const {
  if (kind_ == Kind::kBFloat16) {
    const auto* halves = reinterpret_cast<const uint16_t*>(code);
    for (float& sum : sums) sum += from_bfloat16(*halves++);
    return;
  }
  const int bits = bits_for(terms);
  const Word mask = (Word{1} << bits) - 1;
  for (size_t i = 0; i < sums.size(); code += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, code, sizeof word);
    for (int shift = 0; shift < kWordBits && i < sums.size(); shift += bits) {
      sums[i++] += threshold_ * static_cast<float>(static_cast<int>(word >> shift & mask) - terms);
    }
  }
}

}  // namespace moxie::dist
