#include "ops/primitives/movement.h"

#include "base/error.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

void require_inside(const prim::Region& region, const Shape& part, const Shape& whole) {
  const int rank = whole.rank();
  MOXIE_REQUIRE(part.rank() == rank && region.begin.size() == rank && region.step.size() == rank,
                "expected a region of rank {} within shape {}, found shape {}", rank, whole, part);
  if (part.count() == 0) return;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t first = region.begin[axis];
    const int64_t last = checked_add(first, checked_multiply(part[axis] - 1, region.step[axis]));
    MOXIE_REQUIRE(std::min(first, last) >= 0 && std::max(first, last) < whole[axis],
                  "expected indices within axis {} of shape {}, found {} to {}", axis, whole, first,
                  last);
  }
}

Value assemble(prim::Assemble primitive, const Values& parts, const TensorType& type) {
  const auto rule = [regions = primitive.regions](const Backward& backward) {
    Values gradients;
    for (size_t i = 0; i < regions.size(); ++i) {
      gradients.push_back(slice(backward.gradient(), regions[i].begin, regions[i].step,
                                backward.inputs[i].shape()));
    }
    return gradients;
  };
  return apply(share(std::move(primitive)), parts, {type}, rule)[0];
}

}  // namespace

Value reshape(const Value& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  MOXIE_REQUIRE(shape.count() == x.shape().count(),
                "cannot reshape the {} elements of shape {} to shape {}, which has {}",
                x.shape().count(), x.shape(), shape, shape.count());
  return apply(share(prim::Reshape{}), {x}, {{shape, x.dtype()}}, [](const Backward& backward) {
    return Values{reshape(backward.gradient(), backward.inputs[0].shape())};
  })[0];
}

Value transpose(const Value& x, const Dims& axes) {
  MOXIE_REQUIRE(axes.size() == x.rank(), "expected {} axes for shape {}, found {}", x.rank(),
                x.shape(), axes);
  prim::Transpose primitive;
  Dims inverse = axes;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, x.rank());
    MOXIE_REQUIRE(!primitive.axes.contains(axis), "expected each axis once, found {}", axes);
    inverse[axis] = primitive.axes.size();
    primitive.axes.push_back(axis);
  }
  if (primitive.axes == Dims::range(x.rank())) return x;
  const TensorType type{x.shape().permuted(primitive.axes), x.dtype()};
  return apply(share(primitive), {x}, {type}, [inverse](const Backward& backward) {
    return Values{transpose(backward.gradient(), inverse)};
  })[0];
}

Value move_axis(const Value& x, int64_t from, int64_t to) {
  const int source = normalize_axis(from, x.rank());
  Dims axes = Dims::range(x.rank());
  axes.erase(source);
  axes.insert(normalize_axis(to, x.rank()), source);
  return transpose(x, axes);
}

Value swap_axes(const Value& x, int64_t first, int64_t second) {
  Dims axes = Dims::range(x.rank());
  std::swap(axes[normalize_axis(first, x.rank())], axes[normalize_axis(second, x.rank())]);
  return transpose(x, axes);
}

Value broadcast_to(const Value& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  MOXIE_REQUIRE(broadcast_shapes(x.shape(), shape) == shape, "cannot broadcast shape {} to {}",
                x.shape(), shape);
  return apply(share(prim::Broadcast{}), {x}, {{shape, x.dtype()}}, [](const Backward& backward) {
    return Values{sum_to(backward.gradient(), backward.inputs[0].shape())};
  })[0];
}

Value along_axis(const Value& vector, int axis, int rank) {
  Shape shape = Dims::filled(rank, 1);
  shape[normalize_axis(axis, rank)] = vector.shape().count();
  return reshape(vector, shape);
}

Value slice(const Value& x, const Dims& begin, const Dims& step, const Shape& shape) {
  prim::Slice primitive;
  primitive.region = {begin, step};
  require_inside(primitive.region, shape, x.shape());
  if (shape == x.shape() && step == Dims::filled(x.rank(), 1)) return x;
  return apply(share(primitive), {x}, {{shape, x.dtype()}}, [=](const Backward& backward) {
    return Values{embed(backward.gradient(), begin, step, backward.inputs[0].shape())};
  })[0];
}

Value slice_axis(const Value& x, int64_t axis, int64_t begin, int64_t count, int64_t step) {
  const int at = normalize_axis(axis, x.rank());
  Dims begins = Dims::filled(x.rank(), 0);
  Dims steps = Dims::filled(x.rank(), 1);
  Shape shape = x.shape();
  begins[at] = begin;
  steps[at] = step;
  shape[at] = count;
  return slice(x, begins, steps, shape);
}

Value embed(const Value& x, const Dims& begin, const Dims& step, const Shape& shape,
            double background) {
  prim::Assemble primitive;
  primitive.regions = {{begin, step}};
  primitive.background = background;
  require_inside(primitive.regions[0], x.shape(), shape);
  if (x.shape().contains(0)) return full({shape, x.dtype()}, background);
  if (shape == x.shape() && step == Dims::filled(x.rank(), 1)) return x;
  return assemble(std::move(primitive), {x}, {shape, x.dtype()});
}

Value concatenate(const Values& parts, int64_t axis) {
  const Value& first = parts.front();
  const int at = normalize_axis(axis, first.rank());
  TensorType type = first.type();
  type.shape[at] = 0;
  prim::Assemble primitive;
  Values present;
  for (const Value& part : parts) {
    TensorType expected = first.type();
    if (part.rank() == first.rank()) expected.shape[at] = part.shape()[at];
    MOXIE_REQUIRE(part.type() == expected,
                  "expected arrays that differ only along axis {}, found {} and {}", at,
                  first.type(), part.type());
    if (!part.shape().contains(0)) {
      prim::Region region{Dims::filled(first.rank(), 0), Dims::filled(first.rank(), 1)};
      region.begin[at] = type.shape[at];
      primitive.regions.push_back(region);
      present.push_back(part);
    }
    type.shape[at] = checked_add(type.shape[at], part.shape()[at]);
  }
  return present.size() == 1 ? present[0] : assemble(std::move(primitive), present, type);
}

Value iota(int64_t count, DType dtype) {
  return cast(apply(share(prim::Iota{}), {}, {{{count}, DType::kInt64}})[0], dtype);
}

}  // namespace moxie
