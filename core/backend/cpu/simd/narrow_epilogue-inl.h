// Carrying out a NarrowEpilogue. Highway includes this once for each target.
#if defined(MOXIE_NARROW_EPILOGUE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_NARROW_EPILOGUE_INL_H
#undef MOXIE_NARROW_EPILOGUE_INL_H
#else
#define MOXIE_NARROW_EPILOGUE_INL_H
#endif

#include <cstring>

#include "backend/cpu/simd/microkernel-inl.h"
#include "backend/cpu/simd/narrow_epilogue.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Floats>;
using BFloat16 = uint16_t;

// Elements of `T`, as floats and from floats. Those for bytes must be within their range.
template <class T>
HWY_INLINE Vector load_widened(const T* from) {
  const auto loaded = hn::LoadU(hn::Rebind<T, Floats>(), from);
  if constexpr (std::is_same_v<T, float>) {
    return loaded;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::BitCast(Floats(), hn::ShiftLeft<16>(hn::PromoteTo(Words(), loaded)));
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Words(), loaded));
  }
}

template <class T>
HWY_INLINE void store_narrowed(Vector y, T* to) {
  const hn::Rebind<T, Floats> d;
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(y, d, to);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
#if HWY_TARGET == HWY_AVX3
    hn::Vec<decltype(d)> rounded;
    asm("vcvtneps2bf16 %1, %0" : "=v"(rounded.raw) : "v"(y.raw));
    hn::StoreU(rounded, d, to);
#endif
  } else {
#if HWY_TARGET == HWY_AVX3
    // Highway's two would first bring the numbers into range again.
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm512_maskz_cvtepi32_epi8(-1, _mm512_maskz_cvtps_epi32(-1, y.raw)));
#else
    hn::StoreU(hn::DemoteTo(d, hn::NearestInt(y)), d, to);
#endif
  }
}

// A NarrowEpilogue and its operands, for one run. The bias is float32.
class NarrowFinisher {
 public:
  NarrowFinisher(const NarrowEpilogue& epilogue, const KernelArguments& arguments)
      : plain_(epilogue.steps, arguments),
        output_size_(size_of(epilogue.output)),
        residual_size_(plain_.residual ? size_of(epilogue.residual) : 0) {
    low_ = plain_.is_bounded ? plain_.alpha : -HUGE_VALF;
    high_ = plain_.is_bounded ? plain_.high : HUGE_VALF;
    if (epilogue.scales_input < 0) {
      finish_ = plain_.residual ? finish_as<BFloat16, BFloat16> : finish_as<void, BFloat16>;
      return;
    }
    int next = epilogue.scales_input;
    scales_ = arguments.input<float>(next++);
    if (plain_.residual && epilogue.residual != DType::kFloat32)
      residual_scale_ = *arguments.input<float>(next++);
    if (epilogue.output != DType::kFloat32) {
      factor_ = 1 / *arguments.input<float>(next);
      shift_ = static_cast<float>(epilogue.output_zero_point);
      const float least = epilogue.output == DType::kInt8 ? INT8_MIN : 0;
      const auto encoded = [&](float bound) {
        return std::fmin(std::fmax(bound * factor_ + shift_, least), least + UINT8_MAX);
      };
      std::tie(low_, high_) = std::minmax({encoded(low_), encoded(high_)});
    }
    finish_ = epilogue.output == DType::kUInt8  ? for_residual<uint8_t>(epilogue.residual)
              : epilogue.output == DType::kInt8 ? for_residual<int8_t>(epilogue.residual)
                                                : for_residual<float>(epilogue.residual);
  }

  // `sums` has kVectors for each row. Integers come as their bits.
  struct Tile {
    const Vector* sums;
    int64_t rows;
    int64_t vectors;
    int64_t corner;  // in the output
    int64_t column;
    int64_t columns;  // of the output
  };

  // While the products are being summed.
  void prefetch(const Tile& tile) const {
    for (int64_t r = 0, at = tile.corner; r < tile.rows; ++r, at += tile.columns) {
      const auto fetch = [&](const float* start, int64_t size) {
        for (int64_t byte = 0; byte < kPanelWidth * size;
             byte += kLineFloats * int64_t{sizeof(float)}) {
          __builtin_prefetch(reinterpret_cast<const char*>(start) + at * size + byte);
        }
      };
      fetch(plain_.output, output_size_);
      if (plain_.residual && plain_.residual != plain_.output)
        fetch(plain_.residual, residual_size_);
    }
  }

  void finish(const Tile& tile) const { finish_(*this, tile); }

 private:
  using Finish = void (*)(const NarrowFinisher&, const Tile&);

  template <class Output>
  static Finish for_residual(DType dtype) {
    if (dtype == DType::kUnknown) return finish_as<void, Output>;
    if (dtype == DType::kFloat32) return finish_as<float, Output>;
    return dtype == DType::kUInt8 ? finish_as<uint8_t, Output> : finish_as<int8_t, Output>;
  }

  // It takes a copy, since the compiler must assume that stores of bytes change anything else.
  template <class Residual, class Output>
  static void finish_as(const NarrowFinisher& given, const Tile& where) {
    const NarrowFinisher self = given;
    const Tile tile = where;
    for (int64_t v = 0; v < tile.vectors; ++v) {
      const int64_t column = tile.column + v * kLanes;
      const int64_t count = tile.columns - column;
      const Vector bias = self.plain_.bias_at(column, count);
      const Vector scale = self.scales_ ? load_up_to(self.scales_ + column, count) : bias;
      const auto* residual =
          reinterpret_cast<const std::conditional_t<std::is_void_v<Residual>, Output, Residual>*>(
              self.plain_.residual);
      Output* const output = reinterpret_cast<Output*>(self.plain_.output);
      int64_t at = tile.corner + v * kLanes;
      for (int64_t r = 0; r < tile.rows; ++r, at += tile.columns) {
        const Vector sum = tile.sums[r * kVectors + v];
        const Vector y =
            std::is_same_v<Output, BFloat16>
                ? hn::Add(sum, bias)
                : hn::MulAdd(hn::ConvertTo(Floats(), hn::BitCast(Words(), sum)), scale, bias);
        constexpr bool kAdds = !std::is_void_v<Residual>;
        if (HWY_LIKELY(count >= kLanes)) {
          self.put<kAdds>(y, kAdds ? residual + at : nullptr, output + at);
        } else {
          given.put_some<kAdds>(y, kAdds ? residual + at : nullptr, output + at, count);
        }
      }
    }
  }

  template <bool kAdds, class Residual, class Output>
  HWY_INLINE void put(Vector y, const Residual* residual, Output* to) const {
    const Floats d;
    if constexpr (kAdds) y = hn::MulAdd(load_widened(residual), hn::Set(d, residual_scale_), y);
    if (HWY_UNLIKELY(plain_.is_leaky))
      y = hn::IfThenElse(hn::Lt(y, hn::Zero(d)), hn::Mul(y, hn::Set(d, plain_.alpha)), y);
    if constexpr (sizeof(Output) == 1) y = hn::MulAdd(y, hn::Set(d, factor_), hn::Set(d, shift_));
    // With the bounds first, NaN passes through.
    store_narrowed(hn::Min(hn::Set(d, high_), hn::Max(hn::Set(d, low_), y)), to);
  }

  template <bool kAdds, class Residual, class Output>
  HWY_NOINLINE void put_some(Vector y, const Residual* residual, Output* to, int64_t count) const {
    Residual added[kLanes] = {};
    Output results[kLanes] = {};
    if constexpr (kAdds) std::copy_n(residual, count, added);
    put<kAdds>(y, added, results);
    std::copy_n(results, count, to);
  }

  Finisher plain_;  // its output and residual may be of other types
  int64_t output_size_;
  int64_t residual_size_;
  Finish finish_ = nullptr;
  const float* scales_ = nullptr;
  float residual_scale_ = 1;
  float factor_ = 1;
  float shift_ = 0;
  float low_;
  float high_;
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
