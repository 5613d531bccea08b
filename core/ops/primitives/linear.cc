#include "ops/primitives/linear.h"

#include "base/error.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

void require_floating_pair(const Value& a, const Value& b) {
  MOXIE_REQUIRE(a.dtype() == b.dtype() && is_floating(a.dtype()),
                "expected operands of one floating-point dtype, found {} and {}", a.dtype(),
                b.dtype());
}

Shape convolved_shape(const Shape& data, const Shape& weights, const Window& window,
                      int64_t groups) {
  const int rank = window.rank() + 2;
  MOXIE_REQUIRE(data.rank() == rank && weights.rank() == rank && weights.from(2) == window.kernel,
                "expected data and weights of rank {} for kernel {}, found shapes {} and {}", rank,
                window.kernel, data, weights);
  MOXIE_REQUIRE(data[1] == checked_multiply(weights[1], groups) && weights[0] % groups == 0,
                "weights of shape {} in {} groups do not fit data of shape {}", weights, groups,
                data);
  Shape output{data[0], weights[0]};
  for (int axis = 0; axis < window.rank(); ++axis) {
    output.push_back(window_positions(window, axis, data[axis + 2]));
  }
  return output;
}

template <class P>
PrimitivePtr windowed(const Window& window, int64_t groups) {
  P primitive;
  primitive.window = window;
  primitive.groups = groups;
  return share(primitive);
}

// The three convolution primitives are each other's gradients, to any order.
Value weight_gradient(const Value& data, const Value& g, const Window& window, int64_t groups,
                      const Shape& shape) {
  const auto rule = [=](const Backward& backward) {
    const Value& x = backward.inputs[0];
    const Value h = backward.gradient();
    return Values{backward.needed[0]
                      ? convolve_transposed(backward.inputs[1], h, window, groups, x.shape())
                      : Value(),
                  backward.needed[1] ? convolve(x, h, window, groups) : Value()};
  };
  return apply(windowed<prim::ConvolutionWeightGradient>(window, groups), {data, g},
               {{shape, data.dtype()}}, rule)[0];
}

}  // namespace

Value matmul(const Value& a, const Value& b) {
  require_floating_pair(a, b);
  MOXIE_REQUIRE(a.rank() >= 2 && b.rank() >= 2 && a.extent(-1) == b.extent(-2),
                "expected matrices (M, K) and (K, N), found shapes {} and {}", a.shape(),
                b.shape());
  const Shape batch =
      broadcast_shapes(a.shape().slice(0, a.rank() - 2), b.shape().slice(0, b.rank() - 2));
  const auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.append({rows, columns});
    return shape;
  };
  const Values operands = {broadcast_to(a, batched(a.extent(-2), a.extent(-1))),
                           broadcast_to(b, batched(b.extent(-2), b.extent(-1)))};
  const auto rule = [](const Backward& backward) {
    const auto flipped = [](const Value& x) { return swap_axes(x, -1, -2); };
    const Value g = backward.gradient();
    // Layers multiply by transposed weights, whose gradient this order makes row-major.
    return Values{backward.needed[0] ? matmul(g, flipped(backward.inputs[1])) : Value(),
                  backward.needed[1] ? flipped(matmul(flipped(g), backward.inputs[0])) : Value()};
  };
  return apply(share(prim::Matmul{}), operands, {{batched(a.extent(-2), b.extent(-1)), a.dtype()}},
               rule)[0];
}

int64_t window_positions(const Window& window, int axis, int64_t extent) {
  const int64_t padded = checked_add(extent, checked_multiply(2, window.pad[axis]));
  MOXIE_REQUIRE(window.span(axis) <= padded,
                "expected at least {} elements along spatial axis {} for kernel {}, found {} with "
                "padding",
                window.span(axis), axis, window.kernel, padded);
  return (padded - window.span(axis)) / window.stride[axis] + 1;
}

Value convolve(const Value& data, const Value& weights, const Window& window, int64_t groups) {
  require_floating_pair(data, weights);
  const Shape shape = convolved_shape(data.shape(), weights.shape(), window, groups);
  const auto rule = [=](const Backward& backward) {
    const Value& x = backward.inputs[0];
    const Value& w = backward.inputs[1];
    const Value g = backward.gradient();
    // The weights' gradient comes first, because it is the last use of the data.
    const Value of_weights =
        backward.needed[1] ? weight_gradient(x, g, window, groups, w.shape()) : Value();
    return Values{
        backward.needed[0] ? convolve_transposed(g, w, window, groups, x.shape()) : Value(),
        of_weights};
  };
  return apply(windowed<prim::Convolution>(window, groups), {data, weights},
               {{shape, data.dtype()}}, rule)[0];
}

Value convolve_transposed(const Value& x, const Value& weights, const Window& window,
                          int64_t groups, const Shape& shape) {
  require_floating_pair(x, weights);
  MOXIE_REQUIRE(convolved_shape(shape, weights.shape(), window, groups) == x.shape(),
                "data of shape {} and weights of shape {} cannot give an output of shape {}",
                x.shape(), weights.shape(), shape);
  const auto rule = [=](const Backward& backward) {
    const Value& w = backward.inputs[1];
    const Value g = backward.gradient();
    return Values{backward.needed[0] ? convolve(g, w, window, groups) : Value(),
                  backward.needed[1]
                      ? weight_gradient(g, backward.inputs[0], window, groups, w.shape())
                      : Value()};
  };
  return apply(windowed<prim::ConvolutionDataGradient>(window, groups), {x, weights},
               {{shape, x.dtype()}}, rule)[0];
}

}  // namespace moxie
