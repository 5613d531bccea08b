#include <cmath>

#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

struct SoftmaxCrossEntropy : Operation {
  static constexpr double kLeastProbability = 1e-8;

  void declare(Declaration& op) override {
    op.name("softmax_cross_entropy");
    op.doc(
        "The sum over a batch of -log(softmax(data)[label]). A probability counts as at least "
        "1e-8, except in the gradient.");
    op.input("data", "A row of scores for each example.");
    op.input("label", "The class of each example.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(2));
    shapes.set_input(1, {shapes.input(0)[0]});
    shapes.set_output(0, {1});
  }

  void infer_types(TypeFacts& types) const override {
    share_type(types, {0});
    if (types.input(1) == DType::kUnknown) types.set_input(1, types.input(0));
  }

  static Value scores(const Values& in) { return cast(in[0], compute_type(in[0].dtype())); }
  Value classes(const Values& in) const {
    return along_axis(checked_indices(in[1], in[0].extent(1), op().name()), 0, 2);
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const Value likelihood = gather(log_softmax(scores(in), 1), classes(in), 1);
    const Value loss = sum(minimum(-likelihood, -std::log(kLeastProbability)), {0});
    return {reshape(cast(loss, in[0].dtype()), {1})};
  }

  Values gradient(const Backward& backward) const override {
    const Value p = softmax(scores(backward.inputs), 1);
    const Value error = scatter_add(p, classes(backward.inputs), full({{}, p.dtype()}, -1), 1);
    return {cast(error * cast(backward.gradient(), p.dtype()), backward.inputs[0].dtype())};
  }
};

const Register<SoftmaxCrossEntropy> softmax_cross_entropy;

}  // namespace
}  // namespace moxie
