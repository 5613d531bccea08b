#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct KlSparsity : Operation {
  double sparseness_target = 0.1;
  double penalty = 0.001;
  double momentum = 0.9;

  void declare(Declaration& op) override {
    op.name("IdentityAttachKLSparseReg");
    op.doc(
        "The data itself. The backward pass updates each unit's moving average, and adds the slope "
        "of a penalty on its Kullback-Leibler divergence from the target.");
    op.input("data", "Activations between 0 and 1, with the units along axis 1.");
    op.attribute("sparseness_target", sparseness_target, "The mean activation that is wanted.")
        .range(0, 1);
    op.attribute("penalty", penalty, "The weight of the penalty.");
    op.attribute("momentum", momentum, "The share of the moving average that an update keeps.")
        .range(0, 1);
  }

  // Symbols have the moving average, though it is not among the declared arguments.
  void configure(Signature& signature) override {
    signature.inputs.push_back(
        {"moving_avg", InputRole::kStateUpdatedInBackward, R"(["zero", {}])"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    const Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    require_rank(data, 2);
    shapes.set_input(1, {data[1]});
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const int rank = in[0].rank();
    const DType dtype = in[0].dtype();
    const auto wide = [&](const Value& x) { return cast(stop_gradient(x), compute_type(dtype)); };
    const Value activity = reshape(mean(wide(in[0]), other_axes({1}, rank)), in[1].shape());
    const Value average = wide(in[1]) * momentum + activity * (1 - momentum);
    in[1] = cast(average, dtype);
    const Value slope =
        ((1 - sparseness_target) / (1 - average) - sparseness_target / average) * penalty;
    const auto rule = [](const Backward& backward) {
      return Values{backward.gradient() + backward.inputs[1]};
    };
    // The penalty is a loss of its own.
    return with_gradient(
        {{in[0], along_axis(cast(slope, dtype), 1, rank)}, {in[0]}, rule, /*is_source=*/true});
  }
};

const Register<KlSparsity> kl_sparsity;

}  // namespace
}  // namespace moxie
