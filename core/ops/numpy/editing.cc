// NumPy's ways of removing, adding and replacing some of an array's elements.
#include "ops/host_values.h"
#include "ops/numpy/common.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

// Places along an axis, given as a slice or as one index.
struct AtPlaces : ShapedByBody {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  std::optional<int64_t> step;
  std::optional<int64_t> int_ind;
  std::optional<int64_t> axis;

  void declare_places(Declaration& op) const {
    op.attribute("start", start, "The start of a slice, as in Python.");
    op.attribute("stop", stop, "Its end.");
    op.attribute("step", step, "Its step, which must be given.").range(-INT32_MAX, INT32_MAX);
    op.attribute("int_ind", int_ind, "One index. A negative one counts from the end.");
    op.attribute("axis", axis, "The axis. None means the flattened array.");
  }

  Value array_of(const Value& given) const { return axis ? given : flattened(given); }
  int axis_of(const Value& array) const { return normalize_axis(axis.value_or(0), array.rank()); }

  Value sliced_places(int64_t extent) const {
    const int64_t stride = step.value_or(0);
    MOXIE_REQUIRE(stride != 0, "attribute 'step': expected a number other than 0");
    const int64_t least = stride > 0 ? 0 : -1;
    const auto bound = [&](int64_t given) {
      return std::clamp(given < 0 ? given + extent : given, least, extent + least);
    };
    const int64_t first = start ? bound(*start) : stride > 0 ? 0 : extent - 1;
    const int64_t end = stop ? bound(*stop) : stride > 0 ? extent : -1;
    const int64_t distance = std::max<int64_t>(stride > 0 ? end - first : first - end, 0);
    return iota(ceil_div(distance, std::abs(stride)), DType::kInt64) * static_cast<double>(stride) +
           static_cast<double>(first);
  }

  Value single_place(int64_t extent, int64_t last) const {
    MOXIE_REQUIRE(int_ind, "attribute 'int_ind': expected an index, found None");
    MOXIE_REQUIRE(*int_ind >= -extent && *int_ind <= last, ErrorKind::kIndex,
                  "expected an index from {} to {}, found {}", -extent, last, *int_ind);
    const int64_t place = *int_ind < 0 ? *int_ind + extent : *int_ind;
    return full({{}, DType::kInt64}, static_cast<double>(place));
  }
};

struct Delete : AtPlaces {
  void declare(Declaration& op) override {
    op.name("_npi_delete");
    op.doc("An array without some slices along an axis.");
    op.input("arr", "Any array.");
    op.input("obj", "Their indices, unless attributes give them. Then the operator can be bound.");
    declare_places(op);
    op.reads_elements();
  }

  void configure(Signature& signature) override {
    if (step || int_ind) signature.drop_input("obj");
  }

  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (shapes.input_count() > 1 || !shapes.input(0).is_complete()) return;
    AbstractTracer tracer(false);
    const Tracer::Scope scope(tracer);
    Inputs in;
    in.push_back(Value::abstract({shapes.input(0)}));
    shapes.set_output(0, compute(in)[0].shape());
  }

  Values compute(Inputs& in) const override {
    const Value x = array_of(in[0]);
    const int at = axis_of(x);
    const int64_t extent = x.extent(at);
    const Value places =
        flattened(in.size() > 1 ? checked_signed_indices(in[1], extent, op().name())
                  : int_ind     ? single_place(extent, extent - 1)
                                : sliced_places(extent));
    const Value stays = scatter_assign(background({{extent}, DType::kInt64}, 1), places,
                                       full({{}, DType::kInt64}, 0), 0);
    // Only an input can repeat a place, so that their count does not tell how many stay.
    return {take(x,
                 in.size() > 1
                     ? nonzero_positions(stays)
                     : sorting_indices(stays, 0, Order::kDescending, extent - places.extent(0)),
                 at)};
  }
};

struct Insert : AtPlaces {
  enum class Places { kIndex, kSlice, kInput };

  std::optional<double> val;

  Insert(const char* name, const char* where, Places places)
      : name_(name), where_(where), places_(places) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("An array with new slices before {} along an axis.", where_));
    op.input("arr", "Any array.");
    op.input("values", "The new slices, which broadcast. Left out if val is given.");
    if (places_ == Places::kInput) op.input("obj", "A vector of indices, or one.");
    op.attribute("val", val, "A number that fills the new slices.");
    declare_places(op);
  }

  void configure(Signature& signature) override {
    if (val) signature.drop_input("values");
  }

  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  Value places_in(int64_t extent, const Value& given) const {
    if (places_ == Places::kIndex) return single_place(extent, extent);
    if (places_ == Places::kSlice) return sliced_places(extent);
    require_rank(given.shape(), 0, 1);
    const auto end = static_cast<double>(extent);
    const Value places =
        checked(cast(stop_gradient(given), DType::kInt64), -end, end,
                fmt::format("{}: expected an index from {} to {}", op().name(), -extent, extent),
                ErrorKind::kIndex);
    return select(less(places, 0), places + end, places);
  }

  Values compute(Inputs& in) const override {
    const Value x = array_of(in[0]);
    const int at = axis_of(x);
    Value places = places_in(x.extent(at), in.back());
    Value slices = with_rank(val ? full({{}, x.dtype()}, *val) : cast(in[1], x.dtype()), x.rank());
    if (places.rank() == 0) slices = move_axis(slices, 0, at);
    // One place takes any number of slices.
    if (places.shape().count() == 1) places = broadcast_to(places, {slices.extent(at)});
    Shape shape = x.shape();
    shape[at] = places.extent(0);
    // Sorting is stable, so a new slice comes before the old one of its place.
    const Value keys = concatenate({places, iota(x.extent(at), DType::kInt64)}, 0);
    return {take(concatenate({broadcast_to(slices, shape), x}, at),
                 sorting_indices(keys, 0, Order::kAscending), at)};
  }

 private:
  const char* name_;
  const char* where_;
  Places places_;
};

struct AssignWhere : Operation {
  double value = 0;
  int start_axis = 0;

  explicit AssignWhere(bool takes_array) : takes_array_(takes_array) {}

  void declare(Declaration& op) override {
    op.name(takes_array_ ? "_npi_boolean_mask_assign_tensor" : "_npi_boolean_mask_assign_scalar");
    op.doc("The data, with other values where a mask is not 0.");
    op.input("data", "Any array.");
    op.input("mask", "An array shaped as some neighbouring axes of the data.");
    if (takes_array_) {
      op.input("value", "What broadcasts to the data, with one axis of chosen places for those.");
    } else {
      op.attribute("value", value, "The new value.").required();
    }
    op.attribute("start_axis", start_axis, "The first of those axes.").required().at_least(0);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1, 1); }
  void infer_types(TypeFacts& types) const override {
    takes_array_ ? share_type(types, {0, 2}) : share_type(types, {0});
  }

  // `given`, with the mask's places along axis 1 of 3.
  Value spread(const Value& given, const Value& chosen, const Shape& outer,
               const Shape& inner) const {
    const int64_t count = given.rank() > inner.rank() ? given.extent(-1 - inner.rank()) : 1;
    const Value rows = reshape(broadcast_to(given, joined(joined(outer, {count}), inner)),
                               {outer.count(), count, inner.count()});
    if (count == 1 || chosen.extent(0) == 0)
      return slice_axis(rows, 1, 0, std::min<int64_t>(count, 1));
    const Value ranks = cumulative_sum(chosen, 0);
    const auto wanted = static_cast<double>(count);
    const Value total =
        checked(slice_axis(ranks, 0, ranks.extent(0) - 1, 1), wanted, wanted,
                fmt::format("{}: expected a mask that chooses {} places", op().name(), count),
                ErrorKind::kValue);
    return take(rows, minimum(ranks, total) - 1, 1);
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    const DType dtype = in[0].dtype();
    const int64_t end = int64_t{start_axis} + in[1].rank();
    MOXIE_REQUIRE(end <= data.rank() && in[1].shape() == Shape(data.slice(start_axis, end)),
                  "expected a mask that matches shape {} from axis {}, found shape {}", data,
                  start_axis, in[1].shape());
    const Shape outer = data.slice(0, start_axis);
    const Shape inner = data.from(end);
    const Value chosen = flattened(truths_as(stop_gradient(in[1]), DType::kInt64));
    const Term news = takes_array_ ? Term(spread(in[2], chosen, outer, inner)) : value;
    const Value olds = reshape(in[0], {outer.count(), chosen.extent(0), inner.count()});
    return {reshape(select(along_axis(cast(chosen, dtype), 1, 3), news, olds), data)};
  }

 private:
  bool takes_array_;
};

struct SharesMemory : Operation {
  void declare(Declaration& op) override {
    op.name("_npi_share_memory");
    op.doc("A boolean scalar: whether two arrays overlap.");
    op.input("a", "Any array.");
    op.input("b", "Any array.");
    op.reads_elements();
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {}); }
  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kBool); }

  Values compute(Inputs& in) const override {
    const Array a = elements_of(in[0]);
    const Array b = elements_of(in[1]);
    const auto end = [](const Array& x) { return x.byte_offset() + x.type().bytes(); };
    const bool overlap = std::max(a.byte_offset(), b.byte_offset()) < std::min(end(a), end(b));
    return {full({{}, DType::kBool}, a.storage() == b.storage() && overlap)};
  }
};

const Register<Delete> delete_operator;
const Register<Insert> inserts{{"_npi_insert_scalar", "one index", Insert::Places::kIndex},
                               {"_npi_insert_slice", "those of a slice", Insert::Places::kSlice},
                               {"_npi_insert_tensor", "given indices", Insert::Places::kInput}};
const Register<AssignWhere> assignments{AssignWhere(false), AssignWhere(true)};
const Register<SharesMemory> shares_memory;

}  // namespace
}  // namespace moxie
