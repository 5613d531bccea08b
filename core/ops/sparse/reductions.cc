// Sums over sparse arrays, to which the places that are not stored add nothing.
#include "array/rows.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/sparse/form.h"
#include "ops/sparse/products.h"
#include "ops/tensor/reduction.h"

namespace moxie {
namespace {

using enum StorageType;

Dims axes_of(const Operation& operation, int rank) {
  Dims axes = dynamic_cast<const AlongAxes&>(operation).reduced_axes(Shape::of_rank(rank));
  for (int64_t& axis : axes) axis = normalize_axis(axis, rank);
  return axes;
}

// For an operator that is 0 on zeros, and to which zeros make no difference.
struct Total : SparseForm {
  StorageTypes storage(const Operation& /*operation*/,
                       const StorageTypes& /*inputs*/) const override {
    return {kDense};
  }

  // Of a csr matrix along one axis, as a vector.
  virtual Array along(const Operation& operation, const Array& matrix, int64_t /*axis*/) const {
    return dense_result(operation, {stored_as(matrix, kDense)});
  }

  virtual Array reduce_values(const Operation& operation, const Array& values) const {
    return dense_result(operation, {values});
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array& input = call.inputs[0];
    const Dims axes = axes_of(call.operation, input.shape().rank());
    const Shape& shape = call.types[0].shape;
    const auto [pattern, values] = parts_of(input);
    if (pattern->size() == 0) return {zeros_stored_as(call.storage[0], call.types[0])};
    if (input.storage_type() == kCsr) {
      if (axes.size() != 2) return {along(call.operation, input, axes[0]).reshaped(shape)};
      return {reduce_values(call.operation, values.reshaped({1, pattern->size()}))};
    }
    const Array reduced = reduce_values(call.operation, values);
    if (axes.contains(0)) return {reduced};
    return {stored_as(sparse_array(kRowSparse, shape, {pattern, reduced}), call.storage[0])};
  }
};

struct Sum : Total {
  Array along(const Operation& /*operation*/, const Array& matrix, int64_t axis) const override {
    const SparseParts parts = parts_of(matrix);
    const auto ones = [&](int64_t count) {
      return invoke("ones_like", {Array({{count}, matrix.dtype()})})[0];
    };
    if (axis == 0) {
      return stored_as(multiply_csr_transposed(parts, matrix.shape()[1], ones(matrix.shape()[0])),
                       kDense);
    }
    const auto in_one_column =
        std::make_shared<const Pattern>(Indices(parts.pattern->size()), parts.pattern->row_starts);
    return multiply_csr({in_one_column, parts.values}, ones(1));
  }
};

struct Mean : Sum {
  Array reduce_values(const Operation& operation, const Array& values) const override {
    return invoke("sum", {values}, operation.attributes())[0];
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array sums = Sum::compute(call)[0];
    const double count = static_cast<double>(call.inputs[0].shape().count()) /
                         static_cast<double>(sums.shape().count());
    return evaluate_eagerly(Device{}, {&sums, 1},
                            [&](const Values& in) { return Values{in[0] / count}; });
  }
};

struct SquareSum : Total {
  struct Options {
    std::optional<Dims> axis;
    bool keepdims = false;
    bool exclude = false;

    void declare(Schema& schema) const {
      schema.attribute("axis", axis, "");
      schema.attribute("keepdims", keepdims, "");
      schema.attribute("exclude", exclude, "");
    }
  };

  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const auto [axis, keepdims, exclude] = some_attributes<Options>(operation);
    const bool keeps_rows = axis == Dims{1} && keepdims && !exclude;
    return {inputs[0] == kRowSparse && keeps_rows ? kRowSparse : kDense};
  }

  StorageType gradient_storage(const Operation& /*operation*/, const StorageTypes& inputs,
                               size_t /*input*/, StorageType /*arriving*/) const override {
    return inputs[0] == kRowSparse ? kRowSparse : kDense;
  }

  // It is 0 wherever the input is.
  Array gradient(const Operation& operation, std::span<const Array> inputs, size_t /*input*/,
                 const Array& arriving) const override {
    const Array& input = inputs[0];
    if (input.storage_type() != kRowSparse) return {};
    const bool is_by_rows = !axes_of(operation, input.shape().rank()).contains(0);
    const bool is_narrower = is_by_rows && arriving.storage_type() == kRowSparse;
    const PatternPtr rows = parts_of(is_narrower ? arriving : input).pattern;
    if (rows->size() == 0) return zeros_stored_as(kRowSparse, input.type());
    const Array slopes =
        is_by_rows ? values_at(arriving, kRowSparse, rows) : stored_as(arriving, kDense);
    return sparse_array(
        kRowSparse, input.shape(),
        {rows, dense_gradient(operation, {values_at(input, kRowSparse, rows)}, 0, slopes)});
  }
};

struct CountEntries : Operation {
  std::optional<int64_t> axis;

  void declare(Declaration& op) override {
    op.name("_contrib_getnnz");
    op.doc("The number of entries that a csr matrix stores; of a dense one, that are not 0.");
    op.input("data", "A matrix.");
    op.attribute("axis", axis, "0 counts them in each column, and 1 in each row.").range(0, 1);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(2));
    shapes.set_output(0, {axis ? shapes.input(0)[axis == 0 ? 1 : 0] : 1});
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    const Value counts = sum(cast(not_equal(stop_gradient(in[0]), 0), DType::kInt64),
                             axis ? Dims{*axis} : Dims{0, 1});
    return {reshape(counts, {counts.shape().count()})};
  }
};

struct Counting : SparseForm {
  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return inputs[0] == kCsr ? StorageTypes{kDense} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const std::optional<int64_t> axis = dynamic_cast<const CountEntries&>(call.operation).axis;
    const PatternPtr pattern = parts_of(call.inputs[0]).pattern;
    require_index_room(call.types[0].shape[0]);
    Indices counts(call.types[0].shape[0]);
    for (int64_t row = 0; row < pattern->run_count(); ++row) {
      for (const int64_t column : pattern->run(row)) ++counts[!axis ? 0 : axis == 0 ? column : row];
    }
    return {index_array(counts)};
  }
};

const Register<CountEntries> count_entries;

const RegisterSparse norm(Total(), {"norm"});
const RegisterSparse sums(Sum(), {"sum"});
const RegisterSparse means(Mean(), {"mean"});
const RegisterSparse square_sum(SquareSum(), {"_square_sum"});
const RegisterSparse counting(Counting(), {"_contrib_getnnz"});

}  // namespace
}  // namespace moxie
