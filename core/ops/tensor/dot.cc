// Products of vectors and matrices.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/contraction.h"
#include "ops/tensor/matrix_shapes.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// Sums products over the last axis of `a` and the first of `b`.
Value contract(const Value& a, const Value& b) {
  const int64_t inner = b.extent(0);
  Shape shape = without_axes(a.shape(), {-1});
  const Dims columns = b.shape().from(1);
  const Value product =
      matmul(reshape(a, {shape.count(), inner}), reshape(b, {inner, columns.product()}));
  shape.append(columns);
  return reshape(product, shape);
}

struct Product : ShapedByBody {
  bool transpose_a = false;
  bool transpose_b = false;
  std::string forward_stype = "None";

  void declare_transposes(Declaration& op) const {
    op.attribute("transpose_a", transpose_a, "Transpose the left factor first.");
    op.attribute("transpose_b", transpose_b, "Transpose the right factor first.");
  }

  void declare_operands(Declaration& op) const {
    op.input("lhs", "The left factor.");
    op.input("rhs", "The right factor.");
    declare_transposes(op);
    op.attribute("forward_stype", forward_stype, "The storage type of the result.")
        .choices({"None", "default", "csr", "row_sparse"});
  }

  void require_fit(bool fits, const Values& in) const {
    MOXIE_REQUIRE(fits, "cannot multiply shape {}{} by shape {}{}", in[0].shape(),
                  transpose_a ? " transposed" : "", in[1].shape(),
                  transpose_b ? " transposed" : "");
  }

  Value multiply_batches(const Values& in) const {
    const Value a = transpose_a ? swap_axes(in[0], -1, -2) : in[0];
    const Value b = transpose_b ? swap_axes(in[1], -1, -2) : in[1];
    require_fit(without_axes(a.shape(), {-2}) == without_axes(b.shape(), {-1}), in);
    return matmul(a, b);
  }
};

struct Dot : Product {
  void declare(Declaration& op) override {
    op.name("dot", {"_sparse_dot"});
    op.doc(
        "Sums products over the last axis of lhs and the first of rhs. Transposing a factor uses "
        "its other end instead.");
    declare_operands(op);
  }

  Values compute(Inputs& in) const override {
    require_sparse_on_host(forward_stype);
    require_fit(in[0].rank() > 0 && in[1].rank() > 0, in);
    const Value a = transpose_a ? move_axis(in[0], 0, -1) : in[0];
    const Value b = transpose_b ? move_axis(in[1], -1, 0) : in[1];
    require_fit(a.extent(-1) == b.extent(0), in);
    const Value product = contract(a, b);
    return {reshape(product, or_vector(product.shape()))};
  }
};

struct BatchDot : Product {
  void declare(Declaration& op) override {
    op.name("batch_dot", {"_npx_batch_dot"});
    op.doc("Multiplies the matrices in the last two axes. The other axes must be equal.");
    declare_operands(op);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(forward_stype == "None" || forward_stype == "default", ErrorKind::kNotImplemented,
                  "sparse results are not implemented");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const int rank = shapes.input(0).rank();
    if (rank != shapes.input(1).rank()) return;
    for (int axis = 0; axis < rank - 2; ++axis) share_extent(shapes, axis, axis);
    Product::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    for (const Value& factor : in) require_rank(factor.shape(), 3);
    return {multiply_batches(in)};
  }
};

struct NumpyDot : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("_np_dot");
    op.doc(
        "Sums products over the last axis of a and the last but one of b, or its only one. A "
        "scalar "
        "multiplies each element.");
    op.input("a", "The left factor.");
    op.input("b", "The right factor.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const int rank = shapes.input(1).rank();
    if (shapes.input(0).rank() > 0 && rank > 0) share_extent(shapes, -1, std::max(rank - 2, 0));
    ShapedByBody::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    const Value& a = in[0];
    if (a.rank() == 0 || in[1].rank() == 0) return {a * in[1]};
    const Value b = in[1].rank() == 1 ? in[1] : move_axis(in[1], -2, 0);
    MOXIE_REQUIRE(a.extent(-1) == b.extent(0), "cannot multiply shape {} by shape {}", a.shape(),
                  in[1].shape());
    return {contract(a, b)};
  }
};

Value times(const Value& x, double factor) { return factor == 1 ? x : x * factor; }

struct Gemm : Product {
  double alpha = 1;
  double beta = 1;
  int axis = -2;

  explicit Gemm(bool adds) : adds_(adds) {}

  void declare(Declaration& op) override {
    const std::string name = adds_ ? "linalg_gemm" : "linalg_gemm2";
    op.name("_" + name, {name});
    op.doc(fmt::format("alpha * A * B{}, for batches of matrices.", adds_ ? " + beta * C" : ""));
    op.input("A", "The left factors.");
    op.input("B", "The right factors.");
    if (adds_) op.input("C", "An array of the shape of the result.");
    declare_transposes(op);
    op.attribute("alpha", alpha, "The factor of the product.");
    if (adds_) op.attribute("beta", beta, "The factor of C.");
    op.attribute("axis", axis, "The axis that counts the rows. The last one counts the columns.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape product = shapes.input(0);
    const Shape b = shapes.input(1);
    if (product.rank() >= 2 && product.rank() == b.rank()) {
      const int rows = normalize_axis(axis, b.rank());
      if (transpose_a) product[rows] = product.back();
      product.back() = transpose_b ? b[rows] : b.back();
      shapes.set_output(0, product);
    }
    if (!adds_) return;
    shapes.set_input(2, shapes.output());
    shapes.set_output(0, shapes.input(2));
  }

  Value matrices(const Value& x) const {
    require_rank(x.shape(), 2);
    MOXIE_REQUIRE(normalize_axis(axis, x.rank()) < x.rank() - 1,
                  "expected an axis before the last of shape {}, found {}", x.shape(), axis);
    return move_axis(x, axis, -2);
  }

  Values compute(Inputs& in) const override {
    const Value product = move_axis(multiply_batches({matrices(in[0]), matrices(in[1])}), -2, axis);
    if (!adds_) return {times(product, alpha)};
    MOXIE_REQUIRE(in[2].shape() == product.shape(), "input 'C': expected shape {}, found {}",
                  product.shape(), in[2].shape());
    return {fuse_one([&] { return times(product, alpha) + times(in[2], beta); })};
  }

 private:
  bool adds_;
};

struct Syrk : Operation {
  bool transpose = false;
  double alpha = 1;

  void declare(Declaration& op) override {
    op.name("_linalg_syrk", {"linalg_syrk"});
    op.doc("alpha times the product of each matrix and its transpose.");
    op.input("A", "Matrices in the last two axes.");
    op.attribute("transpose", transpose, "Put the transpose on the left.");
    op.attribute("alpha", alpha, "The factor of the product.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const int64_t side = extent_from_end(shapes.input(0), transpose ? 1 : 2);
    shapes.set_output(0, with_tail(shapes.input(0), 2, {side, side}));
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 2);
    const Value flipped = swap_axes(in[0], -1, -2);
    return {times(transpose ? matmul(flipped, in[0]) : matmul(in[0], flipped), alpha)};
  }
};

struct KhatriRao : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("khatri_rao");
    op.doc("The Kronecker product of matrices, column by column.");
    op.variadic_input("args", "Matrices with the same number of columns.");
  }

  Values compute(Inputs& in) const override {
    for (const Value& factor : in) require_rank(factor.shape(), 2, 2);
    const int64_t columns = in[0].extent(1);
    Value product = in[0];
    for (size_t i = 1; i < in.size(); ++i) {
      MOXIE_REQUIRE(in[i].extent(1) == columns, "expected {} columns, found shape {}", columns,
                    in[i].shape());
      const Value pairs = reshape(product, {product.extent(0), 1, columns}) * in[i];
      product = reshape(pairs, {checked_multiply(pairs.extent(0), pairs.extent(1)), columns});
    }
    return {product};
  }
};

const Register<Dot> dot;
const Register<BatchDot> batch_dot;
const Register<NumpyDot> numpy_dot;
const Register<Gemm> gemms{Gemm(true), Gemm(false)};
const Register<Syrk> syrk;
const Register<KhatriRao> khatri_rao;

}  // namespace
}  // namespace moxie
