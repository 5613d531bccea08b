#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct L2Normalization : Operation {
  double eps = 1e-10;
  std::string mode = "instance";

  void declare(Declaration& op) override {
    op.name("L2Normalization");
    op.doc("Divides by the Euclidean norm, sqrt(sum(x * x) + eps).");
    op.input("data", "A batch of examples.");
    op.outputs({"output", "norm"}, 1);
    op.attribute("eps", eps, "Keeps the norm away from zero.").at_least(0);
    op.attribute("mode", mode, "Sum over all axes but the first, axis 1, or the axes after it.")
        .choices({"instance", "channel", "spatial"});
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1, 1); }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    require_rank(in[0].shape(), mode == "instance" ? 1 : 2);
    const DType dtype = in[0].dtype();
    const Value x = cast(in[0], compute_type(dtype));
    const Dims axes =
        mode == "channel" ? Dims{1} : Dims::range(x.rank()).from(mode == "spatial" ? 2 : 1);
    const Value norm = sqrt(sum(square(x), axes) + eps);
    return {cast(x / norm, dtype), reshape(cast(norm, dtype), without_axes(x.shape(), axes))};
  }
};

const Register<L2Normalization> l2_normalization;

}  // namespace
}  // namespace moxie
