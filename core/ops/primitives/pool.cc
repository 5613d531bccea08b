#include "ops/primitives/pool.h"

#include "backend/pool_selection.h"
#include "base/error.h"

namespace moxie {
namespace {

Value select_maxima(const Values& operands, const prim::Window& window);

// The operands are the gradient of the output and, for a maximum, the data and the output.
Value spread(const Values& operands, PoolKind kind, const prim::Window& window,
             const TensorType& type) {
  prim::PoolGradient primitive;
  primitive.kind = kind;
  primitive.window = window;
  return apply(share(primitive), operands, {type}, [=](const Backward& backward) {
    const Values& in = backward.inputs;
    return Values{kind == PoolKind::kMaximum
                      ? select_maxima({backward.gradient(), in[1], in[2]}, window)
                      : pool(backward.gradient(), kind, window, in[0].shape().from(2))};
  })[0];
}

// This and spreading to the maxima are each other's gradients, to any order.
Value select_maxima(const Values& operands, const prim::Window& window) {
  prim::PoolSelection primitive;
  primitive.window = window;
  return apply(share(primitive), operands, {operands[2].type()}, [=](const Backward& backward) {
    const Values& in = backward.inputs;
    return Values{
        spread({backward.gradient(), in[1], in[2]}, PoolKind::kMaximum, window, in[0].type())};
  })[0];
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
  return apply(share(primitive), {x}, {{shape, x.dtype()}}, [=](const Backward& backward) {
    Values operands = {backward.gradient()};
    if (kind == PoolKind::kMaximum)
      operands.insert(operands.end(), {backward.inputs[0], backward.outputs[0]});
    return Values{spread(operands, kind, window, backward.inputs[0].type())};
  })[0];
}

}  // namespace moxie
