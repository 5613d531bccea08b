#include <cmath>

#include "ops/primitives/attention.h"
#include "ops/primitives/linalg.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Attention : Operation {
  std::optional<double> scale;
  bool causal = false;
  std::string mask_type = "none";
  bool transposed_key = false;

  void declare(Declaration& op) override {
    op.name("Attention");
    op.doc(
        "Scaled dot-product attention: softmax(scale * query * key' + mask) * value. Leading axes, "
        "such as the batch and the heads, broadcast. Memory grows with the lengths, and not with "
        "their product. A query that may see no key gives 0.");
    op.input("query", "(..., queries, size).");
    op.input("key", "(..., keys, size).");
    op.input("value", "(..., keys, value size).");
    op.input("mask", "It broadcasts to (..., queries, keys).");
    op.attribute("scale", scale, "By default, 1 / sqrt(size).");
    op.attribute("causal", causal,
                 "The last query sees every key, and each one before it sees one key fewer.");
    op.attribute("mask_type", mask_type,
                 "keep: keys where the mask is 0 are left out. add: it is added to the scores.")
        .choices({"none", "keep", "add"});
    op.attribute("transposed_key", transposed_key, "The key is (..., size, keys).");
  }

  void configure(Signature& signature) override {
    if (mask_type == "none") signature.drop_input("mask");
  }

  void infer_types(TypeFacts& types) const override { types.unify(3); }

  Values compute(Inputs& in) const override {
    for (const size_t i : {0, 1}) require_rank(in[i].shape(), 2);
    const Value keys = transposed_key ? flipped(in[1]) : in[1];
    prim::Attention rule;
    rule.scale = scale.value_or(1 / std::sqrt(std::max<int64_t>(in[0].extent(-1), 1)));
    if (causal) rule.reach = keys.extent(-2) - in[0].extent(-2);
    Value bias;
    if (mask_type != "none")
      bias = mask_type == "add" ? in[3] : bias_from_mask(in[3], DType::kFloat32);
    return {attend(in[0], keys, in[2], bias, rule)};
  }
};

const Register<Attention> attention;

}  // namespace
}  // namespace moxie
