// Operators that sort, or count by size. Equal elements keep their order, and NaN is the greatest.
#include <cmath>

#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/indices.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

Value flattened(const Value& x) { return reshape(x, {x.shape().count()}); }

struct Ordering : ShapedByBody {
  std::optional<int64_t> axis = -1;
  bool is_ascend = true;
  DType dtype = DType::kFloat32;

  void declare_data(Declaration& op) const {
    op.input("data", "Any array. NaN counts as greater than every number.");
    op.attribute("axis", axis, "The axis to sort along. None sorts all elements as one vector.");
  }
  void declare_direction(Declaration& op) const {
    op.attribute("is_ascend", is_ascend, "Start with the smallest. Ties keep their order.");
  }
  void declare_dtype(Declaration& op) const {
    op.attribute("dtype", dtype, "The type of the indices.")
        .choices({"float16", "float32", "float64", "int32", "int64", "uint8"});
  }

  // The first `count` elements of each line, or all, in order.
  struct Ranking {
    Value data;
    int64_t axis;
    Value order;

    Value values() const { return gather(data, order, axis); }
    Value indices(DType type) const { return indices_as(type, order, data.extent(axis)); }
    Value mask() const {
      return scatter_assign(background(data.type()), order, full({{}, data.dtype()}, 1), axis);
    }
  };

  Ranking rank(const Value& x, std::optional<int64_t> count = {}) const {
    const Value data = axis ? x : flattened(x);
    const Order order = is_ascend ? Order::kAscending : Order::kDescending;
    return {data, axis.value_or(0), sorting_indices(data, axis.value_or(0), order, count)};
  }
};

struct Sort : Ordering {
  void declare(Declaration& op) override {
    op.name("sort", {"_npi_sort"});
    op.doc("Sorts along an axis.");
    declare_data(op);
    op.outputs({"output0", "output1"}, 1);
    declare_direction(op);
  }

  void infer_types(TypeFacts& types) const override {
    share_type(types, {0});
    types.set_output(1, DType::kInt64);
  }

  Values compute(Inputs& in) const override {
    const Ranking ranking = rank(in[0]);
    return {ranking.values(), ranking.order};
  }
};

struct ArgSort : Ordering {
  void declare(Declaration& op) override {
    op.name("argsort", {"_npi_argsort"});
    op.doc("The indices that would sort along an axis.");
    declare_data(op);
    declare_direction(op);
    declare_dtype(op);
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override { return {rank(in[0]).indices(dtype)}; }
};

struct TopK : Ordering {
  int64_t k = 1;
  std::string ret_typ = "indices";

  TopK() { is_ascend = false; }

  void declare(Declaration& op) override {
    op.name("topk", {"_npx_topk"});
    op.doc("The greatest or smallest elements along an axis, in order.");
    declare_data(op);
    op.attribute("k", k, "How many. Below 1, all.");
    op.attribute("ret_typ", ret_typ,
                 "Give values and indices, indices, a 1 in the place of each among 0s, or values.")
        .choices({"both", "indices", "mask", "value"});
    declare_direction(op);
    declare_dtype(op);
  }

  void configure(Signature& signature) override {
    if (ret_typ == "both" || ret_typ == "value") signature.outputs = {"output0", "output1"};
    if (ret_typ == "value") signature.hidden_outputs = 1;
  }

  void infer_types(TypeFacts& types) const override {
    if (ret_typ == "indices") return types.set_output(0, dtype);
    share_type(types, {0});
    if (ret_typ != "mask") types.set_output(1, ret_typ == "both" ? dtype : DType::kInt64);
  }

  Values compute(Inputs& in) const override {
    const Ranking top = rank(in[0], k > 0 ? std::optional<int64_t>(k) : std::nullopt);
    if (ret_typ == "indices") return {top.indices(dtype)};
    if (ret_typ == "mask") return {reshape(top.mask(), in[0].shape())};
    return {top.values(), ret_typ == "both" ? top.indices(dtype) : top.order};
  }
};

struct Histogram : Operation {
  std::optional<int64_t> bin_cnt;
  std::vector<double> range;

  void declare(Declaration& op) override {
    op.name("_histogram", {"_npi_histogram"});
    op.doc(
        "How many elements fall into each bin, as int64, and the edges of the bins. A bin includes "
        "its lower edge, and the last one both.");
    op.input("data", "Any array.");
    op.input("bins", "The edges, in ascending order. Left out if `bin_cnt` is given.");
    op.outputs({"output0", "output1"});
    op.attribute("bin_cnt", bin_cnt, "The number of bins of equal width.").range(1, INT32_MAX);
    op.attribute("range", range, "The first and the last edge of those bins.");
  }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(range.size() == (bin_cnt ? 2 : 0),
                  "expected 'bin_cnt' and a 'range' of two numbers, or neither");
    if (!bin_cnt) return;
    signature.drop_input("bins");
    MOXIE_REQUIRE(range[0] <= range[1] && std::isfinite(range[1] - range[0]),
                  "attribute 'range': expected finite, ascending edges, found {} and {}", range[0],
                  range[1]);
    if (range[0] == range[1]) range = {range[0] - 0.5, range[1] + 0.5};
  }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, DType::kInt64);
    share_type(types, {0, types.input_count() - 1}, 1);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (bin_cnt) shapes.set_output(1, {*bin_cnt + 1});
    if (!bin_cnt && shapes.input(1).rank() == 1) shapes.set_output(1, shapes.input(1));
    const Shape& edges = shapes.output(1);
    if (edges.rank() == 1 && edges[0] > 1) shapes.set_output(0, {edges[0] - 1});
  }

  Value even_edges(DType dtype) const {
    const Value i = iota(*bin_cnt + 1, DType::kFloat64);
    const auto count = static_cast<double>(*bin_cnt);
    const Value edges = i * (range[1] - range[0]) / count + range[0];
    return cast(select(equal(i, count), range[1], edges), dtype);
  }

  Value given_edges(const Value& edges) const {
    MOXIE_REQUIRE(edges.rank() == 1 && edges.extent(0) >= 2,
                  "input 'bins': expected a vector of two or more edges, found shape {}",
                  edges.shape());
    const int64_t bins = edges.extent(0) - 1;
    const Value is_ascending =
        less_equal(slice_axis(edges, 0, 0, bins), slice_axis(edges, 0, 1, bins));
    const Value faults = sum(cast(equal(is_ascending, 0), DType::kInt64), {0});
    const Value none = checked(faults, 0, 0, op().name() + ": expected no edges out of order");
    return edges + cast(none, edges.dtype());
  }

  Values compute(Inputs& in) const override {
    const Value x = flattened(in[0]);
    const Value edges = bin_cnt ? even_edges(x.dtype()) : given_edges(in[1]);
    const int64_t bins = edges.extent(0) - 1;
    const Value is_last = cast(equal(x, slice_axis(edges, 0, bins, 1)), DType::kInt64);
    const Value bin = select(is_last, static_cast<double>(bins - 1), upper_bound(edges, x) - 1);
    const Value one = full({{}, DType::kInt64}, 1);
    return {scatter_add(background({{bins}, DType::kInt64}), bin, one, 0), edges};
  }
};

const Register<Sort> sort;
const Register<ArgSort> argsort;
const Register<TopK> topk;
const Register<Histogram> histogram;

}  // namespace
}  // namespace moxie
