// The two products of multi-head attention, on projections that are interleaved: an array of
// (steps, batch, features) holds, for each head in turn, its query, key and value, or some of them.
#include <cmath>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct InterleavedProduct : Operation {
  int heads = 0;

  explicit InterleavedProduct(bool is_self_attention) : is_self_attention(is_self_attention) {}

  void declare_product(Declaration& op, std::string_view product) const {
    op.name(fmt::format("_contrib_interleaved_matmul_{}_{}",
                        is_self_attention ? "selfatt" : "encdec", product));
    op.attribute("heads", heads, "The number of heads.").required().at_least(1);
  }

  void declare_keys_and_values(Declaration& op) const {
    if (is_self_attention) {
      op.input("queries_keys_values", "(steps, batch, heads * 3 * size).");
    } else {
      op.input("keys_values", "(key steps, batch, heads * 2 * size).");
    }
  }

  // Each of the `count` projections, as (batch * heads, steps, size).
  Values projections(const Value& x, int64_t count) const {
    require_floating(x);
    require_rank(x.shape(), 3, 3);
    MOXIE_REQUIRE(x.extent(2) % (heads * count) == 0,
                  "expected a multiple of {} features for {} heads, found shape {}", heads * count,
                  heads, x.shape());
    const Shape by_head{x.extent(0), checked_multiply(x.extent(1), heads), x.extent(2) / heads};
    Values parts = split_evenly(reshape(x, by_head), 2, count);
    for (Value& part : parts) part = swap_axes(part, 0, 1);
    return parts;
  }

  int64_t projection_count() const { return is_self_attention ? 3 : 2; }
  // The last two are keys and values.
  Values keys_and_values(const Value& x) const { return projections(x, projection_count()); }

  // A shape of rank 3, as far as it is known.
  static Shape cube(ShapeFacts& shapes, size_t input) {
    shapes.set_input(input, Shape::of_rank(3));
    return shapes.input(input);
  }

  bool is_self_attention;
};

struct AttentionScores : InterleavedProduct {
  using InterleavedProduct::InterleavedProduct;

  void declare(Declaration& op) override {
    op.doc(
        "The products of queries and keys, divided by the root of their size: (batch * heads, "
        "query steps, key steps).");
    if (!is_self_attention) op.input("queries", "(query steps, batch, heads * size).");
    declare_keys_and_values(op);
    declare_product(op, "qk");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape queries = cube(shapes, 0);
    const Shape keys = cube(shapes, shapes.input_count() - 1);
    const int64_t batch = std::max(queries[1], keys[1]);
    shapes.set_output(
        0, {batch == kUnknownExtent ? batch : checked_multiply(batch, heads), queries[0], keys[0]});
  }

  Values compute(Inputs& in) const override {
    const Values parts = keys_and_values(in.back());
    const Value& keys = parts[parts.size() - 2];
    const Value queries = is_self_attention ? parts[0] : projections(in[0], 1)[0];
    MOXIE_REQUIRE(
        queries.extent(0) == keys.extent(0) && queries.extent(2) == keys.extent(2),
        "expected queries and keys of one batch size and one size, found shapes {} and {}",
        in[0].shape(), in.back().shape());
    // Scaling first keeps half-precision products in range.
    const double scale = 1 / std::sqrt(static_cast<double>(keys.extent(2)));
    return {matmul(queries * scale, swap_axes(keys, 1, 2))};
  }
};

struct AttendedValues : InterleavedProduct {
  using InterleavedProduct::InterleavedProduct;

  void declare(Declaration& op) override {
    op.doc("The values, weighted by attention: (query steps, batch, heads * size).");
    declare_keys_and_values(op);
    op.input("attention", "(batch * heads, query steps, key steps).");
    declare_product(op, "valatt");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape values = cube(shapes, 0);
    const Shape attention = cube(shapes, 1);
    const int64_t features = values[2];
    shapes.set_output(0, {is_self_attention ? values[0] : attention[1], values[1],
                          features == kUnknownExtent ? features : features / projection_count()});
  }

  Values compute(Inputs& in) const override {
    const Value values = keys_and_values(in[0]).back();
    const Shape& attention = in[1].shape();
    Shape expected{values.extent(0), is_self_attention ? values.extent(1) : kUnknownExtent,
                   values.extent(1)};
    MOXIE_REQUIRE(expected.merge(attention), "input 'attention': expected shape {}, found {}",
                  expected, attention);
    return {reshape(swap_axes(matmul(in[1], values), 0, 1),
                    {attention[1], in[0].extent(1), heads * values.extent(2)})};
  }
};

const Register<AttentionScores> attention_scores{AttentionScores(true), AttentionScores(false)};
const Register<AttendedValues> attended_values{AttendedValues(true), AttendedValues(false)};

}  // namespace
}  // namespace moxie
