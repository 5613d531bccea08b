#include "ops/nn/activation.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Activation : SameShapeOperation {
  std::string act_type;

  void declare(Declaration& op) override {
    op.name("Activation", {"_npx_activation"});
    op.doc("Applies an activation function to each element.");
    op.input("data", "Any array.");
    op.attribute("act_type", act_type, "The function. softrelu is log(1 + exp(x)).")
        .required()
        .choices({"relu", "sigmoid", "tanh", "softrelu", "softsign"});
  }

  Values compute(Inputs& in) const override {
    if (act_type == "relu") return {relu(in[0])};
    if (act_type == "sigmoid") return {sigmoid(in[0])};
    if (act_type == "tanh") return {tanh(in[0])};
    return {act_type == "softrelu" ? softplus(in[0]) : softsign(in[0])};
  }
};

constexpr double kSeluAlpha = 1.6732632423543772;
constexpr double kSeluScale = 1.0507009873554805;

struct LeakyRelu : Operation {
  std::string act_type = "leaky";
  double slope = 0.25;
  double lower_bound = 0.125;
  double upper_bound = 0.334;

  void declare(Declaration& op) override {
    op.name("LeakyReLU", {"_npx_leaky_relu"});
    op.doc("The relatives of relu that let something of negative inputs through.");
    op.input("data", "Any array.");
    op.input("gamma",
             "For prelu: one slope, or one for each channel, example and channel, or element.",
             InputRole::kWeight, R"(["Constant", {"value": 0.25}])");
    op.attribute("act_type", act_type,
                 "The function. prelu learns its slopes; rrelu draws them while training, and has "
                 "them as a second output.")
        .choices({"leaky", "prelu", "rrelu", "elu", "selu", "gelu"});
    op.attribute("slope", slope, "The factor below zero, for leaky and elu.");
    op.attribute("lower_bound", lower_bound, "The least slope, for rrelu.");
    op.attribute("upper_bound", upper_bound, "The greatest slope, for rrelu.");
  }

  void configure(Signature& signature) override {
    if (act_type != "prelu") signature.drop_input("gamma");
    if (act_type == "rrelu") signature.outputs.emplace_back("mask");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1);
    const Shape data = shapes.input(0);
    if (act_type != "prelu" || !data.has_rank()) return;
    const Shape gamma = shapes.input(1);
    if (data.rank() < 2 || gamma.rank() > 2) {
      if (gamma != Shape{1}) shapes.set_input(1, data);
      return;
    }
    Shape expected = data.slice(gamma.rank() == 2 ? 0 : 1, 2);
    for (int axis = 0; axis < gamma.rank(); ++axis) {
      if (gamma[axis] == 1) expected[axis] = 1;
    }
    shapes.set_input(1, expected);
  }

  Values randomized(const Value& x) const {
    if (!is_training()) {
      const double middle = (lower_bound + upper_bound) / 2;
      return {leaky_relu(x, middle), broadcast_to(full({{}, x.dtype()}, middle), x.shape())};
    }
    const Value draw = random_uniform(x.type());
    const Value slopes = fuse_one([&] { return lower_bound + draw * (upper_bound - lower_bound); });
    return {fuse_one([&] { return leaky_relu(x, slopes); }), slopes};
  }

  static Value learned(const Value& x, const Value& gamma) {
    Shape shape = Dims::filled(x.rank(), 1);
    const int first_axis = gamma.rank() == 1 && x.rank() > 1 ? 1 : 0;
    std::copy_n(gamma.shape().begin(), std::min(gamma.rank(), x.rank()),
                shape.begin() + first_axis);
    const Value slopes = reshape(gamma, shape);
    return fuse_one([&] { return leaky_relu(x, slopes); });
  }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    require_floating(x);
    if (act_type == "prelu") return {learned(x, in[1])};
    if (act_type == "rrelu") return randomized(x);
    return {fuse_one([&] {
      if (act_type == "leaky") return leaky_relu(x, slope);
      if (act_type == "gelu") return gelu(x);
      return act_type == "elu" ? elu(x, slope) : kSeluScale * elu(x, kSeluAlpha);
    })};
  }
};

const Register<Activation> activation;
const Register<LeakyRelu> leaky_relu_operator;

}  // namespace
}  // namespace moxie
