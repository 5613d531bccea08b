#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "support/training.h"

namespace test {
namespace {

constexpr int kSide = 28;
constexpr int kClasses = 10;
constexpr int kBatchSize = 16;

Symbol lenet() {
  Symbol net = Symbol::variable("data");
  auto add = [&net, count = 0](const char* op, const Attributes& attributes = {}) mutable {
    net = Symbol::apply(op, "layer" + std::to_string(count++), {net}, attributes);
  };
  for (const char* filters : {"6", "16"}) {
    add("Convolution", {{"kernel", "(5, 5)"}, {"num_filter", filters}});
    add("relu");
    add("Pooling", {{"pool_type", "max"}, {"kernel", "(2, 2)"}, {"stride", "(2, 2)"}});
  }
  add("FullyConnected", {{"num_hidden", "84"}});
  add("relu");
  add("FullyConnected", {{"num_hidden", std::to_string(kClasses)}});
  return Symbol::apply("SoftmaxOutput", "softmax", {net});
}

// Noisy stripes, whose direction is the class.
ArrayIterator stripes(int count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Floats pixels;
  Floats labels;
  for (int i = 0; i < count; ++i) {
    const float angle = labels.emplace_back(i % kClasses) * 3.14159F / kClasses;
    const float phase = 3 * uniform(random);
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        pixels.push_back(std::sin(x * std::cos(angle) + y * std::sin(angle) + phase) +
                         uniform(random));
      }
    }
  }
  return {{Array::of({count, 1, kSide, kSide}, pixels)},
          {Array::of({count}, labels)},
          {{"batch_size", std::to_string(kBatchSize)}}};
}

}  // namespace

TEST_CASE("LeNet learns as it does on the CPU", "[lenet]") {
  ok(MXRandomSeed(1));
  const Module start(lenet());
  start.bind({{"data", {kBatchSize, 1, kSide, kSide}}});
  start.use(Initializer("xavier"));
  const auto mean_loss_on = [&](const char* device) {
    const Module module(lenet(), {"softmax_label"}, {}, {"data"}, {{"device", device}});
    module.set(start.parameters());
    module.use(Optimizer("sgd", {{"learning_rate", "0.02"}, {"momentum", "0.9"}}));
    const Metric loss("ce");
    module.fit(stripes(40 * kBatchSize), 1, loss);
    CHECK(module.score(stripes(4 * kBatchSize)) > 0.9);
    return loss.value();
  };
  CHECK_THAT(mean_loss_on("gpu(0)"), Catch::Matchers::WithinRel(mean_loss_on("cpu(0)"), 0.01));
}

}  // namespace test
