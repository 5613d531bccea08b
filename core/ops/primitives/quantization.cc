#include "ops/primitives/quantization.h"

#include "backend/quantization.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

bool has_primitive(DType bytes, const Value& data, const Value& scale, int zero_point) {
  const int least = bytes == DType::kInt8 ? INT8_MIN : 0;
  return Tracer::current().device().is_host() && scale.dtype() == DType::kFloat32 &&
         (bytes == DType::kInt8 || bytes == DType::kUInt8) && zero_point >= least &&
         zero_point <= least + UINT8_MAX &&
         broadcast_shapes(data.shape(), scale.shape()) == data.shape();
}

template <class P>
Value convert(const Value& x, const Value& scale, int zero_point, DType dtype) {
  P primitive;
  primitive.zero_point = zero_point;
  return apply(share(primitive), {x, scale}, {{x.shape(), dtype}})[0];
}

}  // namespace

Value round_to_even(const Value& x) {
  return fuse_one(
      [&] { return select(equal(abs(x - trunc(x)), 0.5), 2 * round(x / 2), round(x)); });
}

Value quantize(const Value& x, const Value& scale, int zero_point, DType dtype) {
  if (x.dtype() == DType::kFloat32 && scale.shape().count() == 1 &&
      has_primitive(dtype, x, scale, zero_point)) {
    return convert<prim::Quantize>(x, reshape(scale, {}), zero_point, dtype);
  }
  return quantize(x, scale, full({{}, DType::kInt32}, zero_point), dtype);
}

Value dequantize(const Value& integers, const Value& scale, int zero_point) {
  if (has_primitive(integers.dtype(), integers, scale, zero_point)) {
    return convert<prim::Dequantize>(integers, scale, zero_point, DType::kFloat32);
  }
  return dequantize(integers, scale, full({{}, DType::kInt32}, zero_point));
}

Value quantize(const Value& x, const Value& scale, const Value& zero_points, DType dtype) {
  const DType real = compute_type(scale.dtype(), DType::kFloat32);
  const double least = dtype == DType::kInt8 ? INT8_MIN : 0;
  const Value steps = round_to_even(stop_gradient(cast(x, real) / cast(scale, real)));
  return cast(clip(steps + cast(zero_points, real), least, least + UINT8_MAX), dtype);
}

Value dequantize(const Value& integers, const Value& scale, const Value& zero_points) {
  const DType real = compute_type(scale.dtype(), DType::kFloat32);
  return (cast(integers, real) - cast(zero_points, real)) * cast(scale, real);
}

Value channel_scales(const Value& weights) {
  const Value reach = reduce(Reduction::kMaximum, abs(weights), other_axes({0}, weights.rank()));
  return fuse_one([&] { return select(reach, reach / INT8_MAX, 1); });
}

}  // namespace moxie
