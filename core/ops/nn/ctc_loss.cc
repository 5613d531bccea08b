#include "backend/ctc.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

struct CtcLoss : Operation {
  bool use_data_lengths = false;
  bool use_label_lengths = false;
  std::string blank_label = "first";

  void declare(Declaration& op) override {
    op.name("CTCLoss", {"ctc_loss", "_contrib_CTCLoss", "_contrib_ctc_loss"});
    op.doc(
        "The loss of connectionist temporal classification for each sequence: minus the logarithm "
        "of the probability of all alignments with its labels. It is 0 for a sequence that is too "
        "short to have one.");
    op.input("data", "Scores before the softmax, of shape (frames, batch, classes).");
    op.input("label", "Classes, of shape (batch, labels), padded at the end.");
    op.input("data_lengths", "The number of frames of each sequence.");
    op.input("label_lengths", "The number of labels of each sequence.");
    op.outputs({"output0", "output1"}, 1);
    op.attribute("use_data_lengths", use_data_lengths, "Whether data_lengths is an input.");
    op.attribute("use_label_lengths", use_label_lengths,
                 "Whether label_lengths is an input. If not, labels end where the padding starts.");
    op.attribute("blank_label", blank_label,
                 "Which class is the blank. The padding is 0 if it is the first, and otherwise -1.")
        .choices({"first", "last"});
  }

  void configure(Signature& signature) override {
    if (!use_data_lengths) signature.drop_input("data_lengths");
    if (!use_label_lengths) signature.drop_input("label_lengths");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    require_rank(data, 3, 3);
    shapes.set_input(1, {data[1], kUnknownExtent});
    for (size_t i = 2; i < shapes.input_count(); ++i) shapes.set_input(i, {data[1]});
    shapes.set_output(0, {data[1]});
  }

  void infer_types(TypeFacts& types) const override { types.unify(1, 2); }

  // The hidden output is the gradient of the loss, or zeros if nobody can ask for that.
  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const int64_t frames = in[0].extent(0);
    const int64_t batch = in[0].extent(1);
    MOXIE_REQUIRE(in[0].extent(2) > 0, "expected at least one class, found shape {}",
                  in[0].shape());
    const DType dtype = in[0].dtype();
    const Value scores = log_softmax(cast(in[0], compute_type(dtype)), 2);
    const auto wide = [](const Value& x) { return cast(x, DType::kFloat64); };
    Values operands = {
        scores, in[1].extent(1) > 0 ? wide(in[1]) : full({{batch, 1}, DType::kFloat64}, -1),
        use_data_lengths ? wide(in[2])
                         : full({{batch}, DType::kFloat64}, static_cast<double>(frames))};
    if (use_label_lengths) operands.push_back(wide(in.back()));

    prim::Ctc ctc;
    ctc.pads_with_blank = blank_label == "first";
    ctc.blank = ctc.pads_with_blank ? 0 : in[0].extent(2) - 1;
    const TensorType loss{{batch}, scores.dtype()};
    if (!Tracer::current().tape()) {
      return {cast(apply(share(ctc), operands, {loss})[0], dtype), background(in[0].type())};
    }
    const Values found =
        apply(share(ctc), operands, {loss, scores.type(), {{frames, batch, 1}, scores.dtype()}});
    return {cast(found[0], dtype),
            fuse_one([&] { return cast(select(found[2], exp(scores) - found[1], 0), dtype); })};
  }

  Values gradient(const Backward& backward) const override {
    MOXIE_REQUIRE(!backward.output_gradients[1], ErrorKind::kNotImplemented,
                  "CTCLoss: the second derivative is not implemented");
    return {backward.outputs[1] * along_axis(backward.gradient(), 1, 3)};
  }
};

const Register<CtcLoss> ctc_loss;

}  // namespace
}  // namespace moxie
