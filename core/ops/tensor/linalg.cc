// Factorizations, solvers and triangles, for the matrices in the last two axes.
#include "ops/primitives/linalg.h"

#include <cmath>

#include "base/settings.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/matrix_shapes.h"

namespace moxie {
namespace {

// Half-precision matrices are factorized, and differentiated, in float32.
Value widened(const Value& x) {
  require_floating(x);
  return cast(x, compute_type(x.dtype()));
}

struct Factorization : Operation {
  struct Form {
    Names names;
    const char* doc;
    int second_rank;  // for each matrix, of a second output with as many rows; 0 if there is none
    Values (*body)(const Value& a, const std::string& who);
  };

  explicit Factorization(const Form& form) : form_(form) {}

  void declare(Declaration& op) override {
    declare_names(op, form_.names);
    op.doc(form_.doc);
    op.input("A", "Matrices in the last two axes.");
    if (form_.second_rank > 0) op.outputs({"output0", "output1"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    if (form_.second_rank == 0) return;
    const Shape a = shapes.input(0);
    shapes.set_output(1, with_tail(a, 2, Dims::filled(form_.second_rank, extent_from_end(a, 2))));
  }

  Values compute(Inputs& in) const override {
    Values results = form_.body(widened(in[0]), op().name());
    for (Value& result : results) result = cast(result, in[0].dtype());
    return results;
  }

 private:
  Form form_;
};

template <Value (*kBody)(const Value&, const std::string&)>
Values alone(const Value& a, const std::string& who) {
  return {kBody(a, who)};
}

const Register<Factorization> factorizations{
    Factorization({{"_linalg_potrf", "linalg_potrf"},
                   "The Cholesky factor: the lower triangular L with A = L L'. It reads the lower "
                   "triangle of A, which must be positive definite.",
                   0,
                   alone<cholesky>}),
    Factorization({{"_linalg_potri", "linalg_potri"},
                   "The inverse of L L', where L is the lower triangle of A.",
                   0,
                   alone<cholesky_inverse>}),
    Factorization({{"_linalg_inverse", "linalg_inverse", "_npi_inv"},
                   "The inverse of each matrix. A singular one is an error.",
                   0,
                   alone<inverse>}),
    Factorization({{"_linalg_gelqf", "linalg_gelqf"},
                   "Q with orthonormal rows, and the lower triangular L with A = L Q. A has no "
                   "more rows than columns.",
                   2,
                   lq_factors}),
    Factorization({{"_linalg_syevd"},
                   "The eigenvectors, in rows, and the ascending eigenvalues of the symmetric "
                   "matrix with the lower triangle of A. A vector's largest element is positive.",
                   1,
                   symmetric_eigensystem}),
};

struct Det : Operation {
  explicit Det(bool in_logarithm) : in_logarithm_(in_logarithm) {}

  void declare(Declaration& op) override {
    const std::string name = in_logarithm_ ? "slogdet" : "det";
    op.name("_linalg_" + name, {"linalg_" + name, "_npi_" + name});
    op.doc(fmt::format("{} of each matrix. The gradient is 0 for a singular one.",
                       in_logarithm_
                           ? "The sign, and the logarithm of the magnitude, of the determinant"
                           : "The determinant"));
    op.input("A", "Square matrices in the last two axes.");
    Signature ports;
    number_outputs(ports, in_logarithm_ ? 4 : 3);
    op.outputs(ports.outputs, 2);
  }

  void configure(Signature& /*signature*/) override { has_scalars_ = numpy_shapes(); }

  Shape result_shape(const Shape& a) const {
    return a.rank() == 2 && !has_scalars_ ? Shape{1} : with_tail(a, 2, {});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    for (size_t i = 0; i < signature().visible_outputs(); ++i) {
      shapes.set_output(i, result_shape(shapes.input(0)));
    }
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(1, types.output_count() - 1);
    types.set_output(types.output_count() - 1, DType::kInt32);
  }

  Values compute(Inputs& in) const override {
    const DType dtype = in[0].dtype();
    const Determinant found = determinant(widened(in[0]));
    Values results = in_logarithm_ ? Values{found.sign, found.logarithm} : Values{found.value};
    for (Value& result : results) {
      result = reshape(cast(result, dtype), result_shape(in[0].shape()));
    }
    results.insert(results.end(), {cast(found.factors, dtype), found.pivots});
    return results;
  }

 private:
  bool in_logarithm_;
  bool has_scalars_ = false;
};

struct TriangularProduct : Operation {
  TriangularSide side;
  double alpha = 1;

  explicit TriangularProduct(bool solves) : solves_(solves) {}

  void declare(Declaration& op) override {
    const std::string name = solves_ ? "linalg_trsm" : "linalg_trmm";
    op.name("_" + name, {name});
    op.doc(solves_ ? "The X with A X = alpha * B, for a triangular A. A singular one is an error."
                   : "alpha * A B, for a triangular A.");
    op.input("A", "Square matrices, of which one triangle is read.");
    op.input("B", "Matrices with the same leading axes.");
    op.attribute("transpose", side.transpose, "Transpose the triangle first.");
    op.attribute("rightside", side.right, "The triangle is the right factor.");
    op.attribute("lower", side.lower, "Read the lower triangle, and not the upper one.");
    op.attribute("alpha", alpha, "The factor of B.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, shapes.input(1));
    shapes.set_input(1, shapes.output());
    Shape a = shapes.output();
    const int rank = a.rank();
    if (rank < 2) return;
    a[rank - 2] = a[rank - 1] = a[side.right ? rank - 1 : rank - 2];
    shapes.set_input(0, a);
  }

  Values compute(Inputs& in) const override {
    const Value a = widened(in[0]);
    const Value b = widened(in[1]);
    const Value x =
        solves_ ? solve_triangular(a, b, side, op().name()) : multiply_triangular(a, b, side);
    return {cast(alpha == 1 ? x : x * alpha, in[0].dtype())};
  }

 private:
  bool solves_;
};

// A lower triangle is packed row by row, and an upper one column by column.
struct PackedTriangle : Operation {
  int offset = 0;
  bool lower = true;

  void declare_triangle(Declaration& op) const {
    op.attribute("offset", offset,
                 "How far above the main diagonal the triangle starts; below it, if negative.");
    op.attribute("lower", lower, "For an offset of 0: the lower triangle, and not the upper one.");
  }

  int64_t distance() const { return std::abs(int64_t{offset}); }

  // Where each of the packed elements is in a flattened matrix of `side` rows.
  Value positions(int64_t count, int64_t side) const {
    const Value k = iota(count, DType::kFloat64);
    const Value found = fuse_one([&] {
      const Value line = floor((sqrt(k * 8 + 1) - 1) / 2);
      const Value along = k - line * (line + 1) / 2;
      const Value across = line + static_cast<double>(distance());
      const auto stride = static_cast<double>(side);
      return offset < 0 || (offset == 0 && lower) ? across * stride + along
                                                  : along * stride + across;
    });
    return cast(found, DType::kInt64);
  }
};

struct ExtractTriangle : PackedTriangle {
  void declare(Declaration& op) override {
    op.name("_linalg_extracttrian", {"linalg_extracttrian"});
    op.doc("A triangle of each matrix as a vector: a lower one by rows, an upper one by columns.");
    op.input("A", "Square matrices in the last two axes.");
    declare_triangle(op);
  }

  int64_t packed_length(int64_t side) const {
    if (side == kUnknownExtent) return side;
    const int64_t lines = side - distance();
    MOXIE_REQUIRE(lines > 0, "expected an offset within matrices of {} rows, found {}", side,
                  offset);
    return checked_multiply(lines, checked_add(lines, 1)) / 2;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, with_tail(shapes.input(0), 2, {packed_length(side_of(shapes.input(0)))}));
  }

  Values compute(Inputs& in) const override {
    require_square(in[0]);
    const int64_t side = in[0].extent(-1);
    const Shape flat = with_tail(in[0].shape(), 2, {checked_multiply(side, side)});
    return {take(reshape(in[0], flat), positions(packed_length(side), side), -1)};
  }
};

struct MakeTriangle : PackedTriangle {
  void declare(Declaration& op) override {
    op.name("_linalg_maketrian", {"linalg_maketrian"});
    op.doc("The triangular matrices from which linalg_extracttrian gives these vectors.");
    op.input("A", "Vectors in the last axis, of n * (n + 1) / 2 elements.");
    declare_triangle(op);
  }

  int64_t side_for(int64_t count) const {
    if (count == kUnknownExtent) return count;
    const auto lines = static_cast<int64_t>(std::sqrt(2 * static_cast<double>(count)));
    MOXIE_REQUIRE(checked_multiply(lines, lines + 1) / 2 == count,
                  "expected vectors of n * (n + 1) / 2 elements, found {}", count);
    return lines + distance();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const int64_t side = side_for(extent_from_end(shapes.input(0), 1));
    shapes.set_output(0, with_tail(shapes.input(0), 1, {side, side}));
  }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    require_rank(x.shape(), 1);
    const int64_t side = side_for(x.extent(-1));
    const TensorType flat{with_tail(x.shape(), 1, {checked_multiply(side, side)}), x.dtype()};
    const Value places = along_axis(positions(x.extent(-1), side), x.rank() - 1, x.rank());
    return {reshape(scatter_assign(background(flat), places, x, -1),
                    with_tail(x.shape(), 1, {side, side}))};
  }
};

const Register<Det> determinants{Det(false), Det(true)};
const Register<TriangularProduct> triangular{TriangularProduct(false), TriangularProduct(true)};
const Register<ExtractTriangle> extract_triangle;
const Register<MakeTriangle> make_triangle;

}  // namespace
}  // namespace moxie
