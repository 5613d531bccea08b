// What training loops do to many arrays in one call.
#include "ops/optimizer/update_rules.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

template <InputRole kRole>
struct ArrayListOperation : Operation {
  int num_arrays = 0;

  void declare_arrays(Declaration& op) {
    op.input_list("data", "The arrays, of any shapes.");
    op.attribute("num_arrays", num_arrays, "The number of arrays.")
        .required()
        .range(1, Declaration::kMaxPorts - 1);
  }

  void configure(Signature& signature) override {
    signature.inputs.clear();
    for (int i = 0; i < num_arrays; ++i) {
      signature.inputs.push_back({fmt::format("array_{}", i), kRole});
    }
  }
};

struct MultiSumOfSquares : ArrayListOperation<InputRole::kData> {
  void declare(Declaration& op) override {
    op.name("multi_sum_sq");
    op.doc("The sum of the squares of each array, in float32.");
    declare_arrays(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {num_arrays}); }

  void infer_types(TypeFacts& types) const override {
    types.unify(SIZE_MAX, 0);
    types.set_output(0, DType::kFloat32);
  }

  Values compute(Inputs& in) const override {
    Values sums;
    for (const Value& array : in) {
      require_floating(array);
      sums.push_back(reshape(cast(sum_of_squares(array), DType::kFloat32), {1}));
    }
    return {concatenate(sums, 0)};
  }
};

struct ResetArrays : ArrayListOperation<InputRole::kState> {
  void declare(Declaration& op) override {
    op.name("reset_arrays");
    op.doc("Fills arrays with 0. It has no output, so a symbol cannot hold it.");
    op.outputs({});
    declare_arrays(op);
  }

  void infer_types(TypeFacts& /*types*/) const override {}

  Values compute(Inputs& in) const override {
    for (Value& array : in) array = full(array.type(), 0);
    return {};
  }
};

const Register<MultiSumOfSquares> multi_sum_sq;
const Register<ResetArrays> reset_arrays;

}  // namespace
}  // namespace moxie
