// Joining arrays along an axis, and splitting them.
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Concat : Operation {
  int num_args = 0;
  int dim = 1;

  void declare(Declaration& op) override {
    op.name("Concat", {"concat"});
    op.doc("Joins arrays along one axis.");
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
    if (unknown.size() != 1 || shapes.output()[axis] < total) return;
    common[axis] = shapes.output()[axis] - total;
    shapes.set_input(unknown[0], common);
  }

  Values compute(Inputs& in) const override { return {concatenate(in, dim)}; }
};

struct SliceChannel : Operation {
  int num_outputs = 0;
  int axis = 1;
  bool squeeze_axis = false;

  void declare(Declaration& op) override {
    op.name("SliceChannel", {"split"});
    op.doc("Splits an array into equal parts along one axis.");
    op.input("data", "Any array.");
    op.attribute("num_outputs", num_outputs, "The number of parts.")
        .required()
        .range(1, Declaration::kMaxPorts - 1);
    op.attribute("axis", axis, "The axis.");
    op.attribute("squeeze_axis", squeeze_axis, "Remove the axis, where the parts have extent 1.");
  }

  void configure(Signature& signature) override {
    signature.outputs.clear();
    for (int i = 0; i < num_outputs; ++i) signature.outputs.push_back(fmt::format("output{}", i));
  }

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

  Shape output_shape(const Shape& part) const {
    return squeeze_axis ? without_axes(part, {axis}) : part;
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

  Values compute(Inputs& in) const override {
    const Shape part = part_shape(in[0].shape());
    const int64_t count = part[normalize_axis(axis, part.rank())];
    Values parts;
    for (int i = 0; i < num_outputs; ++i) {
      parts.push_back(reshape(slice_axis(in[0], axis, i * count, count), output_shape(part)));
    }
    return parts;
  }

  // The body's own gradient would add up one array of the whole size for each part.
  Values gradient(const Backward& backward) const override {
    const Shape part = part_shape(backward.inputs[0].shape());
    Values parts;
    for (int i = 0; i < num_outputs; ++i) parts.push_back(reshape(backward.gradient(i), part));
    return {concatenate(parts, axis)};
  }
};

const Register<Concat> concat;
const Register<SliceChannel> slice_channel;

}  // namespace
}  // namespace moxie
