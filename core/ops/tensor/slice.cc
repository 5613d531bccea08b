// Operators that cut a part out of an array, or replace it.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

int64_t from_start(int64_t index, int64_t extent) { return index < 0 ? index + extent : index; }

struct Part {
  prim::Region region;
  Shape shape;
};

// An operator on a part of an array that is chosen as by Python's slices.
struct Slicing : Operation {
  OptionalDims begin;
  OptionalDims end;
  OptionalDims step;

  void declare_part(Declaration& op) const {
    op.attribute("begin", begin, "The first index along each axis, or None.").required();
    op.attribute("end", end, "The index before which to stop, or None.").required();
    op.attribute("step", step, "The distance between indices, or None for 1. It may be negative.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(end.size() == begin.size() && step.size() <= begin.size(),
                  "expected begin, end and step of one length, found {}, {} and {} entries",
                  begin.size(), end.size(), step.size());
    MOXIE_REQUIRE(std::ranges::count(step, std::optional<int64_t>(0)) == 0,
                  "attribute 'step': expected steps other than 0");
    step.resize(begin.size());
  }

  Part part_of(Shape shape) const {
    MOXIE_REQUIRE(std::ssize(begin) <= shape.rank(),
                  "expected at most {} entries in begin for shape {}, found {}", shape.rank(),
                  shape, begin.size());
    Dims firsts = Dims::filled(shape.rank(), 0);
    Dims steps = Dims::filled(shape.rank(), 1);
    for (int axis = 0; axis < std::ssize(begin); ++axis) {
      const int64_t extent = shape[axis];
      if (extent == kUnknownExtent) continue;
      const int64_t by = steps[axis] = step[axis].value_or(1);
      const int64_t direction = by > 0 ? 1 : -1;
      // Going backwards, the range is from the last element to just before the first.
      const int64_t least = by > 0 ? 0 : -1;
      const int64_t most = least + extent;
      const auto resolve = [&](std::optional<int64_t> index, int64_t otherwise) {
        return index ? std::clamp(from_start(*index, extent), least, most) : otherwise;
      };
      firsts[axis] = resolve(begin[axis], by > 0 ? least : most);
      const int64_t distance = resolve(end[axis], by > 0 ? most : least) - firsts[axis];
      shape[axis] = distance * direction > 0 ? (distance - direction) / by + 1 : 0;
    }
    return {{firsts, steps}, shape};
  }
};

struct Slice : Slicing {
  void declare(Declaration& op) override {
    op.name("slice", {"crop", "_npi_slice", "_npx_slice", "_sparse_slice"});
    op.doc("Evenly spaced elements along the first axes, chosen as by Python's slices.");
    op.input("data", "Any array.");
    declare_part(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (shapes.input(0).has_rank()) shapes.set_output(0, part_of(shapes.input(0)).shape);
  }

  Values compute(Inputs& in) const override {
    const auto [region, shape] = part_of(in[0].shape());
    return {slice(in[0], region.begin, region.step, shape)};
  }
};

// `whole`, with `part` in place of a region that lies within it.
Value overwrite(const Value& whole, const prim::Region& region, const Value& part) {
  if (part.shape().contains(0)) return whole;
  prim::Assemble primitive;
  primitive.regions = {{Dims::filled(whole.rank(), 0), Dims::filled(whole.rank(), 1)}, region};
  const auto rule = [region](const Backward& backward) {
    const Value g = backward.gradient();
    const TensorType& type = backward.inputs[1].type();
    return Values{overwrite(g, region, full(type, 0)),
                  slice(g, region.begin, region.step, type.shape)};
  };
  return apply(share(std::move(primitive)), {whole, part}, {whole.type()}, rule)[0];
}

struct SliceAssign : Slicing {
  void declare(Declaration& op) override {
    op.name("_slice_assign", {"_crop_assign", "_npi_slice_assign"});
    op.doc("A copy of lhs in which rhs replaces the elements that slice would give.");
    op.input("lhs", "Any array.");
    op.input("rhs", "An array of the shape of the slice.");
    declare_part(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1);
    if (shapes.input(0).is_complete()) shapes.set_input(1, part_of(shapes.input(0)).shape);
  }

  Values compute(Inputs& in) const override {
    return {overwrite(in[0], part_of(in[0].shape()).region, in[1])};
  }
};

struct SliceAssignScalar : Slicing {
  double scalar = 0;

  void declare(Declaration& op) override {
    op.name("_slice_assign_scalar", {"_crop_assign_scalar", "_npi_slice_assign_scalar"});
    op.doc("A copy of the data in which a number replaces the elements that slice would give.");
    op.input("data", "Any array.");
    op.attribute("scalar", scalar, "The number.");
    declare_part(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(); }

  Values compute(Inputs& in) const override {
    const auto [region, shape] = part_of(in[0].shape());
    return {overwrite(in[0], region, full({shape, in[0].dtype()}, scalar))};
  }
};

struct SliceAxis : Operation {
  int axis = 0;
  int64_t begin = 0;
  std::optional<int64_t> end;

  void declare(Declaration& op) override {
    op.name("slice_axis");
    op.doc("A range of elements along one axis. Negative indices count from the end.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axis.").required();
    op.attribute("begin", begin, "The first index.").required();
    op.attribute("end", end, "The index before which to stop, or None for the end.").required();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, forget_extent(shapes.input(0), axis));
    shapes.set_input(0, forget_extent(shapes.output(), axis));
    const Shape& data = shapes.input(0);
    if (data.has_rank() && data[normalize_axis(axis, data.rank())] != kUnknownExtent) {
      infer_with_stand_ins(*this, shapes);
    }
  }

  Values compute(Inputs& in) const override {
    const int64_t extent = in[0].extent(axis);
    if (extent == 0) return {in[0]};
    const int64_t first = from_start(begin, extent);
    const int64_t last = from_start(end.value_or(extent), extent);
    MOXIE_REQUIRE(first >= 0 && first < last && last <= extent,
                  "expected a range with elements within axis {} of shape {}, found {} to {}", axis,
                  in[0].shape(), begin, end.value_or(extent));
    return {slice_axis(in[0], axis, first, last - first)};
  }
};

struct Crop : ShapedByBody {
  int num_args = 0;
  Dims offset{0, 0};
  Dims h_w{0, 0};
  bool center_crop = false;

  void declare(Declaration& op) override {
    op.name("Crop");
    op.doc("Cuts a rectangle out of images.");
    op.variadic_input("data", "Images (N, C, H, W), and perhaps others whose size they get.");
    op.attribute("num_args", num_args, "The number of inputs.").required().range(1, 2);
    op.attribute("offset", offset, "The rectangle's first row and column.").at_least(0);
    op.attribute("h_w", h_w, "Its height and width, if there is one input.").at_least(0);
    op.attribute("center_crop", center_crop, "Take it from the middle, whatever the offset.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(offset.size() == 2, "attribute 'offset': expected 2 entries, found {}", offset);
    MOXIE_REQUIRE(num_args == 2 || (h_w.size() == 2 && !h_w.contains(0)),
                  "attribute 'h_w': expected a height and a width, found {}", h_w);
  }

  Values compute(Inputs& in) const override {
    for (const Value& images : in) require_rank(images.shape(), 4, 4);
    const Dims size = num_args == 2 ? in[1].shape().from(2) : h_w;
    Value x = in[0];
    for (int i = 0; i < 2; ++i) {
      const int64_t room = x.extent(i + 2) - size[i];
      const int64_t first = center_crop ? room / 2 : offset[i];
      MOXIE_REQUIRE(room >= 0 && first <= room,
                    "expected a rectangle within shape {}, found size {} at offset {}",
                    in[0].shape(), size, offset);
      x = slice_axis(x, i + 2, first, size[i]);
    }
    return {x};
  }
};

const Register<Slice> slice_operator;
const Register<SliceAssign> slice_assign;
const Register<SliceAssignScalar> slice_assign_scalar;
const Register<SliceAxis> slice_axis_operator;
const Register<Crop> crop;

}  // namespace
}  // namespace moxie
