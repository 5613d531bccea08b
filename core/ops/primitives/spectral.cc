#include "ops/primitives/spectral.h"

#include "backend/spectral.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

using Kind = prim::Decompose::Kind;

Values decompose(Kind kind, const Value& a, const std::string& who, GradientRule rule) {
  MOXIE_REQUIRE(a.rank() >= 2 && is_floating(a.dtype()) && a.extent(-2) <= a.extent(-1),
                "expected floating-point matrices with no more rows than columns, found {}",
                a.type());
  prim::Decompose primitive;
  primitive.kind = kind;
  primitive.who = who;
  const Value wide = cast(a, DType::kFloat64);
  std::vector<TensorType> outputs(kind == Kind::kSingular ? 3 : 2, wide.type());
  outputs.back().shape.back() = a.extent(-2);
  outputs[1].shape = a.shape().slice(0, a.rank() - 1);
  Values results = apply(share(std::move(primitive)), {wide}, outputs, std::move(rule));
  for (Value& result : results) result = cast(result, a.dtype());
  return results;
}

// Townsend, "Differentiating the singular value decomposition", 2016.
Values singular_gradient(const Backward& backward) {
  const Value& v = backward.outputs[0];
  const Value& u = backward.outputs[2];
  Shape column = backward.outputs[1].shape();
  column.push_back(1);
  const Value s = reshape(backward.outputs[1], column);
  Value of_rows = reshape(backward.gradient(1), column) * v;
  if (backward.output_gradients[0] || backward.output_gradients[2]) {
    // The vectors of equal values may turn freely, which has no derivative.
    const auto divided = [](const Value& x, const Value& by) {
      return select(by, x / select(by, by, 1), 0);
    };
    const Value of_v = backward.gradient(0);
    const Value left = matmul(flipped(u), backward.gradient(2));
    const Value right = matmul(v, flipped(of_v));
    const Value turn = (left - flipped(left)) * flipped(s) + s * (right - flipped(right));
    const Value mix = divided(turn, square(flipped(s)) - square(s));
    of_rows = of_rows + matmul(mix, v) + divided(of_v - matmul(flipped(right), v), s);
  }
  return {matmul(u, of_rows)};
}

}  // namespace

Values singular_system(const Value& a, const std::string& who) {
  const Values found = decompose(Kind::kSingular, a, who, singular_gradient);
  return {found[2], found[1], found[0]};
}

Values real_eigensystem(const Value& a, const std::string& who) {
  require_square(a);
  return decompose(Kind::kEigen, flipped(a), who, nullptr);
}

}  // namespace moxie
