#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/training.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

// One weight, stepped in double precision as the papers and MXNet's manual say.
struct Reference {
  double weight = 0;
  double first = 0;
  double second = 0;

  void sgd(double gradient, double rate, double momentum, double decay, double limit) {
    first = momentum * first - rate * (std::clamp(gradient, -limit, limit) + decay * weight);
    weight += first;
  }
  void adam(double gradient, double rate, double decay, double limit) {
    gradient = std::clamp(gradient + decay * weight, -limit, limit);
    first = 0.9 * first + 0.1 * gradient;
    second = 0.999 * second + 0.001 * gradient * gradient;
    weight -= rate * first / (std::sqrt(second) + 1e-8);
  }
};

// y = w x + b with a squared loss, whose gradients are simple to work out.
Module line_fitter(const Symbol& weight, const Symbol& bias, const Optimizer& optimizer) {
  const Symbol line = Symbol::apply(
      "FullyConnected", "fc", {Symbol::variable("data"), weight, bias}, {{"num_hidden", "1"}});
  const Module module(Symbol::apply("LinearRegressionOutput", "loss", {line}), {"loss_label"});
  module.set({{"fc_weight", Array::filled({1, 1}, 0.5F)}, {"fc_bias", Array::filled({1}, -1)}});
  module.use(optimizer);
  return module;
}

// Weights that start at 1, and whose gradient is the data.
struct Slope {
  explicit Slope(const Optimizer& optimizer, int64_t count = 1)
      : size(count),
        module(Symbol::apply(
                   "MakeLoss", "loss",
                   {Symbol::apply("elemwise_mul", "product",
                                  {Symbol::variable("data"), Symbol::variable("x_weight")})}),
               {}) {
    module.set({{"x_weight", Array::filled({1, size}, 1)}});
    module.use(optimizer);
  }

  Floats step(float gradient) const {
    module.step({Array::filled({1, size}, gradient)}, {});
    return module.weights()["arg:x_weight"];
  }

  int64_t size;
  Module module;
};

}  // namespace

TEST_CASE("update operators follow their formulas and change their state", "[optimizer]") {
  const std::string name = GENERATE("sgd_update", "sgd_mom_update", "adam_update");
  const Floats gradients{0.4F, -9, 9, 0};
  Attributes attributes{
      {"lr", "0.1"}, {"wd", "0.2"}, {"rescale_grad", "0.5"}, {"clip_gradient", "2"}};
  Arrays inputs{Array::filled({4}, 1.5F), Array::of({4}, gradients)};
  if (name != "sgd_update") inputs.push_back(Array::filled({4}, 0));
  if (name == "adam_update") inputs.push_back(Array::filled({4}, 0));
  if (name == "sgd_mom_update") attributes["momentum"] = "0.9";

  for (int step = 0; step < 3; ++step) invoke(name, inputs, attributes, {inputs[0]});

  for (size_t i = 0; i < gradients.size(); ++i) {
    Reference expected{1.5};
    for (int step = 0; step < 3; ++step) {
      if (name == "adam_update") {
        expected.adam(gradients[i] / 2, 0.1, 0.2, 2);
      } else {
        expected.sgd(gradients[i] / 2, 0.1, name == "sgd_update" ? 0 : 0.9, 0.2, 2);
      }
    }
    CAPTURE(name, i);
    CHECK_THAT(inputs[0].values()[i], WithinAbs(expected.weight, 1e-5));
    if (inputs.size() > 2) CHECK_THAT(inputs[2].values()[i], WithinAbs(expected.first, 1e-5));
    if (inputs.size() > 3) CHECK_THAT(inputs[3].values()[i], WithinAbs(expected.second, 1e-6));
  }
}

TEST_CASE("an update operator refuses a gradient of another shape", "[optimizer]") {
  CHECK_THROWS_WITH(
      invoke("sgd_update", {Array::filled({4}, 1), Array::filled({1}, 1)}, {{"lr", "0.1"}}),
      ContainsSubstring("sgd_update") && ContainsSubstring("'grad'"));
}

TEST_CASE("a module follows the reference as rates and batch sizes change", "[optimizer]") {
  const std::string name = GENERATE("sgd", "momentum", "adam");
  const bool is_annotated = GENERATE(false, true);
  const bool is_fused = GENERATE(false, true);
  CAPTURE(name, is_annotated, is_fused);
  const double momentum = name == "momentum" ? 0.9 : 0;
  Attributes options{{"wd", "0.1"}, {"clip_gradient", "3"}};
  if (momentum > 0) options["momentum"] = "0.9";
  const Optimizer optimizer(name == "adam" ? "adam" : "sgd", options);
  const Symbol weight = Symbol::variable("fc_weight");
  const Symbol bias = Symbol::variable("fc_bias");
  if (is_annotated) {
    weight.set("__lr_mult__", "0.5");
    bias.set("__wd_mult__", "2");
  }
  const Module module = line_fitter(weight, bias, optimizer);

  Reference w{0.5};
  Reference b{-1};
  for (int step = 1; step <= 6; ++step) {
    const Floats x = step % 2 ? Floats{1, 2} : Floats{-1, 0.5F, 3};
    const int64_t size = x.size();
    Floats y;
    double w_gradient = 0;
    double b_gradient = 0;
    for (const float value : x) {
      const double error = w.weight * value + b.weight - y.emplace_back(2 * value + 1);
      w_gradient += error * value / size;
      b_gradient += error / size;
    }
    const double rate = 0.2 / step;
    const auto advance = [&](Reference& one, double gradient, double factor, double decay) {
      if (name != "adam") return one.sgd(gradient, rate * factor, momentum, decay, 3);
      const double correction = std::sqrt(1 - std::pow(0.999, step)) / (1 - std::pow(0.9, step));
      one.adam(gradient, rate * factor * correction, decay, 3);
    };
    advance(w, w_gradient, is_annotated ? 0.5 : 1, 0.1);
    advance(b, b_gradient, 1, is_annotated ? 0.2 : 0);

    ok(MoxieOptimizerSetLearningRate(optimizer.get(), rate));
    const Arrays data{Array::of({size, 1}, x)};
    const Arrays labels{Array::of({size, 1}, y)};
    if (is_fused) {
      module.step(data, labels);
    } else {
      module.forward(data, labels, true);
      module.backward();
      module.update();
    }
    CHECK_THAT(module.weights()["arg:fc_weight"][0], WithinAbs(w.weight, 1e-5));
    CHECK_THAT(module.weights()["arg:fc_bias"][0], WithinAbs(b.weight, 1e-5));
  }
}

// tests/parity compares the other optimizers, and the schedules, with MXNet's.
TEST_CASE("AdamW and DCASGD with momentum follow their papers", "[optimizer]") {
  const Slope adamw(Optimizer("adamw", {{"learning_rate", "0.1"}, {"wd", "0.5"}}));
  const Slope dcasgd(Optimizer("dcasgd", {{"learning_rate", "0.1"}, {"momentum", "0.9"}}));
  Reference a{1};
  Reference d{1};
  int t = 0;
  for (const float g : {2.0F, -3.0F, 0.5F, 4.0F}) {
    ++t;
    a.first = 0.9 * a.first + 0.1 * g;
    a.second = 0.999 * a.second + 0.001 * g * g;
    const double deviation = std::sqrt(a.second / (1 - std::pow(0.999, t)));
    a.weight -= 0.1 * (a.first / (1 - std::pow(0.9, t)) / deviation + 0.5 * a.weight);
    CHECK_THAT(adamw.step(g)[0], WithinAbs(a.weight, 1e-5));
    d.sgd(g + 0.04 * g * g * d.first, 0.1, 0.9, 0, INFINITY);
    CHECK_THAT(dcasgd.step(g)[0], WithinAbs(d.weight, 1e-5));
  }
}

TEST_CASE("SGLD takes half a step, and adds new noise whose variance is the rate", "[optimizer]") {
  ok(MXRandomSeed(1));
  const Slope sgld(Optimizer("sgld", {{"learning_rate", "0.25"}}), 10000);
  for (int steps = 1; steps <= 2; ++steps) {
    double mean = 0;
    double variance = 0;
    for (const float weight : sgld.step(4)) {
      const double noise = weight - (1 - 0.5 * steps);
      mean += noise / sgld.size;
      variance += noise * noise / sgld.size;
    }
    CHECK_THAT(mean, WithinAbs(0, 0.03));
    CHECK_THAT(variance, WithinAbs(0.25 * steps, 0.03));
  }
}

TEST_CASE("no optimizer makes NaN of a rate or gradient of 0", "[optimizer]") {
  for (const char* name : {"adadelta", "adagrad", "adam", "adamax", "adamw", "dcasgd", "ftml",
                           "ftrl", "lamb", "nadam", "nag", "rmsprop", "sgd", "sgld", "signum"}) {
    CAPTURE(name);
    CHECK(Slope(Optimizer(name, {{"learning_rate", "0"}})).step(2) == Floats{1});
    CHECK(std::isfinite(Slope(Optimizer(name)).step(0)[0]));
  }
}

TEST_CASE("a schedule resumes, and scales with the learning rate", "[optimizer]") {
  const Optimizer optimizer("sgd", {{"learning_rate", "1"},
                                    {"lr_scheduler", "multifactor"},
                                    {"step", "(10, 11)"},
                                    {"factor", "0.5"},
                                    {"begin_num_update", "10"}});
  const Slope slope(optimizer);
  CHECK(slope.step(1) == Floats{0.5F});
  ok(MoxieOptimizerSetLearningRate(optimizer.get(), 8));
  CHECK(slope.step(1) == Floats{-1.5F});
}

TEST_CASE("bad schedules are refused", "[optimizer]") {
  const std::pair<Attributes, std::string> cases[] = {
      {{{"lr_scheduler", "linear"}}, "cosine"},
      {{{"factor", "0.5"}}, "not an option of lr_scheduler 'constant'"},
      {{{"lr_scheduler", "poly"}}, "needs the option 'max_update'"},
      {{{"lr_scheduler", "factor"}, {"step", "(1, 2)"}}, "one number"},
      {{{"lr_scheduler", "factor"}, {"step", "1.5"}}, "whole numbers"},
      {{{"lr_scheduler", "multifactor"}, {"step", "(2, 2)"}}, "increasing"},
      {{{"lr_scheduler", "cosine"}, {"max_update", "5"}, {"warmup_steps", "5"}}, "above"},
  };
  for (const auto& [options, cause] : cases) {
    CHECK_THROWS_WITH(Optimizer("sgd", options), ContainsSubstring(cause));
  }
}

TEST_CASE("rescale_grad replaces the division by the batch size", "[optimizer]") {
  const Module module =
      line_fitter(Symbol::variable("fc_weight"), Symbol::variable("fc_bias"),
                  Optimizer("SGD", {{"learning_rate", "0.1"}, {"rescale_grad", "1"}}));
  module.step({Array::filled({4, 1}, 0)}, {Array::filled({4, 1}, 0)});
  CHECK_THAT(module.weights()["arg:fc_bias"][0], WithinAbs(-1 + 0.1 * 4, 1e-6));
}

TEST_CASE("optimizers have MXNet's default rates", "[optimizer]") {
  double rate = 0;
  ok(MoxieOptimizerGetLearningRate(Optimizer("sgd").get(), &rate));
  CHECK(rate == 0.01);
  ok(MoxieOptimizerGetLearningRate(Optimizer("adam").get(), &rate));
  CHECK(rate == 0.001);
}

TEST_CASE("bad optimizer settings are refused", "[optimizer]") {
  CHECK_THROWS_WITH(Optimizer("adan"), ContainsSubstring("did you mean 'adam'"));
  CHECK_THROWS_WITH(Optimizer("sgd", {{"momentun", "0.9"}}),
                    ContainsSubstring("did you mean 'momentum'"));
  CHECK_THROWS_WITH(Optimizer("adam", {{"beta1", "1"}}), ContainsSubstring("below 1"));
  for (const char* key : {"learning_rate", "wd", "momentum", "rescale_grad", "clip_gradient"}) {
    for (const char* value : {"nan", "inf", "-1e400", "fast"}) {
      CAPTURE(key, value);
      CHECK_THROWS_WITH(Optimizer("sgd", {{key, value}}), ContainsSubstring(key));
    }
  }
  CHECK_THAT(error_of(MoxieOptimizerSetLearningRate(Optimizer("sgd").get(), NAN)),
             ContainsSubstring("learning rate"));
}
