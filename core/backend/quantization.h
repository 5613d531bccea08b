// The primitives of 8-bit inference. A byte q stands for (q - zero_point) * scale.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// An elementwise primitive that stays apart from maps only so that a pass can find it.
struct Requantization : Primitive {
  int zero_point = 0;
  virtual Map as_map(DType output) const = 0;
};

// float32 data and a scale of one element give int8 or uint8. Halves go to even, and it saturates.
struct Quantize final : Requantization {
  std::string describe() const override { return fmt::format("quantize around {}", zero_point); }
  Map as_map(DType output) const override;
};

// int8 or uint8 data, and float32 scales that broadcast to it, give float32.
struct Dequantize final : Requantization {
  std::string describe() const override { return fmt::format("dequantize around {}", zero_point); }
  Map as_map(DType output) const override;
};

// A convolution of uint8 data with int8 weights, summed exactly. With no spatial axes it is the
// product with transposed weights. Only a pass makes one.
//
// After the epilogue's operands come a vector that the sums are multiplied by first, then the scale
// of a residual of bytes, whose zero point is part of the bias, and then that of an output of
// bytes.
struct IntegerConvolution final : Linear {
  // With longer sums, 32 bits could overflow.
  static constexpr int64_t kMostTerms = 1 << 16;

  Window window;
  int padding_value = 0;
  int output_zero_point = 0;

  int scales_input() const { return epilogue.residual_input() + epilogue.residual; }

  std::string describe() const override;
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override;
  std::optional<int> output_channel_axis(const Shape& /*weights*/) const override { return {}; }
  PrimitivePtr with_epilogue(const Epilogue& replacement) const override;
};

}  // namespace moxie::prim
