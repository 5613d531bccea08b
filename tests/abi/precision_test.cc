#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/precision.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

Symbol dense(const std::string& name, const Symbol& data, int outputs = 1) {
  return Symbol::apply("FullyConnected", name, {data},
                       {{"num_hidden", std::to_string(outputs)}, {"no_bias", "true"}});
}

// Its weights are all 1.
Module module_of(const Symbol& symbol, const Shape& data, const Attributes& options) {
  const Module module(symbol, {}, {}, {"data"}, options);
  module.bind({{"data", data}});
  module.use(Initializer("ones"));
  return module;
}

Floats predict(const Symbol& symbol, const Array& data, const std::string& precision) {
  return module_of(symbol, data.shape(), {{"precision", precision}}).forward({data})[0].values();
}

// The gradient of "first_weight" is `slope` times the data.
Symbol chain_with_slope(double slope) {
  return Symbol::apply("MakeLoss", "loss",
                       {dense("second", dense("first", Symbol::variable("data")))},
                       {{"grad_scale", fmt::to_string(slope)}});
}

}  // namespace

TEST_CASE("mixed precision rounds the operands of products", "[precision]") {
  const Symbol product = dense("fc", Symbol::variable("data"));
  const Array data = Array::of({2, 1}, {1 + 0x1p-9F, 1 + 0x1p-12F});
  CHECK(predict(product, data, "float32") == data.values());
  CHECK(predict(product, data, "float16") == Floats{1 + 0x1p-9F, 1});
  CHECK(predict(product, data, "bfloat16") == Floats{1, 1});
  CHECK_THROWS_WITH(predict(product, data, "int8"), ContainsSubstring("precision"));
}

TEST_CASE("mixed precision rounds activations between products, and nothing else", "[precision]") {
  const Symbol data = Symbol::variable("data");
  const Symbol hidden = dense("fc", data);
  const auto then = [](const char* op, const std::vector<Symbol>& in, const Attributes& with = {}) {
    return Symbol::apply(op, op, in, with);
  };
  const auto same_as_float32 = [](const Symbol& symbol, const Array& x) {
    return predict(symbol, x, "float16") == predict(symbol, x, "float32");
  };
  const auto also_multiplied = [&](const Symbol& activation) {
    return Symbol::group({then("sum", {activation}), dense("next", activation)});
  };
  // In float16, tanh(1) is 195 / 256.
  const Symbol bent = then("tanh", {hidden});
  CHECK(predict(also_multiplied(bent), Array::filled({2, 1}, 1), "float16")[0] == 195.0F / 128);

  CHECK(same_as_float32(bent, Array::filled({1, 1}, 1)));
  CHECK(same_as_float32(then("sum", {hidden}), Array::filled({4, 1}, 60000)));
  CHECK(same_as_float32(also_multiplied(then("exp", {hidden})), Array::filled({2, 1}, 20)));
  CHECK(same_as_float32(also_multiplied(then("square", {hidden})), Array::filled({2, 1}, 300)));
  CHECK(same_as_float32(then("softmax", {hidden}, {{"axis", "0"}}), Array::of({2, 1}, {0, 30})));
  const Array fine = Array::filled({2, 1}, 1 + 0x1p-20F);
  CHECK(predict(then("elemwise_add", {hidden, data}), fine, "float16")[0] == 2 + 0x1p-20F);
}

TEST_CASE("gradients in mixed precision are near those of float32", "[precision]") {
  const auto [precision, tolerance] =
      GENERATE(std::pair("float16", 0.004), std::pair("bfloat16", 0.03));
  const Pictures pictures(16);
  const auto gradients = [&](const char* name) {
    const Module module = picture_classifier(smooth_residual_network(), {{"precision", name}});
    module.forward({pictures.data}, {pictures.labels}, true);
    module.backward();
    return module.gradients();
  };
  const double distance = relative_distance(gradients(precision), gradients("float32"));
  CHECK(distance > 0);
  CHECK(distance < tolerance);
}

TEST_CASE("LeNet learns in mixed precision as it does in float32", "[precision]") {
  const Pictures pictures(128);
  const auto train = [&](const char* precision) {
    const Module module = picture_classifier(lenet(), {{"precision", precision}});
    module.fit(pictures.batches(), 4);
    CHECK(module.score(pictures.batches()) == 1);
    return module.weights();
  };
  const Weights expected = train("float32");
  CHECK(relative_distance(train("float16"), expected) < 0.01);
  CHECK(relative_distance(train("bfloat16"), expected) < 0.02);
}

TEST_CASE("loss scaling keeps gradients that float16 cannot hold", "[precision]") {
  const double slope = 0x1p-28;
  const Module module = module_of(chain_with_slope(slope), {2, 1},
                                  {{"precision", "float16"},
                                   {"device", GENERATE("cpu(0)", "cpu(0), cpu(1)")},
                                   {"inputs_need_grad", "true"}});
  module.forward({Array::of({2, 1}, {1, 2})}, {}, true);
  module.backward();
  CHECK(module.gradients().at("first_weight")[0] == 3 * slope);
  CHECK(module.input_gradients()[0].values() == Floats(2, slope));
}

TEST_CASE("loss scaling is not seen by head gradients or penalties", "[precision]") {
  const Symbol hidden = dense("fc", Symbol::variable("data"), 2);
  const Symbol symbols[] = {
      hidden, Symbol::apply("IdentityAttachKLSparseReg", "kl", {hidden}, {{"penalty", "1"}}),
      Symbol::apply("SoftmaxOutput", "softmax", {hidden, hidden}, {{"out_grad", "true"}})};
  const Symbol& symbol = symbols[GENERATE(0, 1, 2)];
  const auto gradients = [&](const char* precision) {
    const Module module = module_of(symbol, {1, 1}, {{"precision", precision}});
    module.forward({Array::filled({1, 1}, 0.25)}, {}, true);
    module.backward({Array::of({1, 2}, {1, 3})});
    return module.gradients();
  };
  CHECK(relative_distance(gradients("float16"), gradients("float32")) < 1e-3);
}

TEST_CASE("a step that overflows is skipped, and halves the scale", "[precision]") {
  // Adding gradients keeps a step from being fused.
  const Module module =
      module_of(chain_with_slope(200), {1, 1},
                {{"precision", "float16"}, {"grad_req", GENERATE("write", "add")}});
  module.use(Optimizer("sgd", {{"learning_rate", "0.00390625"}, {"momentum", "0.5"}}));
  const auto step = [&] {
    module.step({Array::filled({1, 1}, 1)}, {});
    return module.weights().at("arg:first_weight")[0];
  };
  // 200 times 1024, and times 512, is more than 65504.
  CHECK(step() == 1);
  CHECK(step() == 1);
  CHECK(step() == 1 - 200.0F / 256);
}

TEST_CASE("the loss scale doubles after 1000 good steps", "[precision]") {
  const Module module = module_of(chain_with_slope(0x1p-35), {1, 1}, {{"precision", "float16"}});
  module.use(Optimizer("sgd"));
  const Array data = Array::filled({1, 1}, 1);
  const auto gradient_after = [&](int steps) {
    for (int i = 0; i < steps; ++i) module.step({data}, {});
    module.forward({data}, {}, true);
    module.backward();
    return module.gradients().at("first_weight")[0];
  };
  // The least float16 is 2^-24.
  CHECK(gradient_after(999) == 0);
  CHECK(gradient_after(1) == 0x1p-35F);
}

TEST_CASE("a batch beyond float16 spoils no moving statistic", "[precision]") {
  const Module module(small_classifier(true), {"softmax_label"}, {}, {"data"},
                      {{"precision", "float16"}});
  module.bind({{"data", {2, 2}}});
  module.use(Initializer("xavier"));
  module.use(Optimizer("adam"));
  const Weights before = module.weights();
  module.step({Array::filled({2, 2}, 1e6)}, {Array::of({2}, {0, 1})});
  CHECK(module.weights() == before);
}
