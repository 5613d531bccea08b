// Matrix products, and Fourier transforms as such products.
#include "ops/onnx/products.h"

#include <numbers>

#include "ops/onnx/padding.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

Values general_product(const Call& c) {
  require_rank(c[1].shape(), 2, 2);
  const auto factor = [&](size_t i, const char* flag) {
    return c.flag(flag) && c[i].rank() > 1 ? flipped(c.real(i)) : c.real(i);
  };
  const auto times = [&](const char* name, const Value& x) {
    return c.number(name, 1) == 1 ? x : x * c.number(name);
  };
  const Value y = times("alpha", matrix_product(factor(0, "transA"), factor(1, "transB")));
  return {c.has(2) && c.number("beta", 1) != 0
              ? y + broadcast_to(times("beta", c.real(2)), y.shape())
              : y};
}

Values einstein_sum(const Call& c) {
  Values factors;
  for (size_t i = 0; i < c.size(); ++i) factors.push_back(c.real(i));
  return delegate("_npi_einsum",
                  {{"subscripts", c.text("equation")}, {"num_args", std::to_string(c.size())}},
                  factors);
}

Values determinants(const Call& c) {
  require_square(c[0]);
  return {reshape(determinant(c.real(0)).value, without_axes(c[0].shape(), {-2, -1}))};
}

struct Transform {
  int64_t length;
  int64_t outputs;
  bool is_inverse = false;
  bool has_half_spectrum = false;  // as its input, so that the result is real
};

// Along the last axis but one. The last has the real part, and perhaps the imaginary one.
Value fourier(const Value& x, const Transform& transform) {
  MOXIE_REQUIRE(transform.length > 0 && (x.extent(-1) == 1 || x.extent(-1) == 2),
                "expected a length above 0 and a last axis of 1 or 2, found {} and shape {}",
                transform.length, x.shape());
  const int64_t inputs = std::min(
      x.extent(-2), transform.has_half_spectrum ? transform.length / 2 + 1 : transform.length);
  const auto length = static_cast<double>(transform.length);
  const Value terms = iota(inputs, DType::kFloat64);
  const Value angles =
      modulo(along_axis(iota(transform.outputs, DType::kFloat64), 0, 2) * terms, length) *
      ((transform.is_inverse ? 2 : -2) * std::numbers::pi / length);
  Value weights = full({{}, DType::kFloat64}, transform.is_inverse ? 1 / length : 1);
  if (transform.has_half_spectrum)
    weights = weights * (2 - equal(terms, 0) - equal(terms * 2, length));
  const Value used = slice_axis(x, -2, 0, inputs);
  const Value by_cosines = matmul(cast(cos(angles) * weights, x.dtype()), used);
  const Value by_sines = matmul(cast(sin(angles) * weights, x.dtype()), used);
  const auto part = [](const Value& y, int i) { return slice_axis(y, -1, i, 1); };
  const bool is_complex = x.extent(-1) == 2;
  Value real = is_complex ? part(by_cosines, 0) - part(by_sines, 1) : by_cosines;
  if (transform.has_half_spectrum) return real;
  return concatenate({real, is_complex ? part(by_sines, 0) + part(by_cosines, 1) : by_sines}, -1);
}

Values discrete_transform(const Call& c) {
  require_rank(c[0].shape(), 2);
  const int axis = normalize_axis(
      c.has(2) ? c.known_integer(2) : c.integer("axis", c.opset < 20 ? 1 : -2), c[0].rank());
  Transform transform{.is_inverse = c.flag("inverse"),
                      .has_half_spectrum = c.flag("inverse") && c.flag("onesided")};
  const int64_t extent = c[0].extent(axis);
  transform.length = c.has(1)                      ? c.known_integer(1)
                     : transform.has_half_spectrum ? 2 * (extent - 1)
                                                   : extent;
  transform.outputs =
      c.flag("onesided") && !transform.is_inverse ? transform.length / 2 + 1 : transform.length;
  return {move_axis(fourier(move_axis(c.real(0), axis, -2), transform), -2, axis)};
}

Values short_time_transform(const Call& c) {
  require_rank(c[0].shape(), 3, 3);
  const int64_t step = c.known_integer(1);
  const int64_t length = c.has(3) ? c.known_integer(3) : c[2].extent(0);
  MOXIE_REQUIRE(step > 0 && length > 0 && length <= c[0].extent(1),
                "expected frames within {} samples, found a length of {} and a step of {}",
                c[0].extent(1), length, step);
  const Value starts =
      iota((c[0].extent(1) - length) / step + 1, DType::kInt64) * static_cast<double>(step);
  Value frames = take(c.real(0), along_axis(starts, 0, 2) + iota(length, DType::kInt64), 1);
  if (c.has(2)) frames = frames * along_axis(c.real(2), 0, 2);
  return {fourier(frames, {length, c.flag("onesided", true) ? length / 2 + 1 : length})};
}

const Define definitions{
    {"MatMul", [](const Call& c) { return Values{matrix_product(c.real(0), c.real(1))}; }},
    {"Gemm", general_product, "alpha beta transA transB"},
    {"Einsum", einstein_sum, "equation"},
    {"Det", determinants},
    {"DFT", discrete_transform, "axis inverse onesided", like<0>, {1, 2}},
    {"STFT", short_time_transform, "onesided", like<0>, {1, 3}},
};

}  // namespace

Value matrix_product(const Value& a, const Value& b) {
  for (const Value& factor : {a, b}) require_rank(factor.shape(), 1);
  if (b.rank() > 2) {
    const Value y = matmul(a.rank() == 1 ? along_axis(a, 1, 2) : a, b);
    return a.rank() == 1 ? reshape(y, without_axes(y.shape(), {-2})) : y;
  }
  // All rows at once, so that weights are packed once.
  Shape shape = without_axes(a.shape(), {-1});
  const Value y =
      matmul(reshape(a, {shape.count(), a.extent(-1)}), b.rank() == 1 ? along_axis(b, 0, 2) : b);
  shape.append(b.shape().from(1));
  return reshape(y, shape);
}

}  // namespace moxie::onnx_ops
