// What training loops do to many arrays in one call.
#include "ops/optimizer/update_rules.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

template <InputRole kRole>
struct ArrayListOperation : Operation {
  int num_arrays = 1;

  Attribute& declare_arrays(Declaration& op) {
    op.input_list("data", "The arrays, of any shapes.");
    return op.attribute("num_arrays", num_arrays, "The number of arrays.")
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
    declare_arrays(op).required();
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
    declare_arrays(op).required();
  }

  void infer_types(TypeFacts& /*types*/) const override {}

  Values compute(Inputs& in) const override {
    for (Value& array : in) array = full(array.type(), 0);
    return {};
  }
};

struct AllFinite : ArrayListOperation<InputRole::kData> {
  bool init_output = true;

  explicit AllFinite(bool takes_list) : takes_list_(takes_list) {}

  void declare(Declaration& op) override {
    op.name(takes_list_ ? "multi_all_finite" : "all_finite");
    op.doc("One float32: 0 if the data holds an infinity or NaN, and otherwise 1.");
    if (takes_list_) {
      declare_arrays(op);
    } else {
      op.input("data", "Any array.");
    }
    op.attribute("init_output", init_output,
                 "If false, finite data leaves a given output as it was, so calls can share one.");
    op.reads_destinations();
  }

  void configure(Signature& signature) override {
    if (takes_list_) ArrayListOperation::configure(signature);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {1}); }
  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kFloat32); }

  Values compute(Inputs& in) const override {
    const bool continues = !init_output && !in.destinations.empty();
    Value verdict = continues ? in.destinations[0] : full({{1}, DType::kFloat32}, 1);
    for (const Value& array : in) {
      if (!is_floating(array.dtype())) continue;
      const Value zero_or_nan =
          fused_sums(Dims::range(array.rank()), [&] { return Values{array * 0}; })[0];
      verdict = select(cast(reshape(zero_or_nan, {1}), DType::kFloat32), 0, verdict);
    }
    return {verdict};
  }

 private:
  bool takes_list_;
};

const Register<AllFinite> all_finite{AllFinite(false), AllFinite(true)};
const Register<MultiSumOfSquares> multi_sum_sq;
const Register<ResetArrays> reset_arrays;

}  // namespace
}  // namespace moxie
