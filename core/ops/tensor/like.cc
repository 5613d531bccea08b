// Operators that use an array only for its shape.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// The second input may have any dtype.
struct ShapedLike : ShapedByBody {
  void infer_types(TypeFacts& types) const final { types.unify(1); }
};

struct SliceLike : ShapedLike {
  Dims axes;

  void declare(Declaration& op) override {
    op.name("slice_like");
    op.doc("The first elements along some axes, as many as another array has.");
    op.input("data", "Any array.");
    op.input("shape_like", "The array whose extents to take.");
    op.attribute("axes", axes, "The data's axes to cut. By default, all.");
  }

  Values compute(Inputs& in) const override {
    Value x = in[0];
    if (axes.empty()) require_rank(x.shape(), in[1].rank(), in[1].rank());
    for (const int64_t listed : axes.empty() ? Dims::range(x.rank()) : axes) {
      const int axis = normalize_axis(listed, x.rank());
      x = slice_axis(x, axis, 0, in[1].extent(axis));
    }
    return {x};
  }
};

struct AxisRange {
  std::optional<int64_t> begin;
  std::optional<int64_t> end;

  std::pair<int, int> within(const Shape& shape) const {
    const int rank = shape.rank();
    const auto from_start = [&](int64_t axis) { return axis < 0 ? axis + rank : axis; };
    const int64_t first = from_start(begin.value_or(0));
    const int64_t last = from_start(end.value_or(rank));
    MOXIE_REQUIRE(first >= 0 && first <= last && last <= rank,
                  "expected a range of the axes of shape {}, found {} to {}", shape,
                  begin.value_or(0), end.value_or(rank));
    return {static_cast<int>(first), static_cast<int>(last)};
  }
};

struct ReshapeLike : ShapedLike {
  AxisRange lhs;
  AxisRange rhs;

  void declare(Declaration& op) override {
    op.name("reshape_like", {"_npx_reshape_like"});
    op.doc("The elements of lhs, with a range of its axes replaced by a range of those of rhs.");
    op.input("lhs", "Any array.");
    op.input("rhs", "The array whose extents to take.");
    op.attribute("lhs_begin", lhs.begin, "The first axis to replace. None means 0.");
    op.attribute("lhs_end", lhs.end, "The axis before which to stop. None means the rank.");
    op.attribute("rhs_begin", rhs.begin, "The first axis to take. None means 0.");
    op.attribute("rhs_end", rhs.end, "The axis before which to stop. None means the rank.");
  }

  Values compute(Inputs& in) const override {
    const auto [first_old, last_old] = lhs.within(in[0].shape());
    const auto [first_new, last_new] = rhs.within(in[1].shape());
    Shape shape = in[0].shape().slice(0, first_old);
    shape.append(in[1].shape().slice(first_new, last_new));
    shape.append(in[0].shape().from(last_old));
    return {reshape(in[0], shape)};
  }
};

struct BroadcastLike : ShapedLike {
  std::optional<Dims> lhs_axes;
  std::optional<Dims> rhs_axes;

  void declare(Declaration& op) override {
    op.name("broadcast_like");
    op.doc("Repeats lhs along its axes of extent 1, to the extents of rhs.");
    op.input("lhs", "Any array.");
    op.input("rhs", "The array whose extents to take.");
    op.attribute("lhs_axes", lhs_axes, "The axes to repeat along. None means all.");
    op.attribute("rhs_axes", rhs_axes, "For each of them, the axis of rhs. None means all.");
  }

  Values compute(Inputs& in) const override {
    if (!lhs_axes || !rhs_axes) {
      require_rank(in[0].shape(), in[1].rank(), in[1].rank());
      return {broadcast_to(in[0], in[1].shape())};
    }
    require_pairs("lhs_axes and rhs_axes", *lhs_axes, *rhs_axes);
    MOXIE_REQUIRE(!lhs_axes->empty(), "expected at least one axis in lhs_axes and rhs_axes");
    Shape shape = in[0].shape();
    for (int i = 0; i < lhs_axes->size(); ++i) {
      shape[normalize_axis((*lhs_axes)[i], shape.rank())] = in[1].extent((*rhs_axes)[i]);
    }
    return {broadcast_to(in[0], shape)};
  }
};

struct Measure : ShapedByBody {
  using Numbers = Dims (*)(const Shape&);

  Measure(Names names, const char* doc, Numbers numbers)
      : names_(names), doc_(doc), numbers_(numbers) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(doc_);
    op.input("data", "Any array.");
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    Values parts{full({{0}, DType::kInt64}, 0)};
    for (const int64_t number : numbers_(in[0].shape())) {
      parts.push_back(full({{1}, DType::kInt64}, static_cast<double>(number)));
    }
    return {concatenate(parts, 0)};
  }

 private:
  Names names_;
  const char* doc_;
  Numbers numbers_;
};

const Register<SliceLike> slice_like;
const Register<ReshapeLike> reshape_like;
const Register<BroadcastLike> broadcast_like;
const Register<Measure> measures{
    {{"shape_array", "_npx_shape_array"},
     "The data's extents, as a vector of int64.",
     [](const Shape& shape) -> Dims { return shape; }},
    {{"size_array"},
     "The number of elements, as a vector of one int64.",
     [](const Shape& shape) { return Dims{shape.count()}; }},
};

}  // namespace
}  // namespace moxie
