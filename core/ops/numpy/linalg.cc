// NumPy's linear algebra, for the matrices in the last two axes.
#include "ops/primitives/linalg.h"

#include <cmath>

#include "ops/numpy/common.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/spectral.h"
#include "ops/tensor/matrix_shapes.h"
#include "ops/tensor/reduction.h"

namespace moxie {
namespace {

Value precise(const Value& x) {
  require_floating(x);
  return cast(x, DType::kFloat64);
}

Value as_columns(const Value& vectors) { return reshape(vectors, joined(vectors.shape(), {1})); }

// One step of refinement makes up for the digits that going through the inverse loses.
Value solution(const Value& a, const Value& b, const std::string& who) {
  const Value inverted = inverse(precise(a), who);
  const Value x = matmul(inverted, precise(b));
  return cast(x + matmul(inverted, precise(b) - matmul(precise(a), x)), b.dtype());
}

Value singular_values(const Value& a, const std::string& who) {
  return singular_system(a.extent(-2) > a.extent(-1) ? flipped(a) : a, who)[1];
}

struct Cholesky : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_npi_cholesky");
    op.doc("The lower triangular L with A = L L'.");
    op.input("A", "Symmetric, positive definite matrices.");
  }

  Values compute(Inputs& in) const override { return {cholesky(in[0], op().name())}; }
};

struct Solve : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("_npi_solve");
    op.doc("The X with A X = B.");
    op.input("A", "Invertible matrices.");
    op.input("B", "A matrix for each, or a vector for each.");
  }

  Values compute(Inputs& in) const override {
    require_square(in[0]);
    const bool has_vectors = in[1].rank() == in[0].rank() - 1;
    const Value x = solution(in[0], has_vectors ? as_columns(in[1]) : in[1], op().name());
    return {has_vectors ? reshape(x, without_axes(x.shape(), {-1})) : x};
  }
};

// The first `row_axes` axes count its rows.
Value as_square(const Value& x, int row_axes) {
  MOXIE_REQUIRE(
      row_axes <= x.rank() &&
          x.shape().slice(0, row_axes).product() == x.shape().from(row_axes).product(),
      "expected as many elements along the first {} axes as along the rest, found shape {}",
      row_axes, x.shape());
  const int64_t side = x.shape().from(row_axes).product();
  return reshape(x, {side, side});
}

struct TensorInverse : ShapedByBody {
  int ind = 2;

  void declare(Declaration& op) override {
    op.name("_npi_tensorinv");
    op.doc("The inverse of an array, with respect to tensordot.");
    op.input("a", "An invertible matrix, with several axes for its rows and for its columns.");
    op.attribute("ind", ind, "How many axes count the rows.").at_least(1);
  }

  Values compute(Inputs& in) const override {
    const Value inverted = inverse(as_square(in[0], ind), op().name());
    return {reshape(inverted, joined(in[0].shape().from(ind), in[0].shape().slice(0, ind)))};
  }
};

struct TensorSolve : ShapedByBody {
  Dims a_axes;

  void declare(Declaration& op) override {
    op.name("_npi_tensorsolve");
    op.doc("The x for which tensordot of a and x, over all axes of x, is b.");
    op.input("a", "An array with the axes of b, and then those of x.");
    op.input("b", "Any array.");
    op.attribute("a_axes", a_axes, "Axes of a to move to its end first.");
  }

  Values compute(Inputs& in) const override {
    const Value a = transpose(in[0], joined(other_axes(a_axes, in[0].rank()), a_axes));
    const Value square = as_square(a, in[1].rank());
    const Value x = solution(square, as_columns(flattened(in[1])), op().name());
    return {reshape(x, a.shape().from(in[1].rank()))};
  }
};

struct Eigen : ShapedByBody {
  std::string triangle = "L";

  Eigen(const char* name, bool is_symmetric, bool gives_vectors)
      : name_(name), is_symmetric_(is_symmetric), gives_vectors_(gives_vectors) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("The {} eigenvalues{}.", is_symmetric_ ? "ascending" : "real",
                       gives_vectors_
                           ? ", and unit eigenvectors in columns, whose largest element is positive"
                           : ""));
    op.input("A", is_symmetric_ ? "Symmetric matrices."
                                : "Square matrices. No gradient passes, and complex eigenvalues "
                                  "are an error.");
    if (gives_vectors_) op.outputs({"output0", "output1"});
    if (!is_symmetric_) return;
    op.attribute("UPLO", triangle, "Read the lower or the upper triangle.").choices({"L", "U"});
  }

  Values compute(Inputs& in) const override {
    require_square(in[0]);
    const Values system =
        is_symmetric_ ? symmetric_eigensystem(triangle == "L" ? in[0] : flipped(in[0]), op().name())
                      : real_eigensystem(in[0], op().name());
    return gives_vectors_ ? Values{system[1], flipped(system[0])} : Values{system[1]};
  }

 private:
  const char* name_;
  bool is_symmetric_;
  bool gives_vectors_;
};

struct SingularValues : Operation {
  void declare(Declaration& op) override {
    op.name("_npi_svd");
    op.doc(
        "U, the descending singular values S, and V with orthonormal rows, so that A = U diag(S) "
        "V. The largest element of each row of V is positive.");
    op.input("A", "Matrices with no more rows than columns.");
    op.outputs({"output0", "output1", "output2"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape a = shapes.input(0);
    const int64_t rows = extent_from_end(a, 2);
    shapes.set_output(0, with_tail(a, 2, {rows, rows}));
    shapes.set_output(1, with_tail(a, 2, {rows}));
    shapes.set_output(2, a);
  }

  Values compute(Inputs& in) const override { return singular_system(in[0], op().name()); }
};

struct PseudoInverse : Operation {
  double rcond = 1e-15;
  bool hermitian = false;

  explicit PseudoInverse(bool takes_array) : takes_array_(takes_array) {}

  void declare(Declaration& op) override {
    op.name(takes_array_ ? "_npi_pinv" : "_npi_pinv_scalar_rcond");
    op.doc("The Moore-Penrose inverse.");
    op.input("A", "Matrices.");
    constexpr const char* kCutoff = "Singular values up to this share of the largest count as 0.";
    takes_array_ ? op.input("rcond", kCutoff) : void(op.attribute("rcond", rcond, kCutoff));
    op.attribute("hermitian", hermitian, "Has no effect.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape& a = shapes.input(0);
    shapes.set_output(0, with_tail(a, 2, {extent_from_end(a, 1), extent_from_end(a, 2)}));
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 2);
    const bool is_tall = in[0].extent(-2) > in[0].extent(-1);
    const Values usv = singular_system(precise(is_tall ? flipped(in[0]) : in[0]), op().name());
    const Value& s = usv[1];
    const Term share = takes_array_ ? Term(as_columns(precise(stop_gradient(in[1])))) : rcond;
    const Value counts = greater(s, reduce(Reduction::kMaximum, s, {-1}) * share);
    const Value scales = counts / select(counts, s, 1);
    const Value y = matmul(flipped(usv[2] * as_columns(scales)), flipped(usv[0]));
    return {cast(is_tall ? flipped(y) : y, in[0].dtype())};
  }

 private:
  bool takes_array_;
};

struct Norm : NumpyAlongAxes {
  enum Flag { kFlattened = -2, kByOrder = -1, kSpectral = 0, kEuclidean = 1, kNuclear = 2 };

  double ord = 2;
  int flag = kByOrder;

  void declare(Declaration& op) override {
    op.name("_npi_norm");
    op.doc("The norms of the vectors along one axis, or of the matrices along two.");
    op.input("data", "Any array.");
    op.outputs({"output0"});
    op.attribute("ord", ord, "The order: any for vectors, and 1, 2, inf or minus one of those.");
    declare_axis(op);
    declare_keepdims(op);
    op.attribute("flag", flag,
                 "-2 or 1 for the root of the sum of squares along any axes, 2 for the sum of the "
                 "singular values, and otherwise by the order.")
        .range(kFlattened, kNuclear);
  }

  Value extreme(const Value& x, int64_t along) const {
    MOXIE_REQUIRE(x.extent(along) > 0, "expected elements, found shape {}", x.shape());
    return reduce(ord > 0 ? Reduction::kMaximum : Reduction::kMinimum, x, {along});
  }

  // The gradient at 0 is taken to be 0.
  static Value root(const Value& total, double degree) {
    const Value positive = select(total, total, 1);
    return select(total, degree == 2 ? sqrt(positive) : power(positive, 1 / degree), 0);
  }

  Value of_vectors(const Value& x, int64_t along) const {
    if (std::isinf(ord)) return extreme(abs(x), along);
    if (ord == 0) return sum(not_equal(x, 0), {along});
    if (ord == 1) return sum(abs(x), {along});
    return root(sum(ord == 2 ? square(x) : power(abs(x), ord), {along}), ord);
  }

  Value of_matrices(const Value& x, const Dims& axes) const {
    const Value a = transpose(x, joined(other_axes(axes, x.rank()), axes));
    if (flag == kNuclear) return sum(singular_values(a, op().name()), {-1});
    if (std::abs(ord) == 2) return extreme(singular_values(a, op().name()), -1);
    if (std::abs(ord) == 1) return extreme(sum(abs(a), {-2}), -1);
    MOXIE_REQUIRE(std::isinf(ord), "attribute 'ord': expected an order of matrices, found {}", ord);
    return extreme(sum(abs(a), {-1}), -2);
  }

  Values compute(Inputs& in) const override {
    const Value x = widened(in[0]);
    const Dims axes = reduced_axes(x.shape());
    const Shape shape = result_shape(x.shape());
    const bool is_euclidean = flag == kFlattened || flag == kEuclidean;
    MOXIE_REQUIRE(is_euclidean || axes.size() == 2 || (axes.size() == 1 && flag != kNuclear),
                  "expected the axes of vectors or matrices, found {} of shape {}", axes,
                  x.shape());
    const Value y = is_euclidean       ? root(sum(square(x), axes), 2)
                    : axes.size() == 1 ? of_vectors(x, axes[0])
                                       : of_matrices(x, axes);
    return {reshape(cast(y, in[0].dtype()), shape)};
  }
};

const Register<Cholesky> cholesky_operator;
const Register<Solve> solve;
const Register<TensorInverse> tensor_inverse;
const Register<TensorSolve> tensor_solve;
const Register<Eigen> eigen{{"_npi_eig", false, true},
                            {"_npi_eigvals", false, false},
                            {"_npi_eigh", true, true},
                            {"_npi_eigvalsh", true, false}};
const Register<SingularValues> svd;
const Register<PseudoInverse> pseudo_inverses{PseudoInverse(true), PseudoInverse(false)};
const Register<Norm> norm;

}  // namespace
}  // namespace moxie
