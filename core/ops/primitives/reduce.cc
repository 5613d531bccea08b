#include "ops/primitives/reduce.h"

#include "base/error.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

// `g` times the derivative of the product along the axes, which stays right where `x` has zeros.
Value product_gradient(const Value& x, const Dims& axes, const Value& g) {
  const Value is_zero = equal(x, 0);
  const Value nonzero = x + is_zero;
  const Value other_zeros = sum(is_zero, axes) - is_zero;
  return select(other_zeros, 0, g * reduce(Reduction::kProduct, nonzero, axes) / nonzero);
}

Values reduce_gradient(const prim::Reduce& primitive, const Dims& axes, const Backward& backward) {
  const Expression& expression = primitive.expression;
  const bool is_sum = primitive.reduction == Reduction::kSum;
  const Values terms = is_sum ? Values() : replay(expression, backward.inputs, primitive.shape);
  Values gradients(expression.results.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!backward.output_gradients[i]) continue;
    const Value g = cast(backward.gradient(i), expression.compute_type);
    if (is_sum) {
      gradients[i] = broadcast_to(g, primitive.shape);
    } else if (primitive.reduction == Reduction::kProduct) {
      gradients[i] = product_gradient(terms[i], axes, g);
    } else {
      gradients[i] = select(equal(terms[i], cast(backward.outputs[i], g.dtype())), g, 0);
    }
  }
  return expression_gradient(expression, backward, {}, gradients);
}

Values reduce_formula(Reduction reduction, Formula formula, const Dims& axes) {
  Shape kept = formula.shape;
  for (const int64_t axis : axes) kept[normalize_axis(axis, kept.rank())] = 1;
  std::vector<TensorType> outputs;
  for (const DType dtype : formula.result_types) outputs.push_back({kept, dtype});
  if (formula.shape.contains(0)) {
    Values identities;
    for (const TensorType& type : outputs) identities.push_back(full(type, identity_of(reduction)));
    return identities;
  }
  auto primitive = std::make_shared<prim::Reduce>();
  primitive->reduction = reduction;
  primitive->expression = std::move(formula.expression);
  primitive->shape = formula.shape;
  return apply(primitive, formula.inputs, outputs, [primitive, axes](const Backward& backward) {
    return reduce_gradient(*primitive, axes, backward);
  });
}

Value apply_softmax(const Value& x, int64_t axis, bool logarithm) {
  MOXIE_REQUIRE(is_floating(x.dtype()), "expected floating-point data, found {}", x.dtype());
  prim::Softmax primitive;
  primitive.axis = normalize_axis(axis, x.rank());
  primitive.logarithm = logarithm;
  return apply(share(primitive), {x}, {x.type()}, [axis, logarithm](const Backward& backward) {
    const Value g = backward.gradient();
    const Value& y = backward.outputs[0];
    return Values{logarithm ? g - exp(y) * sum(g, {axis}) : y * (g - sum(g * y, {axis}))};
  })[0];
}

}  // namespace

Value reduce(Reduction reduction, const Value& x, const Dims& axes) {
  if (std::ranges::all_of(axes, [&](int64_t axis) { return x.extent(axis) == 1; })) return x;
  return reduce_formula(reduction, Formula::capture([&] { return Values{x}; }), axes)[0];
}

Value mean(const Value& x, const Dims& axes) {
  double count = 1;
  for (const int64_t axis : other_axes(other_axes(axes, x.rank()), x.rank())) {
    count *= static_cast<double>(x.extent(axis));
  }
  // In the compute type, where a sum of narrow numbers has room.
  return cast(sum(cast(x, compute_type(x.dtype())), axes) / count, x.dtype());
}

Values fused_sums(const Dims& axes, FunctionRef<Values()> body) {
  return reduce_formula(Reduction::kSum, Formula::capture(body), axes);
}

Value sum_to(const Value& x, const Shape& shape) {
  const int added = x.rank() - shape.rank();
  Dims axes = Dims::range(added);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) axes.push_back(added + axis);
  }
  return reshape(sum(x, axes), shape);
}

Dims other_axes(const Dims& axes, int rank) {
  Dims listed;
  for (const int64_t axis : axes) listed.push_back(normalize_axis(axis, rank));
  Dims others;
  for (int axis = 0; axis < rank; ++axis) {
    if (!listed.contains(axis)) others.push_back(axis);
  }
  return others;
}

Value softmax(const Value& x, int64_t axis) { return apply_softmax(x, axis, false); }

Value log_softmax(const Value& x, int64_t axis) { return apply_softmax(x, axis, true); }

}  // namespace moxie
