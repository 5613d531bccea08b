#pragma once

// Highway 1.0.3 cuts the bits off, where later releases round.
#define BF16FromF32 UnusedBF16FromF32
#include_next <hwy/base.h>
#undef BF16FromF32

#include <bit>

namespace hwy {
namespace backports {

#ifdef __aarch64__
using Half = __fp16;
#else
using Half = _Float16;
#endif

inline float F32FromF16(float16_t value) { return std::bit_cast<Half>(value); }
inline float16_t F16FromF32(float value) { return std::bit_cast<float16_t>(Half(value)); }

inline bfloat16_t BF16FromF32(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = value != value ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
  return std::bit_cast<bfloat16_t>(static_cast<uint16_t>(rounded >> 16));
}

}  // namespace backports
using namespace backports;
}  // namespace hwy
