#include "ops/primitives/patches.h"

#include "backend/patches.h"
#include "base/error.h"
#include "ops/primitives/linear.h"

namespace moxie {
namespace {

Value apply_unfold(const Value& x, const Window& window, bool is_adjoint, const Shape& shape) {
  MOXIE_REQUIRE(is_floating(x.dtype()), "expected floating-point data, found {}", x.dtype());
  prim::Unfold primitive;
  primitive.window = window;
  primitive.is_adjoint = is_adjoint;
  return apply(share(primitive), {x}, {{shape, x.dtype()}}, [=](const Backward& backward) {
    return Values{
        apply_unfold(backward.gradient(), window, !is_adjoint, backward.inputs[0].shape())};
  })[0];
}

Values refuse_second_derivative(const Backward& /*backward*/) {
  fail(ErrorKind::kNotImplemented, "the second derivative of a correlation is not implemented");
}

}  // namespace

Shape unfolded_shape(const Shape& data, const Window& window) {
  MOXIE_REQUIRE(data.rank() == window.rank() + 2,
                "expected data of rank {} for kernel {}, found shape {}", window.rank() + 2,
                window.kernel, data);
  Shape shape{data[0], checked_multiply(data[1], window.kernel.product())};
  for (int axis = 0; axis < window.rank(); ++axis) {
    shape.push_back(window_positions(window, axis, data[axis + 2]));
  }
  return shape;
}

Value unfold(const Value& data, const Window& window) {
  return apply_unfold(data, window, false, unfolded_shape(data.shape(), window));
}

Value fold(const Value& unfolded, const Window& window, const Shape& shape) {
  MOXIE_REQUIRE(unfolded.shape() == unfolded_shape(shape, window),
                "expected windows of shape {}, found {}", unfolded_shape(shape, window),
                unfolded.shape());
  return apply_unfold(unfolded, window, true, shape);
}

Value correlate(const Value& a, const Value& b, const Window& window, bool multiplies) {
  Shape shape = unfolded_shape(b.shape(), window);
  shape[1] = b.extent(1);
  MOXIE_REQUIRE((window.pad == Dims{0, 0} && a.type() == TensorType{shape, b.dtype()}),
                "expected a pixel for each position of the window in {}, found {}", b.type(),
                a.type());
  shape[1] = window.kernel.product();
  prim::Correlate primitive;
  primitive.window = window;
  primitive.multiplies = multiplies;
  return apply(share(primitive), {a, b}, {{shape, a.dtype()}}, [=](const Backward& backward) {
    prim::Correlate gradient = primitive;
    gradient.is_gradient = true;
    const Values& in = backward.inputs;
    return apply(share(gradient), {in[0], in[1], backward.gradient()}, {in[0].type(), in[1].type()},
                 refuse_second_derivative);
  })[0];
}

}  // namespace moxie
