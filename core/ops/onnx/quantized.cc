// Operators on integers that stand for real numbers.
#include "ops/onnx/products.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/quantization.h"
#include "ops/primitives/reduce.h"

namespace moxie::onnx_ops {
namespace {

using enum DType;

// Scales or zero points for the whole of `x`, for each slice along the axis, or for blocks on it.
Value spread(const Value& parameter, const Value& x, int64_t axis, int64_t block = 0) {
  if (parameter.shape().count() == 1) return reshape(parameter, {});
  if (block <= 0)
    return parameter.rank() == 1 ? along_axis(parameter, normalize_axis(axis, x.rank()), x.rank())
                                 : parameter;
  const Value blocks = iota(x.extent(axis), kInt64) / static_cast<double>(block);
  return take(parameter, checked_indices(blocks, parameter.extent(axis), "a blocked quantization"),
              axis);
}

// Some data's scale, which is the operand before its zero point.
struct Encoding {
  const Call& c;
  size_t scale;
  int64_t axis;

  // A number if all zero points are the same, which lets products be done in integers.
  template <class Convert>
  Value apply_to(const Value& x, const Convert& convert) const {
    const int64_t block = c.integer("block_size", 0);
    const Value scales = spread(c.real(scale), x, axis, block);
    const Integers zeros = c.has(scale + 1) ? c.known_integers(scale + 1) : Integers{0};
    if (!zeros.empty() && std::ranges::count(zeros, zeros[0]) == std::ssize(zeros) &&
        std::in_range<int>(zeros[0])) {
      return convert(scales, static_cast<int>(zeros[0]));
    }
    return convert(scales, spread(c[scale + 1], x, axis, block));
  }

  Value decode(const Value& x) const {
    return apply_to(
        x, [&](const Value& scales, const auto& zero) { return dequantize(x, scales, zero); });
  }
  Value encode(const Value& x) const {
    MOXIE_REQUIRE(c.result_type() != kInt32 && c.result_type() != kInt64,
                  "expected results of 8 bits, found {}", c.result_type());
    return apply_to(x, [&](const Value& scales, const auto& zero) {
      return quantize(x, scales, zero, c.result_type());
    });
  }
};

DType encoded_type(const Attributes& node, std::span<const DType> operands, size_t /*result*/) {
  return operands.size() > 2 ? operands[2] : node.dtype("output_dtype", kUInt8);
}

DType decoded_type(const Attributes& node, std::span<const DType> operands, size_t result) {
  return node.dtype("output_dtype", like<1>(node, operands, result));
}

Values quantize_dynamically(const Call& c) {
  const Value x = stop_gradient(c.real(0));
  const auto end = [&](Reduction reduction) {
    return reshape(reduce(reduction, x, Dims::range(x.rank())), {});
  };
  const Value least = minimum(end(Reduction::kMinimum), 0);
  const Value width = maximum(end(Reduction::kMaximum), 0) - least;
  const Value scale = select(width, width / UINT8_MAX, 1);
  const Value zero = round_to_even(clip(-least / scale, 0, UINT8_MAX));
  return {quantize(x, scale, zero, kUInt8), scale, zero};
}

DType dynamic_types(const Attributes& /*node*/, std::span<const DType> /*operands*/,
                    size_t result) {
  return result == 1 ? kFloat32 : kUInt8;
}

// In float64, where sums of products of bytes are exact.
Value centered(const Call& c, size_t operand, int64_t axis) {
  const Value x = cast(c[operand], kFloat64);
  return c.has(operand + 2) ? x - spread(cast(c[operand + 2], kFloat64), x, axis) : x;
}

Values quantized_product(const Call& c) {
  return {Encoding{c, 6, -1}.encode(
      matrix_product(Encoding{c, 1, -2}.decode(c[0]), Encoding{c, 4, -1}.decode(c[3])))};
}

Values quantized_convolution(const Call& c) {
  Value y = convolution(c, Encoding{c, 1, 1}.decode(c[0]), Encoding{c, 4, 0}.decode(c[3]));
  if (c.has(8)) y = y + along_axis(cast(c[8], y.dtype()) * c.real(1) * c.real(4), 1, y.rank());
  return {Encoding{c, 6, 1}.encode(y)};
}

constexpr std::string_view kWindow = "auto_pad dilations group kernel_shape pads strides";

const Define definitions{
    {"QuantizeLinear",
     [](const Call& c) { return Values{Encoding{c, 1, c.integer("axis", 1)}.encode(c.real(0))}; },
     "axis block_size output_dtype precision saturate",
     encoded_type,
     {2}},
    {"DequantizeLinear",
     [](const Call& c) { return Values{Encoding{c, 1, c.integer("axis", 1)}.decode(c[0])}; },
     "axis block_size output_dtype",
     decoded_type,
     {2}},
    {"DynamicQuantizeLinear", quantize_dynamically, "", dynamic_types},
    {"MatMulInteger",
     [](const Call& c) { return Values{matrix_product(centered(c, 0, -2), centered(c, 1, -1))}; },
     "", always<kInt32>},
    {"ConvInteger",
     [](const Call& c) { return Values{convolution(c, centered(c, 0, 1), centered(c, 1, 0))}; },
     kWindow, always<kInt32>},
    {"QLinearMatMul", quantized_product, "", like<7>, {2, 5, 7}},
    {"QLinearConv", quantized_convolution, kWindow, like<7>, {2, 5, 7}},
};

}  // namespace
}  // namespace moxie::onnx_ops
