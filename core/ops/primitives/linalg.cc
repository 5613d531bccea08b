// The gradients of the factorizations are those of Seeger and others, "Auto-differentiating linear
// algebra", 2017.
#include "ops/primitives/linalg.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

using Kind = prim::Factorize::Kind;

Shape batch_of(const Value& x) { return x.shape().slice(0, x.rank() - 2); }

Shape extended(Shape shape, const Dims& extents) {
  shape.append(extents);
  return shape;
}

// Compares each element's column with its row, for square matrices like `x`.
Value places(const Value& x, Function comparison) {
  const Value column = iota(x.extent(-1), DType::kInt64);
  return cast(map(comparison, {column, along_axis(column, 0, 2)}), x.dtype());
}

Value triangle(const Value& x, bool lower) {
  return lower ? select(places(x, Function::kLessEqual), x, 0)
               : select(places(x, Function::kLess), 0, x);
}

// The symmetric matrices with this lower triangle.
Value mirrored(const Value& x) { return select(places(x, Function::kLessEqual), x, flipped(x)); }

void require_matrices(const Value& a) {
  MOXIE_REQUIRE(a.rank() >= 2, "expected matrices, found shape {}", a.shape());
  MOXIE_REQUIRE(is_floating(a.dtype()), "expected floating-point matrices, found {}", a.dtype());
}

void require_triangular_pair(const Value& a, const Value& b, const TriangularSide& side) {
  require_square(a);
  require_matrices(b);
  MOXIE_REQUIRE(batch_of(a) == batch_of(b) && a.extent(-1) == b.extent(side.right ? -1 : -2),
                "triangles of shape {} do not fit on the {} of shape {}", a.shape(),
                side.right ? "right" : "left", b.shape());
}

Values factorize(Kind kind, const std::string& who, const Value& a,
                 std::initializer_list<Shape> shapes, GradientRule rule) {
  prim::Factorize primitive;
  primitive.kind = kind;
  primitive.who = who;
  std::vector<TensorType> outputs;
  for (const Shape& shape : shapes) outputs.push_back({shape, a.dtype()});
  return apply(share(std::move(primitive)), {a}, outputs, std::move(rule));
}

}  // namespace

void require_square(const Value& a) {
  MOXIE_REQUIRE(a.rank() >= 2 && a.extent(-1) == a.extent(-2),
                "expected square matrices, found shape {}", a.shape());
}

Value multiply_triangular(const Value& a, const Value& x, const TriangularSide& side) {
  require_triangular_pair(a, x, side);
  const Value part = triangle(a, side.lower);
  const Value factor = side.transpose ? flipped(part) : part;
  return side.right ? matmul(x, factor) : matmul(factor, x);
}

Value solve_triangular(const Value& a, const Value& b, const TriangularSide& side,
                       const std::string& who) {
  require_triangular_pair(a, b, side);
  prim::SolveTriangular primitive;
  primitive.side = side;
  primitive.who = who;
  const auto rule = [=](const Backward& backward) {
    const Value of_b = solve_triangular(backward.inputs[0], backward.gradient(),
                                        {side.lower, !side.transpose, side.right}, who);
    if (!backward.needed[0]) return Values{Value(), of_b};
    const Value x = flipped(backward.outputs[0]);
    const Value product = side.right ? matmul(x, of_b) : matmul(of_b, x);
    return Values{triangle(-(side.transpose ? flipped(product) : product), side.lower), of_b};
  };
  return apply(share(std::move(primitive)), {a, b}, {b.type()}, rule)[0];
}

Value cholesky(const Value& a, const std::string& who) {
  require_square(a);
  require_matrices(a);
  return factorize(Kind::kCholesky, who, a, {a.shape()}, [=](const Backward& backward) {
    const Value& l = backward.outputs[0];
    const Value middle = mirrored(matmul(flipped(l), triangle(backward.gradient(), true))) * 0.5;
    const Value half = solve_triangular(l, middle, {.transpose = true}, who);
    return Values{solve_triangular(l, half, {.right = true}, who)};
  })[0];
}

Value cholesky_inverse(const Value& factor, const std::string& who) {
  require_square(factor);
  require_matrices(factor);
  const auto rule = [=](const Backward& backward) {
    const Value g = backward.gradient();
    const Value product =
        solve_triangular(backward.inputs[0], matmul(backward.outputs[0], g + flipped(g)),
                         {.transpose = true, .right = true}, who);
    return Values{triangle(-product, true)};
  };
  return factorize(Kind::kCholeskyInverse, who, factor, {factor.shape()}, rule)[0];
}

Value inverse(const Value& a, const std::string& who) {
  require_square(a);
  require_matrices(a);
  return factorize(Kind::kInverse, who, a, {a.shape()}, [](const Backward& backward) {
    const Value y = flipped(backward.outputs[0]);
    return Values{-matmul(matmul(y, backward.gradient()), y)};
  })[0];
}

Values lq_factors(const Value& a, const std::string& who) {
  require_matrices(a);
  const int64_t rows = a.extent(-2);
  MOXIE_REQUIRE(rows <= a.extent(-1), "expected no more rows than columns, found shape {}",
                a.shape());
  const auto rule = [=](const Backward& backward) {
    const Value& q = backward.outputs[0];
    const Value& l = backward.outputs[1];
    const Value of_q = backward.gradient(0);
    const Value middle = matmul(flipped(l), backward.gradient(1)) - matmul(of_q, flipped(q));
    return Values{
        solve_triangular(l, of_q + matmul(mirrored(middle), q), {.transpose = true}, who)};
  };
  return factorize(Kind::kLq, who, a, {a.shape(), extended(batch_of(a), {rows, rows})}, rule);
}

Values symmetric_eigensystem(const Value& a, const std::string& who) {
  require_square(a);
  require_matrices(a);
  const int64_t n = a.extent(-1);
  const auto rule = [column = extended(batch_of(a), {n, 1})](const Backward& backward) {
    const Value& u = backward.outputs[0];
    Value of_rows = reshape(backward.gradient(1), column) * u;
    if (backward.output_gradients[0]) {
      const Value eigenvalues = reshape(backward.outputs[1], column);
      const Value gap = eigenvalues - flipped(eigenvalues);
      const Value turn = matmul(backward.gradient(0), flipped(u));
      // The vectors of equal eigenvalues may turn freely, which has no derivative.
      const Value mix = select(gap, (turn - flipped(turn)) / select(gap, gap * 2, 1), 0);
      of_rows = of_rows + matmul(mix, u);
    }
    return Values{matmul(flipped(u), of_rows)};
  };
  return factorize(Kind::kEigen, who, a, {a.shape(), extended(batch_of(a), {n})}, rule);
}

Determinant determinant(const Value& a) {
  require_square(a);
  require_matrices(a);
  const Shape batch = batch_of(a);
  const auto rule = [=](const Backward& backward) {
    Value scale = backward.gradient(2);
    if (backward.output_gradients[0]) scale = scale + backward.gradient(0) * backward.outputs[0];
    return Values{reshape(scale, extended(batch, {1, 1})) *
                  flipped(inverse(backward.inputs[0], ""))};
  };
  Values out = factorize(Kind::kDeterminant, "", a,
                         {batch, batch, batch, a.shape(), extended(batch, {a.extent(-1)})}, rule);
  if (a.extent(-1) == 0) out[0] = out[1] = full(out[0].type(), 1);
  return {out[0], out[1], out[2], out[3], cast(out[4], DType::kInt32)};
}

}  // namespace moxie
