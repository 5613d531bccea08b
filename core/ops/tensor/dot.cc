// Products of vectors and matrices.
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Product : Operation {
  bool transpose_a = false;
  bool transpose_b = false;
  std::string forward_stype = "None";

  void declare_operands(Declaration& op) const {
    op.input("lhs", "The left factor.");
    op.input("rhs", "The right factor.");
    op.attribute("transpose_a", transpose_a, "Transpose the left factor first.");
    op.attribute("transpose_b", transpose_b, "Transpose the right factor first.");
    op.attribute("forward_stype", forward_stype, "The storage type of the result.")
        .choices({"None", "default", "csr", "row_sparse"});
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(forward_stype == "None" || forward_stype == "default", ErrorKind::kNotImplemented,
                  "sparse results are not implemented");
  }

  void require_fit(bool fits, const Values& in) const {
    MOXIE_REQUIRE(fits, "cannot multiply shape {}{} by shape {}{}", in[0].shape(),
                  transpose_a ? " transposed" : "", in[1].shape(),
                  transpose_b ? " transposed" : "");
  }
};

struct Dot : Product {
  void declare(Declaration& op) override {
    op.name("dot");
    op.doc(
        "Sums products over the last axis of lhs and the first of rhs. Transposing a factor uses "
        "its other end instead.");
    declare_operands(op);
  }

  Values compute(Inputs& in) const override {
    require_fit(in[0].rank() > 0 && in[1].rank() > 0, in);
    const Value a = transpose_a ? move_axis(in[0], 0, -1) : in[0];
    const Value b = transpose_b ? move_axis(in[1], -1, 0) : in[1];
    const int64_t inner = b.extent(0);
    require_fit(a.extent(-1) == inner, in);
    Shape shape = without_axes(a.shape(), {-1});
    const Dims columns = b.shape().from(1);
    const Value product =
        matmul(reshape(a, {shape.count(), inner}), reshape(b, {inner, columns.product()}));
    shape.append(columns);
    return {reshape(product, or_vector(shape))};
  }
};

struct BatchDot : Product {
  void declare(Declaration& op) override {
    op.name("batch_dot");
    op.doc("Multiplies the matrices in the last two axes. The other axes must be equal.");
    declare_operands(op);
  }

  Values compute(Inputs& in) const override {
    for (const Value& factor : in) require_rank(factor.shape(), 3);
    const Value a = transpose_a ? swap_axes(in[0], -1, -2) : in[0];
    const Value b = transpose_b ? swap_axes(in[1], -1, -2) : in[1];
    require_fit(without_axes(a.shape(), {-2}) == without_axes(b.shape(), {-1}), in);
    return {matmul(a, b)};
  }
};

const Register<Dot> dot;
const Register<BatchDot> batch_dot;

}  // namespace
}  // namespace moxie
