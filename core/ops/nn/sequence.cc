// Operators on batches of sequences that are padded to one length.
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

struct Sequences : Operation {
  bool use_sequence_length = false;
  int axis = 0;

  void declare_inputs(Declaration& op) const {
    op.input("data", "Time and batch on the first two axes, in the order that `axis` says.");
    op.input("sequence_length", "The length of each sequence, if `use_sequence_length` is set.");
    op.attribute("use_sequence_length", use_sequence_length,
                 "Take the lengths as an input. Otherwise no sequence has padding.");
  }
  void declare_axis(Declaration& op) const {
    op.attribute("axis", axis, "The time axis.").range(0, 1);
  }

  void configure(Signature& signature) override {
    if (!use_sequence_length) signature.drop_input("sequence_length");
  }

  void infer_lengths(ShapeFacts& shapes) const {
    if (!shapes.input(0).has_rank()) return;
    require_rank(shapes.input(0), 2);
    if (use_sequence_length) shapes.set_input(1, {shapes.input(0)[1 - axis]});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    infer_lengths(shapes);
  }

  void infer_types(TypeFacts& types) const override {
    share_type(types, {0});
    if (use_sequence_length && types.input(1) == DType::kUnknown)
      types.set_input(1, types.input(0));
  }

  // These three are int64, and broadcast against the data.
  Value times(const Inputs& in) const {
    return along_axis(iota(in[0].extent(axis), DType::kInt64), axis, in[0].rank());
  }
  Value lengths(const Inputs& in) const {
    return along_axis(cast(in[1], DType::kInt64), 1 - axis, in[0].rank());
  }
  Value checked_lengths(const Inputs& in) const {
    const int64_t steps = in[0].extent(axis);
    return checked(lengths(in), 0, static_cast<double>(steps),
                   fmt::format("{}: expected lengths from 0 to {}", op().name(), steps));
  }
};

struct SequenceMask : Sequences {
  double value = 0;

  void declare(Declaration& op) override {
    op.name("SequenceMask", {"_npx_sequence_mask"});
    op.doc("Overwrites the padding after each sequence.");
    declare_inputs(op);
    op.attribute("value", value, "What the padding becomes.");
    declare_axis(op);
  }

  Values compute(Inputs& in) const override {
    if (!use_sequence_length) return {in[0]};
    return {select(cast(less(times(in), lengths(in)), in[0].dtype()), in[0], value)};
  }
};

struct SequenceLast : Sequences {
  void declare(Declaration& op) override {
    op.name("SequenceLast");
    op.doc("The last step of each sequence, or zeros for one of length 0.");
    declare_inputs(op);
    declare_axis(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    infer_lengths(shapes);
    if (shapes.input(0).has_rank()) shapes.set_output(0, without_axes(shapes.input(0), {axis}));
  }

  Values compute(Inputs& in) const override {
    const Value last = use_sequence_length ? gather(in[0], checked_lengths(in) - 1, axis)
                                           : slice_axis(in[0], axis, in[0].extent(axis) - 1, 1);
    return {reshape(last, without_axes(in[0].shape(), {axis}))};
  }
};

struct SequenceReverse : Sequences {
  void declare(Declaration& op) override {
    op.name("SequenceReverse");
    op.doc("Reverses each sequence, and leaves its padding in place.");
    declare_inputs(op);
    declare_axis(op);
  }

  Values compute(Inputs& in) const override {
    const int64_t steps = in[0].extent(axis);
    if (!use_sequence_length) return {slice_axis(in[0], axis, steps - 1, steps, -1)};
    const Value time = times(in);
    const Value length = checked_lengths(in);
    const Value source =
        fuse_one([&] { return select(less(time, length), length - 1 - time, time); });
    // With time and batch as one axis, each step of a sequence moves as a whole.
    const Value example =
        along_axis(iota(in[0].extent(1 - axis), DType::kInt64), 1 - axis, in[0].rank());
    const auto width = static_cast<double>(in[0].extent(1));
    const Value row = axis == 0 ? source * width + example : example * width + source;
    const Shape table = {row.shape().count(), in[0].shape().from(2).product()};
    return {reshape(take(reshape(in[0], table), reshape(row, {table[0]}), 0), in[0].shape())};
  }
};

const Register<SequenceMask> sequence_mask;
const Register<SequenceLast> sequence_last;
const Register<SequenceReverse> sequence_reverse;

}  // namespace
}  // namespace moxie
