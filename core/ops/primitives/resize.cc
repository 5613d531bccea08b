#include "ops/primitives/resize.h"

#include <cmath>

#include "base/error.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

Value apply_resize(const prim::Resize& primitive, const Value& x, const Shape& shape) {
  return apply(share(primitive), {x}, {{shape, x.dtype()}}, [primitive](const Backward& backward) {
    prim::Resize adjoint = primitive;
    adjoint.is_adjoint = !primitive.is_adjoint;
    return Values{apply_resize(adjoint, backward.gradient(), backward.inputs[0].shape())};
  })[0];
}

// The nearest integer that `dtype` can hold.
Value saturating_cast(const Value& x, DType dtype) {
  const double range =
      dtype == DType::kBool ? 2 : std::exp2(8 * static_cast<double>(size_of(dtype)));
  const double least = dtype == DType::kUInt8 || dtype == DType::kBool ? 0 : -range / 2;
  const double most = std::floor(std::nextafter(least + range, 0));
  return fuse_one([&] { return cast(clip(round(x), least, most), dtype); });
}

}  // namespace

Value resize(const Value& images, const Dims& size, Interpolation vertical,
             Interpolation horizontal) {
  const Shape& shape = images.shape();
  MOXIE_REQUIRE(shape.rank() == 4 && !shape.from(2).contains(0),
                "expected images with pixels, found a height and width of {}", shape.from(2));
  prim::Resize primitive;
  primitive.vertical = vertical;
  primitive.horizontal = horizontal;
  const Shape resized{shape[0], shape[1], size[0], size[1]};
  if (is_floating(images.dtype()) || images.dtype() == DType::kUInt8) {
    return apply_resize(primitive, images, resized);
  }
  return saturating_cast(apply_resize(primitive, cast(images, DType::kFloat64), resized),
                         images.dtype());
}

}  // namespace moxie
