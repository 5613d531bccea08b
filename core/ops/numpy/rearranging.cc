// NumPy's ways of turning, repeating and framing an array.
#include "ops/numpy/common.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

Value reversed(const Value& x, int64_t axis) {
  const int64_t extent = x.extent(axis);
  return extent == 0 ? x : slice_axis(x, axis, extent - 1, extent, -1);
}

struct Flip : SameShapeOperation {
  std::optional<Dims> axis;

  void declare(Declaration& op) override {
    op.name("_npi_flip");
    op.doc("Reverses the order of the elements along some axes.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axes. None means all.").required();
  }

  Values compute(Inputs& in) const override {
    Value y = in[0];
    const Dims axes = axis.value_or(Dims::range(y.rank()));
    without_axes(y.shape(), axes);  // refuses repeated ones
    for (const int64_t each : axes) y = reversed(y, each);
    return {y};
  }
};

struct Rotate : ShapedByBody {
  int k = 1;
  std::optional<Dims> axes;

  void declare(Declaration& op) override {
    op.name("_npi_rot90");
    op.doc("Turns an array by right angles, from the first of two axes towards the second.");
    op.input("data", "An array of rank 2 or more.");
    op.attribute("k", k, "The number of turns.");
    op.attribute("axes", axes, "The two axes. None means 0 and 1.");
  }

  Values compute(Inputs& in) const override {
    const Dims plane = axes.value_or(Dims{0, 1});
    MOXIE_REQUIRE(plane.size() == 2, "attribute 'axes': expected two axes, found {}", plane);
    without_axes(in[0].shape(), plane);  // refuses equal ones
    Value y = in[0];
    for (int turn = 0; turn < (k % 4 + 4) % 4; ++turn) {
      y = swap_axes(reversed(y, plane[1]), plane[0], plane[1]);
    }
    return {y};
  }
};

struct BroadcastTo : ShapedByBody {
  static constexpr int64_t kKeep = -2;

  Dims shape;

  void declare(Declaration& op) override {
    op.name("_npi_broadcast_to");
    op.doc("Repeats an array along new first axes, and along those of extent 1.");
    op.input("array", "Any array.");
    op.attribute("shape", shape, "The shape of the result. -2 keeps the array's extent.")
        .at_least(kKeep);
  }

  Values compute(Inputs& in) const override {
    Shape wanted = shape;
    for (int axis = -1; axis >= -std::min(shape.size(), in[0].rank()); --axis) {
      int64_t& extent = wanted[shape.size() + axis];
      if (extent == kKeep) extent = in[0].extent(axis);
    }
    MOXIE_REQUIRE(!wanted.contains(-1) && !wanted.contains(kKeep),
                  "cannot broadcast shape {} to {}", in[0].shape(), shape);
    return {broadcast_to(in[0], wanted)};
  }
};

struct Pad : ShapedByBody {
  std::string pad_width;
  std::string mode = "constant";
  double constant_value = 0;
  std::string reflect_type = "even";

  void declare(Declaration& op) override {
    op.name("_npi_pad");
    op.doc("Adds a border around an array, along one axis after the other.");
    op.input("data", "Any array.");
    op.attribute("pad_width", pad_width,
                 "The widths before and after each axis, as in ((1, 2), (0, 0)). One pair or one "
                 "number serves all axes.")
        .required();
    op.attribute("mode", mode,
                 "The border is one number, the nearest element, the axis's greatest or least, or "
                 "a mirror image without or with the edge.")
        .choices({"constant", "edge", "maximum", "minimum", "reflect", "symmetric"});
    op.attribute("constant_value", constant_value, "The number, for the mode constant.");
    op.attribute("reflect_type", reflect_type, "Mirror images keep their sign.").choices({"even"});
  }

  void configure(Signature& /*signature*/) override {
    std::string list = pad_width;
    for (const char bracket : std::string_view("()[]")) std::erase(list, bracket);
    widths_ = in_context([] { return "attribute 'pad_width'"; },
                         [&] { return parse_dims(fmt::format("({})", list)); });
    MOXIE_REQUIRE(!widths_.empty() && std::ranges::min(widths_) >= 0,
                  "attribute 'pad_width': expected widths of 0 or more, found {}", widths_);
  }

  // For each place of the padded axis, the index of the element that it repeats.
  Value sources(int64_t extent, int64_t before, int64_t total) const {
    const Value places = iota(total, DType::kInt64);
    const auto last = static_cast<double>(extent - 1);
    return fuse_one([&] {
      const Value index = places - static_cast<double>(before);
      if (mode == "edge" || extent == 1) return clip(index, 0, last);
      const bool repeats_edge = mode == "symmetric";
      const double period = 2 * (repeats_edge ? last + 1 : last);
      const Value phase = modulo(index, period);
      return minimum(phase, (repeats_edge ? period - 1 : period) - phase);
    });
  }

  Value pad_axis(const Value& x, int axis, int64_t before, int64_t after) const {
    if (before == 0 && after == 0) return x;
    Shape shape = x.shape();
    shape[axis] = checked_add(shape[axis], checked_add(before, after));
    if (mode == "constant") {
      Dims begin = Dims::filled(x.rank(), 0);
      begin[axis] = before;
      return embed(x, begin, Dims::filled(x.rank(), 1), shape, constant_value);
    }
    MOXIE_REQUIRE(x.extent(axis) > 0, "expected elements along axis {}, found shape {}", axis,
                  x.shape());
    if (mode != "maximum" && mode != "minimum") {
      return take(x, sources(x.extent(axis), before, shape[axis]), axis);
    }
    const Value extreme =
        reduce(mode == "maximum" ? Reduction::kMaximum : Reduction::kMinimum, x, {axis});
    const auto border = [&](int64_t width) {
      shape[axis] = width;
      return broadcast_to(extreme, shape);
    };
    return concatenate({border(before), x, border(after)}, axis);
  }

  Values compute(Inputs& in) const override {
    Value y = in[0];
    const int count = widths_.size();
    MOXIE_REQUIRE(count <= 2 || count == 2 * y.rank(),
                  "attribute 'pad_width': expected a pair for each axis of shape {}, found {}",
                  y.shape(), widths_);
    for (int axis = 0; axis < y.rank(); ++axis) {
      y = pad_axis(y, axis, widths_[2 * axis % count], widths_[(2 * axis + 1) % count]);
    }
    return {y};
  }

 private:
  Dims widths_;
};

const Register<Flip> flip;
const Register<Rotate> rotate;
const Register<BroadcastTo> broadcast_to_operator;
const Register<Pad> pad;

}  // namespace
}  // namespace moxie
