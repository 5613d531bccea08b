#include "ops/primitives/pool.h"

#include "base/error.h"

namespace moxie {
namespace {

Values pool_gradient(PoolKind kind, const prim::Window& window, const Backward& backward) {
  prim::PoolGradient primitive;
  primitive.kind = kind;
  primitive.window = window;
  Values inputs = {backward.gradient()};
  if (kind == PoolKind::kMaximum)
    inputs.insert(inputs.end(), {backward.inputs[0], backward.outputs[0]});
  return apply(share(primitive), inputs, {backward.inputs[0].type()}, [=](const Backward& second) {
    MOXIE_REQUIRE(kind != PoolKind::kMaximum, ErrorKind::kNotImplemented,
                  "the second derivative of max pooling is not implemented");
    return Values{pool(second.gradient(), kind, window, second.inputs[0].shape().from(2))};
  });
}

}  // namespace

Value pool(const Value& x, PoolKind kind, const prim::Window& window, const Dims& positions) {
  MOXIE_REQUIRE(x.rank() == window.rank() + 2,
                "expected data of rank {} for kernel {}, found shape {}", window.rank() + 2,
                window.kernel, x.shape());
  prim::Pool primitive;
  primitive.kind = kind;
  primitive.window = window;
  Shape shape = x.shape().slice(0, 2);
  shape.append(positions);
  return apply(share(primitive), {x}, {{shape, x.dtype()}},
               [=](const Backward& backward) { return pool_gradient(kind, window, backward); })[0];
}

}  // namespace moxie
