#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct GroupAdaGrad : Operation {
  double lr = 0;
  double rescale_grad = 1;
  double clip_gradient = -1;
  double epsilon = 1e-5;

  void declare(Declaration& op) override {
    op.name("_contrib_group_adagrad_update");
    op.doc(
        "A step of AdaGrad with one rate for each row: history grows by the mean of the row's "
        "squared gradient, and the result is weight - lr * grad / sqrt(history + epsilon).");
    op.input("weight", "The weight before the step.");
    op.input("grad", "Its gradient.");
    op.input("history", "A number for each row, which is updated.", InputRole::kState);
    op.attribute("lr", lr, "The learning rate.").required();
    op.attribute("rescale_grad", rescale_grad, "The gradient is first multiplied by this.");
    op.attribute("clip_gradient", clip_gradient,
                 "The greatest magnitude of an element of the gradient; no limit if negative.");
    op.attribute("epsilon", epsilon, "Keeps the divisor away from zero.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(2, 1);
    const Shape weight = shapes.input(0);
    if (!weight.has_rank()) return;
    require_rank(weight, 1);
    shapes.set_input(2, shapes.input(2).rank() == 1 ? Shape{weight[0]} : Shape{weight[0], 1});
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const DType dtype = in[0].dtype();
    const int rank = in[0].rank();
    const auto wide = [&](const Value& x) { return cast(x, compute_type(dtype)); };
    const Value scaled = wide(in[1]) * rescale_grad;
    const Value slope = clip_gradient < 0 ? scaled : clip(scaled, -clip_gradient, clip_gradient);
    const Value added = mean(square(slope), other_axes({0}, rank));
    const Value history = reshape(wide(in[2]), added.shape()) + added;
    in[2] = reshape(cast(history, dtype), in[2].shape());
    const Value rate = lr / sqrt(history + epsilon);
    return {fuse_one([&] { return cast(wide(in[0]) - slope * rate, dtype); })};
  }
};

const Register<GroupAdaGrad> group_adagrad;

}  // namespace
}  // namespace moxie
