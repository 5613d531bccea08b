#include "backend/cpu/simd/movers.h"

#include <hwy/base.h>

#include <cstring>

#include "base/error.h"

namespace moxie::cpu {
namespace {

// A file may hold any byte where a bool belongs.
struct Boolean {
  uint8_t byte;
};

template <class T>
auto widen(T value) {
  if constexpr (std::is_same_v<T, hwy::float16_t>) {
    return hwy::F32FromF16(value);
  } else if constexpr (std::is_same_v<T, hwy::bfloat16_t>) {
    return hwy::F32FromBF16(value);
  } else if constexpr (std::is_same_v<T, Boolean>) {
    return value.byte != 0 ? 1 : 0;
  } else {
    return value;
  }
}

template <class To, class From>
To convert(From from) {
  const auto value = widen(from);
  if constexpr (std::is_same_v<To, hwy::float16_t>) {
    return hwy::F16FromF32(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, hwy::bfloat16_t>) {
    return hwy::BF16FromF32(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {value != 0};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<decltype(widen(from))>) {
    return static_cast<To>(truncate_to_integer(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void move(std::byte* to, TileStrides to_strides, const std::byte* from, TileStrides from_strides,
          int64_t rows, int64_t columns) {
  const int64_t to_step = to_strides.column / int64_t{sizeof(To)};
  const int64_t from_step = from_strides.column / int64_t{sizeof(From)};
  for (int64_t row = 0; row < rows; ++row) {
    auto* out = reinterpret_cast<To*>(to + row * to_strides.row);
    const auto* in = reinterpret_cast<const From*>(from + row * from_strides.row);
    if (to_step == 1 && from_step == 0) {
      std::fill_n(out, columns, convert<To>(*in));
    } else if (to_step != 1 || from_step != 1) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns; ++i) out[i * to_step] = convert<To>(in[i * from_step]);
    } else if constexpr (std::is_same_v<From, To>) {
      std::memmove(out, in, columns * sizeof(To));
    } else {
      for (int64_t i = 0; i < columns; ++i) out[i] = convert<To>(in[i]);
    }
  }
}

template <class Compute, class Other>
Mover either_way(bool to_compute) {
  return to_compute ? move<Other, Compute> : move<Compute, Other>;
}

template <class Compute>
Mover with_compute_type(DType other, bool to_compute) {
  switch (other) {
    case DType::kFloat32:
      return either_way<Compute, float>(to_compute);
    case DType::kFloat64:
      return either_way<Compute, double>(to_compute);
    case DType::kFloat16:
      return either_way<Compute, hwy::float16_t>(to_compute);
    case DType::kBFloat16:
      return either_way<Compute, hwy::bfloat16_t>(to_compute);
    case DType::kUInt8:
      return either_way<Compute, uint8_t>(to_compute);
    case DType::kInt8:
      return either_way<Compute, int8_t>(to_compute);
    case DType::kInt32:
      return either_way<Compute, int32_t>(to_compute);
    case DType::kInt64:
      return either_way<Compute, int64_t>(to_compute);
    case DType::kBool:
      return either_way<Compute, Boolean>(to_compute);
    case DType::kUnknown:
      break;
  }
  fail("expected a known dtype");
}

}  // namespace

Mover portable_mover(DType from, DType to) {
  if (from == to && size_of(to) == 1) return move<uint8_t, uint8_t>;
  if (from == to && size_of(to) == 2) return move<uint16_t, uint16_t>;
  if (from == to && to == DType::kInt32) return move<int32_t, int32_t>;
  const bool to_compute = to == compute_type(to);
  const DType compute = to_compute ? to : from;
  const DType other = to_compute ? from : to;
  if (compute == DType::kFloat32) return with_compute_type<float>(other, to_compute);
  if (compute == DType::kFloat64) return with_compute_type<double>(other, to_compute);
  return with_compute_type<int64_t>(other, to_compute);
}

}  // namespace moxie::cpu
