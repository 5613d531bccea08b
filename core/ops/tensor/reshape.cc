// Operators that change an array's shape and keep the order of its elements.
#include "ops/tensor/reshape.h"

#include "base/settings.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

enum Code : int64_t { kKeep = 0, kRemainder = -1, kKeepRest = -2, kJoin = -3, kSplit = -4 };

int64_t product_if_known(const Shape& shape) {
  return shape.is_complete() ? shape.count() : kUnknownExtent;
}

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

// The product of the extents but that of `axis`, if they are known.
int64_t product_without(Shape shape, int axis) {
  shape.erase(axis);
  return product_if_known(shape);
}

// Works out the extent of `axis` from the number of elements, if all else is known.
void fill_extent(Shape& shape, int axis, int64_t count) {
  const int64_t others = product_without(shape, axis);
  if (count == kUnknownExtent || others == kUnknownExtent) return;
  MOXIE_REQUIRE(others > 0 && count % others == 0, "cannot divide {} elements into shape {}", count,
                shape);
  shape[axis] = count / others;
}

void require_count(const Shape& shape, int64_t count) {
  MOXIE_REQUIRE(!shape.is_complete() || count == kUnknownExtent || shape.count() == count,
                "expected {} elements, found shape {}, which has {}", count, shape, shape.count());
}

Shape split_extent(int64_t extent, Shape parts) {
  MOXIE_REQUIRE(std::ranges::min(parts) >= kRemainder && std::ranges::max(parts) > kRemainder,
                "expected two extents after -4, of which one may be -1, found {}", Dims(parts));
  if (!parts.is_complete()) fill_extent(parts, parts[0] == kRemainder ? 0 : 1, extent);
  require_count(parts, extent);
  return parts;
}

Shape apply_codes(const Shape& input, const Dims& spec) {
  Shape output;
  int remainder_axis = -1;
  int next = 0;
  const auto take = [&] {
    MOXIE_REQUIRE(next < input.rank(), "expected more than {} axes", input.rank());
    return input[next++];
  };
  for (int i = 0; i < spec.size(); ++i) {
    if (spec[i] == kKeep) {
      output.push_back(take());
    } else if (spec[i] == kKeepRest) {
      while (next < input.rank()) output.push_back(take());
    } else if (spec[i] == kJoin) {
      output.push_back(product_if_known({take(), take()}));
    } else if (spec[i] == kSplit) {
      MOXIE_REQUIRE(i + 2 < spec.size(), "expected two extents after -4");
      output.append(split_extent(take(), {spec[i + 1], spec[i + 2]}));
      i += 2;
    } else {
      MOXIE_REQUIRE(spec[i] >= kRemainder, "expected codes from -4 to 0, found {}", spec[i]);
      if (spec[i] == kRemainder) {
        MOXIE_REQUIRE(remainder_axis < 0, "expected at most one -1");
        remainder_axis = output.rank();
      }
      output.push_back(spec[i]);
      ++next;
    }
  }
  if (remainder_axis >= 0) fill_extent(output, remainder_axis, product_if_known(input));
  require_count(output, product_if_known(input));
  return output;
}

// An input with one unknown extent has as many elements as the output.
void infer_input_extent(ShapeFacts& shapes) {
  Shape data = shapes.input(0);
  if (std::ranges::count(data, kUnknownExtent) != 1) return;
  const auto axis = static_cast<int>(std::ranges::find(data, kUnknownExtent) - data.begin());
  if (product_without(data, axis) == 0) return;
  fill_extent(data, axis, product_if_known(shapes.output()));
  shapes.set_input(0, data);
}

// An operator that is no more than a rule for the new shape, which copes with unknown extents.
struct Reshaping : Operation {
  virtual Shape result_shape(const Shape& data) const = 0;

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank()) return;
    shapes.set_output(0, result_shape(shapes.input(0)));
    infer_input_extent(shapes);
  }

  Values compute(Inputs& in) const final { return {reshape(in[0], result_shape(in[0].shape()))}; }
};

struct Reshape : Reshaping {
  Dims shape;
  bool reverse = false;
  Dims target_shape;
  bool keep_highest = false;

  void declare(Declaration& op) override {
    op.name("Reshape", {"reshape"});
    op.doc("The same elements in another shape.");
    op.input("data", "Any array.");
    op.attribute("shape", shape,
                 "The new extents. 0 keeps an extent, -1 is whatever is left, -2 keeps all further "
                 "extents, -3 joins two axes, and -4 splits one into the next two entries.")
        .at_least(kSplit);
    op.attribute("reverse", reverse, "Apply the codes from the last axis to the first.");
    op.attribute("target_shape", target_shape,
                 "Used by old models instead of shape. 0 is whatever is left.")
        .at_least(0);
    op.attribute("keep_highest", keep_highest, "With target_shape, keep the first extent.");
  }

  void configure(Signature& /*signature*/) override {
    if (!shape.empty()) return;
    MOXIE_REQUIRE(!target_shape.empty() || numpy_shapes(), "expected the attribute 'shape'");
    shape = target_shape;
    reverse = false;
    std::ranges::replace(shape, 0, kRemainder);
    if (keep_highest && !shape.empty()) shape[0] = kKeep;
  }

  Shape result_shape(const Shape& data) const override {
    return resolve_reshape(data, shape, reverse);
  }
};

struct Flatten : Reshaping {
  void declare(Declaration& op) override {
    op.name("Flatten", {"flatten"});
    op.doc("Joins all axes after the first.");
    op.input("data", "A batch of examples.");
  }

  Shape result_shape(const Shape& data) const override {
    require_rank(data, 1);
    return {data[0], product_if_known(data.from(1))};
  }
};

struct ExpandDims : Reshaping {
  int axis = 0;

  void declare(Declaration& op) override {
    op.name("expand_dims");
    op.doc("Inserts an axis of extent 1.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "Where the new axis is in the result.").required();
  }

  Shape result_shape(const Shape& data) const override {
    Shape shape = data;
    shape.insert(normalize_axis(axis, data.rank() + 1), 1);
    return shape;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Reshaping::infer_shapes(shapes);
    if (shapes.output().has_rank()) shapes.set_input(0, without_axes(shapes.output(), {axis}));
  }
};

struct Squeeze : Reshaping {
  std::optional<Dims> axis;

  void declare(Declaration& op) override {
    op.name("squeeze");
    op.doc("Removes axes of extent 1.");
    op.input("data", "Any array.");
    op.attribute("axis", axis, "The axes to remove. None means all of extent 1.");
  }

  Shape result_shape(const Shape& data) const override {
    if (!axis) {
      if (!data.is_complete()) return Shape::unknown();
      Shape shape;
      std::ranges::remove_copy(data, std::back_inserter(shape), 1);
      return or_vector(shape);
    }
    for (const int64_t listed : *axis) {
      const int64_t extent = data[normalize_axis(listed, data.rank())];
      MOXIE_REQUIRE(extent == 1 || extent == kUnknownExtent,
                    "expected extent 1 along axis {}, found shape {}", listed, data);
    }
    return or_vector(without_axes(data, *axis));
  }
};

const Register<Reshape> reshape_operator;
const Register<Flatten> flatten;
const Register<ExpandDims> expand_dims;
const Register<Squeeze> squeeze;

}  // namespace

Shape resolve_reshape(const Shape& input, const Dims& spec, bool reverse) {
  return in_context([&] { return fmt::format("reshaping {} to {}", input, spec); },
                    [&]() -> Shape {
                      if (!reverse) return apply_codes(input, spec);
                      return reversed(apply_codes(reversed(input), reversed(spec)));
                    });
}

}  // namespace moxie
