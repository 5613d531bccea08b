// Operators that change an array's shape and keep the order of its elements.
#include "ops/tensor/reshape.h"

#include "base/settings.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

constexpr int64_t kRemainder = -1;

// The entries of a spec that are not extents.
struct Codes {
  int64_t keep;
  int64_t keep_rest;
  int64_t join;
  int64_t split;                // the lowest code
  std::optional<int64_t> drop;  // an axis of extent 1
};

constexpr Codes kClassic{.keep = 0, .keep_rest = -2, .join = -3, .split = -4};
constexpr Codes kNumpy{.keep = -2, .keep_rest = -4, .join = -5, .split = -6, .drop = -3};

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

Shape split_extent(int64_t extent, Shape parts, int64_t code) {
  MOXIE_REQUIRE(std::ranges::min(parts) >= kRemainder && std::ranges::max(parts) > kRemainder,
                "expected two extents after {}, of which one may be -1, found {}", code,
                Dims(parts));
  if (!parts.is_complete()) fill_extent(parts, parts[0] == kRemainder ? 0 : 1, extent);
  require_count(parts, extent);
  return parts;
}

Shape apply_codes(const Shape& input, const Dims& spec, const Codes& codes) {
  Shape output;
  int remainder_axis = -1;
  int next = 0;
  const auto take = [&] {
    MOXIE_REQUIRE(next < input.rank(), "expected more than {} axes", input.rank());
    return input[next++];
  };
  for (int i = 0; i < spec.size(); ++i) {
    if (spec[i] == codes.keep) {
      output.push_back(take());
    } else if (spec[i] == codes.keep_rest) {
      while (next < input.rank()) output.push_back(take());
    } else if (spec[i] == codes.join) {
      output.push_back(product_if_known({take(), take()}));
    } else if (spec[i] == codes.drop) {
      const int64_t extent = take();
      MOXIE_REQUIRE(extent == 1 || extent == kUnknownExtent,
                    "expected to drop an extent of 1, found {}", extent);
    } else if (spec[i] == codes.split) {
      MOXIE_REQUIRE(i + 2 < spec.size(), "expected two extents after {}", codes.split);
      output.append(split_extent(take(), {spec[i + 1], spec[i + 2]}, codes.split));
      i += 2;
    } else {
      MOXIE_REQUIRE(spec[i] >= kRemainder, "expected codes from {} to 0, found {}", codes.split,
                    spec[i]);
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

Shape resolve(const Shape& input, const Dims& spec, bool reverse, const Codes& codes) {
  return in_context([&] { return fmt::format("reshaping {} to {}", input, spec); },
                    [&]() -> Shape {
                      if (!reverse) return apply_codes(input, spec, codes);
                      return reversed(apply_codes(reversed(input), reversed(spec), codes));
                    });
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

  Values compute(Inputs& in) const override {
    return {reshape(in[0], result_shape(in[0].shape()))};
  }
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
        .at_least(kClassic.split);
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
    if (keep_highest && !shape.empty()) shape[0] = kClassic.keep;
  }

  Shape result_shape(const Shape& data) const override {
    return resolve_reshape(data, shape, reverse);
  }
};

struct NumpyReshape : Reshaping {
  Dims newshape;
  bool reverse = false;
  std::string order = "C";

  explicit NumpyReshape(bool has_codes) : has_codes_(has_codes) {}

  void declare(Declaration& op) override {
    declare_names(op, has_codes_ ? Names{"_npx_reshape", "_npi_reshape"} : Names{"_np_reshape"});
    op.doc("The same elements in another shape.");
    op.input("a", "Any array.");
    if (has_codes_) {
      op.attribute(
            "newshape", newshape,
            "The new extents. -1 is whatever is left, -2 keeps an extent, -3 drops one of 1, "
            "-4 keeps all further ones, -5 joins two axes, and -6 splits one into the next "
            "two entries.")
          .required()
          .at_least(kNumpy.split);
      op.attribute("reverse", reverse, "Apply the codes from the last axis to the first.");
    } else {
      op.attribute("newshape", newshape, "The new extents. -1 is whatever is left.")
          .required()
          .at_least(kRemainder);
    }
    op.attribute(
          "order", order,
          "Count the elements with the last index changing fastest (C or A), or the first (F).")
        .choices({"A", "C", "F"});
  }

  Shape result_shape(const Shape& data) const override {
    return resolve(data, newshape, reverse, kNumpy);
  }

  Values compute(Inputs& in) const override {
    if (order != "F") return Reshaping::compute(in);
    const auto flip = [](const Value& x) { return transpose(x, reversed(Dims::range(x.rank()))); };
    return {flip(reshape(flip(in[0]), reversed(result_shape(in[0].shape()))))};
  }

 private:
  bool has_codes_;
};

struct Flatten : Reshaping {
  void declare(Declaration& op) override {
    op.name("Flatten", {"flatten", "_npx_batch_flatten"});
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
    op.name("expand_dims", {"_npi_expand_dims"});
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
    const Shape shape = squeezed(data);
    return shape.has_rank() ? or_vector(shape) : shape;
  }

  Shape squeezed(const Shape& data) const {
    if (!axis) {
      if (!data.is_complete()) return Shape::unknown();
      Shape shape;
      std::ranges::remove_copy(data, std::back_inserter(shape), 1);
      return shape;
    }
    for (const int64_t listed : *axis) {
      const int64_t extent = data[normalize_axis(listed, data.rank())];
      MOXIE_REQUIRE(extent == 1 || extent == kUnknownExtent,
                    "expected extent 1 along axis {}, found shape {}", listed, data);
    }
    return without_axes(data, *axis);
  }
};

struct NumpySqueeze : Squeeze {
  void declare(Declaration& op) override {
    op.name("_np_squeeze");
    op.doc("Removes axes of extent 1. The result may be a scalar.");
    op.input("a", "Any array.");
    op.attribute("axis", axis, "The axes to remove. None means all of extent 1.");
  }

  Shape result_shape(const Shape& data) const override { return squeezed(data); }
};

struct AtLeast : ShapedByBody {
  int num_args = 0;

  explicit AtLeast(int rank) : rank_(rank) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_np_atleast_{}d", rank_));
    op.doc(fmt::format("Gives each array axes of extent 1 until its rank is at least {}.", rank_));
    op.variadic_input("arys", "Any arrays.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
  }

  void configure(Signature& signature) override {
    for (int i = 0; i < num_args; ++i) signature.inputs[i].name = fmt::format("ary{}", i);
    if (num_args > 1) number_outputs(signature, num_args);
  }

  void infer_types(TypeFacts& types) const override { unify_each_with_its_output(types); }

  Values compute(Inputs& in) const override {
    Values results;
    for (const Value& x : in) {
      Shape shape = x.shape();
      // A vector becomes a row, and a matrix an image of one channel.
      while (shape.rank() < rank_) shape.insert(shape.rank() == 2 ? 2 : 0, 1);
      results.push_back(reshape(x, shape));
    }
    return results;
  }

 private:
  int rank_;
};

const Register<Reshape> reshape_operator;
const Register<Flatten> flatten;
const Register<ExpandDims> expand_dims;
const Register<Squeeze> squeeze;
const Register<NumpyReshape> numpy_reshapes{NumpyReshape(false), NumpyReshape(true)};
const Register<NumpySqueeze> numpy_squeeze;
const Register<AtLeast> at_least{AtLeast(1), AtLeast(2), AtLeast(3)};

}  // namespace

Shape resolve_reshape(const Shape& input, const Dims& spec, bool reverse) {
  return resolve(input, spec, reverse, kClassic);
}

}  // namespace moxie
