#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/training.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

namespace {

Floats drawn(const Initializer& initializer, const char* name, const Shape& shape) {
  const Array array = Array::filled(shape, 7);
  ok(MoxieInitializerApply(initializer.get(), name, array.get()));
  return array.values();
}

// The values of a weight with this __init__, when the module's initializer gives 9.
Floats annotated(const std::string& annotation) {
  const Symbol weight = Symbol::variable("fc_weight");
  weight.set("__init__", annotation);
  const Module module(Symbol::apply("FullyConnected", "fc", {Symbol::variable("data"), weight},
                                    {{"num_hidden", "2"}}),
                      {});
  module.bind({{"data", {1, 1}}});
  module.use(Initializer("constant", {{"value", "9"}}));
  return module.weights()["arg:fc_weight"];
}

}  // namespace

TEST_CASE("random initializers have the stated spread", "[initializer]") {
  struct Case {
    std::string name;
    Attributes options;
    double scale;
    bool is_uniform;
  };
  // The fan in is 32 * 9 and the fan out 96 * 9.
  const Case cases[] = {
      {"uniform", {}, 0.07, true},
      {"normal", {{"sigma", "2"}}, 2, false},
      {"MSRAPrelu", {}, std::sqrt(2 / 1.0625 / 576), false},
      {"msraprelu", {{"factor_type", "in"}, {"slope", "1"}}, std::sqrt(1.0 / 288), false},
      {"xavier", {}, std::sqrt(3.0 / 576), true},
      {"xavier", {{"factor_type", "out"}}, std::sqrt(3.0 / 864), true},
      {"Xavier",
       {{"rnd_type", "gaussian"}, {"factor_type", "in"}, {"magnitude", "2"}},
       std::sqrt(2.0 / 288),
       false},
  };
  ok(MXRandomSeed(3));
  for (const auto& [name, options, scale, is_uniform] : cases) {
    CAPTURE(name, scale);
    const Floats values = drawn(Initializer(name, options), "conv_weight", {96, 32, 3, 3});
    double mean = 0;
    double variance = 0;
    double largest = 0;
    for (const float value : values) {
      mean += value / scale / values.size();
      variance += std::pow(value / scale, 2) / values.size();
      largest = std::max(largest, std::abs(value / scale));
    }
    CHECK_THAT(mean, WithinAbs(0, 0.03));
    CHECK_THAT(variance, WithinRel(is_uniform ? 1.0 / 3 : 1.0, 0.04));
    CHECK((largest < 1.00001) == is_uniform);
  }
}

TEST_CASE("mu shifts the values", "[initializer]") {
  CHECK(drawn(Initializer("uniform", {{"scale", "0"}, {"mu", "3"}}), "weight", {1}) == Floats{3});
  CHECK(drawn(Initializer("normal", {{"sigma", "0"}, {"mu", "3"}}), "weight", {1}) == Floats{3});
}

TEST_CASE("an orthogonal weight has orthogonal rows, or columns if fewer", "[initializer]") {
  for (const Shape& shape : {Shape{7, 2, 5}, Shape{33, 33}, Shape{9, 4}, Shape{1, 1}}) {
    const int64_t rows = shape[0];
    const int64_t columns = count_of(shape) / rows;
    const Initializer orthogonal("orthogonal",
                                 {{"scale", "2"}, {"rand_type", rows == 9 ? "normal" : "uniform"}});
    const Array matrix = Array::of({rows, columns}, drawn(orthogonal, "weight", shape));
    const Floats products = invoke("dot", {matrix, matrix},
                                   {{rows > columns ? "transpose_a" : "transpose_b", "True"}})[0]
                                .values();
    for (size_t i = 0; i < products.size(); ++i) {
      CHECK_THAT(products[i], WithinAbs(i % (std::min(rows, columns) + 1) == 0 ? 4 : 0, 1e-5));
    }
  }
}

TEST_CASE("bilinear and lstmbias give their patterns", "[initializer]") {
  const Floats filters = drawn(Initializer("bilinear"), "weight", {2, 1, 6, 4});
  const double down[] = {1, 2, 3, 2, 1, 0};
  const double across[] = {1, 3, 3, 1};
  for (size_t i = 0; i < filters.size(); ++i) {
    CHECK_THAT(filters[i], WithinAbs(down[i / 4 % 6] / 3 * across[i % 4] / 4, 1e-6));
  }
  CHECK(drawn(Initializer("lstmbias", {{"forget_bias", "2"}}), "weight", {8}) ==
        Floats{0, 0, 2, 2, 0, 0, 0, 0});
  for (const char* name : {"bilinear", "lstmbias", "orthogonal"}) {
    CHECK_THROWS_WITH(drawn(Initializer(name), "weight", {3}), ContainsSubstring("found shape"));
  }
}

TEST_CASE("only weights are drawn; other names have fixed values", "[initializer]") {
  const Initializer initializer("constant", {{"value", "0.25"}});
  CHECK(drawn(initializer, "fc_weight", {2}) == Floats{0.25F, 0.25F});
  for (const char* name : {"fc_bias", "bn_beta", "bn_moving_mean", "bn_running_mean"}) {
    CHECK(drawn(initializer, name, {2}) == Floats{0, 0});
  }
  for (const char* name : {"bn_gamma", "bn_moving_var", "bn_running_var"}) {
    CHECK(drawn(initializer, name, {2}) == Floats{1, 1});
  }
  CHECK_THROWS_WITH(drawn(initializer, "mask", {2}), ContainsSubstring("initializing 'mask'"));
  CHECK_THROWS_WITH(drawn(Initializer("xavier"), "weight", {2}), ContainsSubstring("2 axes"));
}

TEST_CASE("an __init__ annotation comes first, in each spelling", "[initializer]") {
  CHECK(annotated("") == Floats{9, 9});
  CHECK(annotated("zeros") == Floats{0, 0});
  CHECK(annotated(R"(["one", {}])") == Floats{1, 1});
  CHECK(annotated(R"(["Constant", {"value": 0.25}])") == Floats{0.25F, 0.25F});
  CHECK(annotated(R"(["xavier", {"factor_type": "in", "magnitude": 0}])") == Floats{0, 0});
  CHECK(annotated("<mxnet.initializer.One object at 0x7f823a6c93c8>") == Floats{1, 1});
  for (const char* bad : {"[", "[1, {}]", R"(["constant", {"value": [1]}])", "fusedrnn", "<"}) {
    CHECK_THROWS_WITH(annotated(bad), ContainsSubstring("initializing 'fc_weight'"));
  }
}
