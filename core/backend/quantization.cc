#include "backend/quantization.h"

namespace moxie::prim {

Map Quantize::as_map(DType output) const {
  // A float32 sum of this size has no bits for a fraction, so adding it rounds to even.
  constexpr double kRounder = 3 << 22;
  const int least = output == DType::kInt8 ? INT8_MIN : 0;
  Map map;
  Expression& e = map.expression;
  int x = e.add({Function::kDivide, {e.input(0), e.input(1)}});
  x = e.add({Function::kMaximum, {x, e.constant(least - zero_point)}});
  x = e.add({Function::kMinimum, {x, e.constant(least + UINT8_MAX - zero_point)}});
  x = e.add({Function::kAdd, {x, e.constant(kRounder)}});
  e.results = {e.add({Function::kSubtract, {x, e.constant(kRounder - zero_point)}})};
  return map;
}

Map Dequantize::as_map(DType /*output*/) const {
  Map map;
  Expression& e = map.expression;
  int x = e.input(0);
  if (zero_point != 0) x = e.add({Function::kSubtract, {x, e.constant(zero_point)}});
  e.results = {e.add({Function::kMultiply, {x, e.input(1)}})};
  return map;
}

std::string IntegerConvolution::describe() const {
  Convolution real;
  real.window = window;
  real.epilogue = epilogue;
  return fmt::format("integer {}, padded with {}, output around {}", real.describe(), padding_value,
                     output_zero_point);
}

double IntegerConvolution::flops(std::span<const TensorType> in,
                                 std::span<const TensorType> out) const {
  return 2.0 * static_cast<double>(out[0].shape.count()) *
         static_cast<double>(in[1].shape.from(1).product());
}

PrimitivePtr IntegerConvolution::with_epilogue(const Epilogue& replacement) const {
  IntegerConvolution changed = *this;
  changed.epilogue = replacement;
  return share(changed);
}

}  // namespace moxie::prim
