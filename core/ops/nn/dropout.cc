#include "ops/nn/dropout.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/tensor/common.h"

namespace moxie {

Value dropout_mask(const TensorType& type, double p) {
  const Value draw = random_uniform({type.shape, DType::kFloat32});
  const double scale = p < 1 ? 1 / (1 - p) : 0;
  return fuse_one([&] { return cast(greater_equal(draw, p), type.dtype) * scale; });
}

namespace {

struct Dropout : Operation {
  double p = 0.5;
  std::string mode = "training";
  Dims axes;
  std::optional<bool> cudnn_off = false;

  void declare(Declaration& op) override {
    op.name("Dropout", {"_npx_dropout"});
    op.doc("Sets random elements to zero, and scales the others so that the mean is kept.");
    op.input("data", "Any array.");
    op.outputs({"output", "mask"}, 1);
    op.attribute("p", p, "The share of elements that is dropped.").range(0, 1);
    op.attribute("mode", mode, "When to drop.").choices({"training", "always"});
    op.attribute("axes", axes, "Axes along which all elements share their fate.");
    op.attribute("cudnn_off", cudnn_off, "Has no effect.");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1, 1); }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    require_floating(x);
    Shape shape = x.shape();
    for (const int64_t axis : axes) shape[normalize_axis(axis, x.rank())] = 1;
    if (p == 0 || (mode == "training" && !is_training())) {
      return {x, broadcast_to(full({{}, x.dtype()}, 1), shape)};
    }
    const Value mask = dropout_mask({shape, x.dtype()}, p);
    return {x * mask, mask};
  }
};

const Register<Dropout> dropout;

}  // namespace
}  // namespace moxie
