#include "ops/primitives/regions.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

constexpr int kYInput = 2;
constexpr int kXInput = 3;

// A primitive's inputs, with the places as vectors.
struct Operands {
  Values values;
  TensorType flat_result;
  Shape result;

  Operands(const Value& images, const Value& image, Values places) : values{images} {
    MOXIE_REQUIRE(
        images.rank() == 4 && images.dtype() == compute_type(images.dtype(), DType::kFloat32),
        "expected images of rank 4 in float32 or float64, found {}", images.type());
    for (Value& part : places) part = cast(part, images.dtype());
    places.insert(places.begin(), cast(image, DType::kInt64));
    for (const Value& part : places) result = broadcast_shapes(result, part.shape());
    const int64_t count = result.count();
    for (const Value& part : places) values.push_back(reshape(broadcast_to(part, result), {count}));
    flat_result = {{count, images.extent(3)}, images.dtype()};
    result.push_back(images.extent(3));
  }
};

Value apply_interpolate(const prim::Interpolate& primitive, const Values& inputs,
                        const TensorType& output);

// The primitive is linear in input 0, and its own derivative by a coordinate, so any order works.
Values interpolate_gradient(const prim::Interpolate& primitive, const Backward& backward) {
  const Value g = backward.gradient();
  const Value& images = primitive.is_adjoint ? g : backward.inputs[0];
  const Value& samples = primitive.is_adjoint ? backward.inputs[0] : g;
  Values inputs = backward.inputs;
  Values gradients(inputs.size());
  if (backward.needed[0]) {
    prim::Interpolate adjoint = primitive;
    adjoint.is_adjoint = !primitive.is_adjoint;
    inputs[0] = g;
    gradients[0] = apply_interpolate(adjoint, inputs, backward.inputs[0].type());
  }
  inputs[0] = images;
  for (const int i : {kYInput, kXInput}) {
    prim::Interpolate derivative = primitive;
    derivative.is_adjoint = false;
    const bool vanishes = std::exchange(i == kYInput ? derivative.by_y : derivative.by_x, true);
    if (vanishes || !backward.needed[i]) continue;
    const Value slopes = apply_interpolate(derivative, inputs, samples.type());
    gradients[i] =
        reshape(fused_sums({1}, [&] { return Values{slopes * samples}; })[0], inputs[i].shape());
  }
  return gradients;
}

Value apply_interpolate(const prim::Interpolate& primitive, const Values& inputs,
                        const TensorType& output) {
  return apply(share(primitive), inputs, {output}, [primitive](const Backward& backward) {
    return interpolate_gradient(primitive, backward);
  })[0];
}

Value interpolate_at(const Operands& operands, Border border) {
  prim::Interpolate primitive;
  primitive.border = border;
  return reshape(apply_interpolate(primitive, operands.values, operands.flat_result),
                 operands.result);
}

Values box_maximum_gradient(const Backward& backward) {
  const Value& images = backward.inputs[0];
  const Shape pixels{images.shape().slice(0, 3).product(), images.extent(3)};
  const Value zeros = background({pixels, images.dtype()});
  return {reshape(scatter_add(zeros, backward.outputs[1], backward.gradient(), 0), images.shape())};
}

}  // namespace

Value interpolate(const Value& images, const Value& image, const Point& at, Border border) {
  return interpolate_at({images, image, {at.y, at.x}}, border);
}

Value interpolate(const Value& images, const Value& image, const Point& first,
                  const Lattice& lattice, Border border) {
  const auto& [rows, columns, down, across] = lattice;
  return interpolate_at(
      {images, image, {first.y, first.x, rows, columns, down.y, down.x, across.y, across.x}},
      border);
}

Maximum box_maximum(const Value& images, const Value& image, const Point& begin, const Point& end) {
  const Operands operands(images, image, {begin.y, begin.x, end.y, end.x});
  const int64_t pixels = images.shape().slice(0, 3).product();
  MOXIE_REQUIRE(pixels <= INT32_MAX, "expected a batch of at most {} pixels, found {}", INT32_MAX,
                pixels);
  const TensorType& type = operands.flat_result;
  const Values found = apply(share(prim::BoxMaximum{}), operands.values,
                             {type, {type.shape, DType::kInt32}}, box_maximum_gradient);
  return {reshape(found[0], operands.result), reshape(found[1], operands.result)};
}

}  // namespace moxie
