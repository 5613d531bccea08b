// The conversions that mixed precision and quantized graphs spend their time on, for each target.
#include <bit>
#include <cmath>

#include "backend/cpu/simd/movers.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/narrow_movers.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

using enum DType;

HWY_INLINE float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// To the nearest, and halves to even. NaN stays NaN.
HWY_INLINE uint16_t to_bfloat16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return (std::isnan(x) ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

template <class Byte>
HWY_INLINE float from_byte(Byte byte) {
  return byte;
}

// The lowest byte of truncate_to_integer(x). Floats beyond int32 are multiples of 256.
HWY_INLINE uint8_t to_byte(float x) {
  return static_cast<int32_t>(std::abs(x) < 0x1p31F ? x : x >= 0x1p63F ? -1 : 0);
}

template <DType kFrom, DType kTo, class From, class To, To (*kConvert)(From)>
void move(std::byte* to, TileStrides to_strides, const std::byte* from, TileStrides from_strides,
          int64_t rows, int64_t columns) {
  if (to_strides.column != sizeof(To) || from_strides.column != sizeof(From)) {
    return portable_mover(kFrom, kTo)(to, to_strides, from, from_strides, rows, columns);
  }
  for (int64_t row = 0; row < rows; ++row) {
    auto* const out = reinterpret_cast<To*>(to + row * to_strides.row);
    const auto* const in = reinterpret_cast<const From*>(from + row * from_strides.row);
    MOXIE_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < columns; ++i) out[i] = kConvert(in[i]);
  }
}

Mover find_mover(DType from, DType to) {
  if (to == kFloat32 && from == kBFloat16)
    return move<kBFloat16, kFloat32, uint16_t, float, from_bfloat16>;
  if (to == kFloat32 && from == kUInt8) return move<kUInt8, kFloat32, uint8_t, float, from_byte>;
  if (to == kFloat32 && from == kInt8) return move<kInt8, kFloat32, int8_t, float, from_byte>;
  if (from == kFloat32 && to == kBFloat16)
    return move<kFloat32, kBFloat16, float, uint16_t, to_bfloat16>;
  if (from == kFloat32 && (to == kUInt8 || to == kInt8))
    return move<kFloat32, kUInt8, float, uint8_t, to_byte>;
  return portable_mover(from, to);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(find_mover);

Mover mover(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(find_mover)(from, to); }

}  // namespace moxie::cpu
#endif
