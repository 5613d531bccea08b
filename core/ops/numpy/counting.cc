// NumPy's ways of counting equal elements. The shapes of their results depend on the data.
#include "ops/host_values.h"
#include "ops/numpy/common.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/lists.h"

namespace moxie {
namespace {

// The order that sorts rows by their first column, then by their second, and so on.
Value lexical_order(const Value& rows) {
  Value order = iota(rows.extent(0), DType::kInt64);
  for (int64_t column = rows.extent(1) - 1; column >= 0 && rows.extent(0) > 1; --column) {
    const Value keys = take(flattened(slice_axis(rows, 1, column, 1)), order, 0);
    order = take(order, sorting_indices(keys, 0, Order::kAscending), 0);
  }
  return order;
}

// 1 for each row that differs from the one before, as int64.
Value changes_in(const Value& rows) {
  const int64_t count = rows.extent(0);
  if (count <= 1) return full({{count}, DType::kInt64}, 1);
  const Value differs =
      not_equal(slice_axis(rows, 0, 1, count - 1), slice_axis(rows, 0, 0, count - 1));
  const Value changes = minimum(sum(cast(differs, DType::kInt64), {1}), 1);
  return embed(flattened(changes), {1}, {1}, {count}, 1);
}

struct Unique : Operation {
  bool return_index = false;
  bool return_inverse = false;
  bool return_counts = false;
  std::optional<int64_t> axis;

  void declare(Declaration& op) override {
    op.name("_npi_unique");
    op.doc("The different elements or slices, in ascending order. Further outputs are int64.");
    op.input("data", "Any array.");
    op.attribute("return_index", return_index, "Also give where each first occurs.");
    op.attribute("return_inverse", return_inverse, "Also give which of them each element is.");
    op.attribute("return_counts", return_counts, "Also give how often each occurs.");
    op.attribute("axis", axis, "The axis that counts the slices. None means the flattened array.");
    op.reads_elements();
  }

  void configure(Signature& signature) override {
    const int count = 1 + return_index + return_inverse + return_counts;
    if (count > 1) number_outputs(signature, count);
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(1, 1);
    for (size_t i = 1; i < types.output_count(); ++i) types.set_output(i, DType::kInt64);
  }

  Values compute(Inputs& in) const override {
    const Value x = axis ? in[0] : flattened(in[0]);
    const Value slices = move_axis(x, axis.value_or(0), 0);
    const int64_t count = slices.extent(0);
    const Value rows = reshape(stop_gradient(slices), {count, slices.shape().from(1).product()});
    const Value order = lexical_order(rows);
    const Value changes = changes_in(take(rows, order, 0));
    const Value starts = nonzero_positions(changes);
    const Value firsts = take(order, starts, 0);
    const Value groups = cumulative_sum(changes, 0) - 1;
    Values results = {take(x, firsts, axis.value_or(0))};
    if (return_index) results.push_back(firsts);
    if (return_inverse)
      results.push_back(scatter_assign(background(order.type()), order, groups, 0));
    if (return_counts) {
      results.push_back(
          scatter_add(background(starts.type()), groups, full({{}, DType::kInt64}, 1), 0));
    }
    return results;
  }
};

struct BinCount : Operation {
  int minlength = 0;
  bool has_weights = false;

  void declare(Declaration& op) override {
    op.name("_npi_bincount");
    op.doc("How often each number from 0 to the greatest occurs.");
    op.input("data", "A vector of integers, none of them negative.");
    op.input("weights", "What each counts for.");
    op.attribute("minlength", minlength, "The least length of the result.").at_least(0);
    op.attribute("has_weights", has_weights, "Whether there are weights.");
    op.reads_elements();
  }

  void configure(Signature& signature) override {
    if (!has_weights) signature.drop_input("weights");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(1));
    shapes.unify(shapes.input_count(), 0);
  }

  // 8 bits would not hold the counts.
  static DType count_type(DType data) { return data == DType::kInt32 ? data : DType::kInt64; }

  void infer_types(TypeFacts& types) const override {
    const DType data = types.input(0);
    MOXIE_REQUIRE(!is_floating(data), "expected integers, found {}", data);
    if (has_weights) return types.set_output(0, types.input(1));
    if (data != DType::kUnknown) types.set_output(0, count_type(data));
  }

  Values compute(Inputs& in) const override {
    const Value bins = checked(cast(in[0], DType::kInt64), 0, 0x1p62,
                               "_npi_bincount: expected numbers of 0 or more", ErrorKind::kValue);
    int64_t greatest = -1;
    if (bins.extent(0) > 0) {
      elements_of(reduce(Reduction::kMaximum, bins, {0})).copy_to_host(&greatest, 1);
    }
    const Value weights = has_weights ? in[1] : full({{}, count_type(in[0].dtype())}, 1);
    const Shape shape{std::max<int64_t>(greatest + 1, minlength)};
    return {scatter_add(background({shape, weights.dtype()}), bins, weights, 0)};
  }
};

const Register<Unique> unique;
const Register<BinCount> bin_count;

}  // namespace
}  // namespace moxie
