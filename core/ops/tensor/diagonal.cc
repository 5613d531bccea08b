// Operators that read the diagonals of matrices, or make matrices from them.
#include "ops/tensor/diagonal.h"

#include <cstdlib>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"
#include "ops/tensor/matrix_shapes.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// With its rows laid end to end, a matrix has a diagonal at every (columns + 1)th place from here.
int64_t diagonal_start(int64_t offset, int64_t columns) {
  return offset >= 0 ? offset : -offset * columns;
}

// Replaces the last axis by two.
Value diagonal_matrix(const Value& x, int64_t offset) {
  require_rank(x.shape(), 1);
  const int64_t side = checked_add(x.extent(-1), std::abs(offset));
  Shape shape = x.shape();
  Dims begin = Dims::filled(x.rank(), 0);
  Dims step = Dims::filled(x.rank(), 1);
  shape.back() = checked_multiply(side, side);
  begin.back() = diagonal_start(offset, side);
  step.back() = side + 1;
  const Value elements = embed(x, begin, step, shape);
  shape.back() = side;
  shape.push_back(side);
  return reshape(elements, shape);
}

Value sum_of_last_axis(const Value& x) {
  return reshape(sum(x, {-1}), without_axes(x.shape(), {-1}));
}

Value diagonal_of_squares(const Value& x, int64_t offset) {
  MOXIE_REQUIRE(x.rank() >= 2 && x.extent(-1) == x.extent(-2),
                "expected square matrices, found shape {}", x.shape());
  return diagonal(x, offset, -2, -1);
}

// The operators differ in their bodies, and in which of the same attributes they have.
struct Diagonals : ShapedByBody {
  struct Form {
    Names names;
    const char* doc;
    const char* input;
    const char* offset_name;  // null if there is only the main diagonal
    bool has_axes;
    Value (*body)(const Value& x, const Diagonals& op);
    Shape (*partial_shape)(const Shape& x, int64_t offset) = nullptr;
  };

  int offset = 0;
  int axis1 = 0;
  int axis2 = 1;

  explicit Diagonals(const Form& form) : form_(form) {}

  void declare(Declaration& op) override {
    declare_names(op, form_.names);
    op.doc(form_.doc);
    op.input(form_.input, "The array.");
    if (form_.offset_name) {
      op.attribute(form_.offset_name, offset, "How far the diagonal is above the main one.");
    }
    if (!form_.has_axes) return;
    op.attribute("axis1", axis1, "The axis that counts the rows.");
    op.attribute("axis2", axis2, "The axis that counts the columns.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!form_.partial_shape) return ShapedByBody::infer_shapes(shapes);
    shapes.set_output(0, form_.partial_shape(shapes.input(0), offset));
  }

  Values compute(Inputs& in) const override { return {form_.body(in[0], *this)}; }

 private:
  Form form_;
};

Value extract(const Value& x, const Diagonals& op) {
  return diagonal(x, op.offset, op.axis1, op.axis2);
}

Value make(const Value& x, const Diagonals& op) { return diagonal_matrix(x, op.offset); }

Value make_or_extract(const Value& x, const Diagonals& op) {
  return x.rank() == 1 ? make(x, op) : extract(x, op);
}

Value make_or_extract_one(const Value& x, const Diagonals& op) {
  require_rank(x.shape(), 1, 2);
  return make_or_extract(x, op);
}

Value make_from_flattened(const Value& x, const Diagonals& op) {
  return make(reshape(x, {x.shape().count()}), op);
}

Value trace(const Value& x, const Diagonals& op) { return sum_of_last_axis(extract(x, op)); }

Value extract_from_last_axes(const Value& x, const Diagonals& op) {
  return diagonal_of_squares(x, op.offset);
}

Value sum_of_logarithms(const Value& x, const Diagonals& /*op*/) {
  require_floating(x);
  const Value total = sum_of_last_axis(log(diagonal_of_squares(x, 0)));
  return reshape(total, or_vector(total.shape()));
}

Shape extracted_shape(const Shape& x, int64_t offset) {
  const int64_t side = side_of(x);
  return with_tail(x, 2, {side < 0 ? side : std::max<int64_t>(side - std::abs(offset), 0)});
}

Shape made_shape(const Shape& x, int64_t offset) {
  const int64_t length = extent_from_end(x, 1);
  const int64_t side = length < 0 ? length : checked_add(length, std::abs(offset));
  return with_tail(x, 1, {side, side});
}

Shape summed_shape(const Shape& x, int64_t /*offset*/) {
  return x.rank() == 2 ? Shape{1} : with_tail(x, 2, {});
}

const Register<Diagonals> diagonals{
    Diagonals(
        {{"diag"},
         "For a vector, the matrix with that diagonal. Otherwise the diagonals, along a last axis.",
         "data",
         "k",
         true,
         make_or_extract}),
    Diagonals({{"_np_diag"},
               "For a vector, the matrix with that diagonal. For a matrix, its diagonal.",
               "data",
               "k",
               false,
               make_or_extract_one}),
    Diagonals({{"_np_diagflat"},
               "The matrix whose diagonal is the flattened array.",
               "data",
               "k",
               false,
               make_from_flattened}),
    Diagonals({{"_np_diagonal"},
               "The diagonals of the matrices in two axes, along a last axis.",
               "data",
               "offset",
               true,
               extract}),
    Diagonals({{"_np_trace"},
               "The sums of the diagonals of the matrices in two axes.",
               "data",
               "offset",
               true,
               trace}),
    Diagonals({{"_linalg_extractdiag", "linalg_extractdiag"},
               "The diagonals of the square matrices in the last two axes.",
               "A",
               "offset",
               false,
               extract_from_last_axes,
               extracted_shape}),
    Diagonals({{"_linalg_makediag", "linalg_makediag"},
               "Square matrices whose diagonals are the vectors in the last axis.",
               "A",
               "offset",
               false,
               make,
               made_shape}),
    Diagonals(
        {{"_linalg_sumlogdiag", "linalg_sumlogdiag"},
         "For each square matrix in the last two axes, the sum of the logarithms of its diagonal.",
         "A",
         nullptr,
         false,
         sum_of_logarithms,
         summed_shape}),
};

}  // namespace

Value diagonal(const Value& x, int64_t offset, int64_t row_axis, int64_t column_axis) {
  require_rank(x.shape(), 2);
  Dims order = without_axes(Dims::range(x.rank()), {row_axis, column_axis});
  Shape flat = x.shape().permuted(order);
  order.append({row_axis, column_axis});
  const int64_t rows = x.extent(row_axis);
  const int64_t columns = x.extent(column_axis);
  flat.push_back(checked_multiply(rows, columns));
  const int64_t count =
      offset >= 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
  const Value elements = reshape(transpose(x, order), flat);
  if (count <= 0) return slice_axis(elements, -1, 0, 0);
  return slice_axis(elements, -1, diagonal_start(offset, columns), count, columns + 1);
}

}  // namespace moxie
