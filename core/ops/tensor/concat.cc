// Joining arrays along an axis, and splitting them.
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

struct Concat : Operation {
  int num_args = 0;
  int dim = 1;
  int64_t most_unknown_parts = 1;  // that get equal shares of what the others leave

  void declare(Declaration& op) override {
    op.name("Concat", {"concat", "_sparse_concat"});
    op.doc("Joins arrays along one axis.");
    declare_parts(op);
  }

  void declare_parts(Declaration& op) const {
    op.variadic_input("data", "Arrays whose other extents are equal.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
    op.attribute("dim", dim, "The axis.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape common = forget_extent(shapes.output(), dim);
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      shapes.set_input(i, common);
      common = forget_extent(shapes.input(i), dim);
    }
    if (!common.has_rank()) return;
    const int axis = normalize_axis(dim, common.rank());
    int64_t total = 0;
    std::vector<size_t> unknown;
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      shapes.set_input(i, common);
      const int64_t extent = shapes.input(i)[axis];
      if (extent == kUnknownExtent) {
        unknown.push_back(i);
      } else {
        total = checked_add(total, extent);
      }
    }
    if (unknown.empty()) common[axis] = total;
    shapes.set_output(0, common);
    const int64_t shares = std::ssize(unknown);
    if (shares == 0 || shares > most_unknown_parts || shapes.output()[axis] < total) return;
    common[axis] = (shapes.output()[axis] - total) / shares;
    for (const size_t i : unknown) shapes.set_input(i, common);
  }

  Values compute(Inputs& in) const override { return {concatenate(in, dim)}; }
};

// The first layer's input weights are unknown, and there is one for each direction.
struct RnnParameterConcat : Concat {
  RnnParameterConcat() { most_unknown_parts = 2; }

  void declare(Declaration& op) override {
    op.name("_rnn_param_concat", {"_npi_rnn_param_concat"});
    op.doc("Joins the parameters of an RNN. Two parts of unknown size are taken to be equal.");
    declare_parts(op);
  }
};

struct Stack : Operation {
  int axis = 0;
  int num_args = 0;

  void declare(Declaration& op) override {
    op.name("stack");
    op.doc("Joins arrays along a new axis.");
    op.variadic_input("data", "Arrays of one shape.");
    op.attribute("axis", axis, "Where the new axis is in the result.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
  }

  Shape with_axis(Shape part, int64_t extent) const {
    part.insert(normalize_axis(axis, part.rank() + 1), extent);
    return part;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (shapes.output().has_rank()) shapes.set_input(0, without_axes(shapes.output(), {axis}));
    shapes.unify(shapes.input_count(), 0);
    if (shapes.input(0).has_rank()) shapes.set_output(0, with_axis(shapes.input(0), num_args));
  }

  Values compute(Inputs& in) const override {
    Values parts;
    for (const Value& x : in) parts.push_back(reshape(x, with_axis(x.shape(), 1)));
    return {concatenate(parts, axis)};
  }
};

struct Split : ShapedByBody {
  int axis = 1;
  bool squeeze_axis = false;

  void declare_axis(Declaration& op) const {
    op.attribute("axis", axis, "The axis.");
    op.attribute("squeeze_axis", squeeze_axis, "Remove the axis, where the parts have extent 1.");
  }

  virtual std::vector<int64_t> part_extents(const Shape& data) const = 0;

  Shape output_shape(const Shape& part) const {
    return squeeze_axis ? without_axes(part, {axis}) : part;
  }

  Values compute(Inputs& in) const override {
    Values parts = split(in[0], axis, part_extents(in[0].shape()));
    for (Value& part : parts) part = reshape(part, output_shape(part.shape()));
    return parts;
  }
};

struct SliceChannel : Split {
  int num_outputs = 0;

  void declare(Declaration& op) override {
    op.name("SliceChannel", {"split"});
    op.doc("Splits an array into equal parts along one axis.");
    op.input("data", "Any array.");
    op.attribute("num_outputs", num_outputs, "The number of parts.")
        .required()
        .range(1, Declaration::kMaxPorts - 1);
    declare_axis(op);
  }

  void configure(Signature& signature) override { number_outputs(signature, num_outputs); }

  // Before the axis is removed.
  Shape part_shape(Shape data) const {
    int64_t& extent = data[normalize_axis(axis, data.rank())];
    if (extent == kUnknownExtent) return data;
    MOXIE_REQUIRE(squeeze_axis ? extent == num_outputs : extent % num_outputs == 0,
                  "expected {}{} elements along axis {}, found shape {}",
                  squeeze_axis ? "" : "a multiple of ", num_outputs, axis, data);
    extent /= num_outputs;
    return data;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    shapes.set_output(0, output_shape(part_shape(data)));
    shapes.unify(0);
    const int at = normalize_axis(axis, data.rank());
    Shape whole = shapes.output();
    if (whole.rank() < data.rank()) whole.insert(at, 1);
    if (whole[at] != kUnknownExtent) whole[at] = checked_multiply(whole[at], num_outputs);
    shapes.set_input(0, whole);
  }

  std::vector<int64_t> part_extents(const Shape& data) const override {
    std::vector<int64_t> extents(num_outputs, part_shape(data)[normalize_axis(axis, data.rank())]);
    return extents;
  }
};

struct SplitAt : Split {
  OptionalDims indices;  // Dims would limit the number of parts
  int sections = 0;

  void declare(Declaration& op) override {
    op.name("_split_v2", {"_npi_split"});
    op.doc("Splits an array along one axis, at given indices or into a number of parts.");
    op.input("data", "Any array.");
    op.attribute("indices", indices, "Where each part starts, from 0 upwards.").required();
    declare_axis(op);
    op.attribute("sections", sections,
                 "Unless 0, make this many parts instead. Longer ones come first.")
        .range(0, Declaration::kMaxPorts - 1);
  }

  void configure(Signature& signature) override {
    const size_t count = sections > 0 ? sections : indices.size();
    if (count > 1) number_outputs(signature, count);
    if (sections > 0) return;
    MOXIE_REQUIRE(!indices.empty() && indices[0] == 0 && std::ranges::is_sorted(indices),
                  "expected sections, or indices that start at 0 and never fall");
    MOXIE_REQUIRE(std::ssize(indices) < Declaration::kMaxPorts,
                  "expected fewer than {} indices, found {}", Declaration::kMaxPorts,
                  indices.size());
  }

  std::vector<int64_t> part_extents(const Shape& data) const override {
    const int64_t whole = data[normalize_axis(axis, data.rank())];
    std::vector<int64_t> extents;
    for (int i = 0; i < sections; ++i) {
      extents.push_back(whole / sections + (i < whole % sections ? 1 : 0));
    }
    for (size_t i = 0; sections == 0 && i < indices.size(); ++i) {
      const int64_t first = indices[i].value_or(0);
      MOXIE_REQUIRE(first <= whole, "expected indices within axis {} of shape {}, found {}", axis,
                    data, first);
      extents.push_back((i + 1 < indices.size() ? indices[i + 1].value_or(0) : whole) - first);
    }
    MOXIE_REQUIRE(!squeeze_axis || std::ranges::count(extents, 1) == std::ssize(extents),
                  "expected parts of extent 1 along axis {} of shape {}", axis, data);
    return extents;
  }
};

const Register<Concat> concat;
const Register<SliceChannel> slice_channel;
const Register<RnnParameterConcat> rnn_parameter_concat;
const Register<Stack> stack;
const Register<SplitAt> split_at;

}  // namespace
}  // namespace moxie
