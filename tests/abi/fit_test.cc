#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <future>

#include "support/training.h"

using namespace test;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

TEST_CASE("fit learns, and a seed repeats it bit for bit", "[fit]") {
  const Blobs training(100);
  const auto train = [&](int seed) {
    const Module module = seeded_classifier(small_classifier(true),
                                            Optimizer("adam", {{"learning_rate", "0.02"}}), seed);
    module.fit(training.batches(16, true), 8);
    return module;
  };
  const Module module = train(1);
  const Blobs unseen(50);
  CHECK(module.score(unseen.batches(16)) == 1);
  CHECK(module.score(unseen.batches(16), Metric("cross-entropy")) < 0.1);
  CHECK(train(1).weights() == module.weights());
  CHECK(train(2).weights() != module.weights());
}

TEST_CASE("fit is a step for each batch, and its metric is the epoch's", "[fit]") {
  const Blobs blobs(6);
  const Module fitted = seeded_classifier();
  const Metric metric("cross-entropy");
  fitted.fit(blobs.batches(6), 2, metric);

  const Module stepped = seeded_classifier();
  for (int epoch = 0; epoch < 2; ++epoch) stepped.step({blobs.data}, {blobs.labels});
  const Metric last("cross-entropy");
  last.update(blobs.labels, stepped.outputs()[0]);
  CHECK(fitted.weights() == stepped.weights());
  CHECK(metric.value() == last.value());
}

TEST_CASE("an interrupt check stops the loops of its own thread", "[fit]") {
  const Module module = seeded_classifier();
  const ArrayIterator batches = Blobs(10).batches(2);
  int allowed = 3;
  ok(MoxieSetInterruptCheck([](void* left) { return --*static_cast<int*>(left) < 0 ? 1 : 0; },
                            &allowed));
  CHECK_THROWS_WITH(module.fit(batches, 1), ContainsSubstring("interrupted after 3 batches"));
  CHECK_THROWS_WITH(module.score(batches), ContainsSubstring("interrupted after 0 batches"));
  const double elsewhere =
      std::async(std::launch::async, [&] { return module.score(batches); }).get();
  ok(MoxieSetInterruptCheck(nullptr, nullptr));
  CHECK(module.score(batches) == elsewhere);
}

TEST_CASE("callbacks see every batch and epoch, and can stop", "[fit]") {
  const Module module = seeded_classifier();
  const ArrayIterator batches = Blobs(10).batches(4);
  const Metric metric("accuracy");
  std::string calls;
  const auto run = [&](const std::string& last, int status = MOXIE_STOP) {
    calls.clear();
    const auto callback = [&](const char* kind) {
      return [&, kind](int64_t epoch, int64_t done) {
        const std::string call = kind + std::to_string(epoch) + std::to_string(done);
        calls += call + " ";
        return call == last ? status : MOXIE_CONTINUE;
      };
    };
    module.fit(batches, 2, metric, callback("b"), callback("E"));
    return calls;
  };
  CHECK(run("") == "b01 b02 b03 E03 b11 b12 b13 E13 ");
  CHECK(run("b02") == "b01 b02 ");
  CHECK(run("E03") == "b01 b02 b03 E03 ");
  CHECK_THROWS_WITH(run("b01", -1), ContainsSubstring("callback"));
}

TEST_CASE("a callback may score, and change the learning rate", "[fit]") {
  const Optimizer optimizer("sgd", {{"learning_rate", "0.5"}});
  const Module module = seeded_classifier(small_classifier(), optimizer);
  const ArrayIterator batches = Blobs(10).batches(4);
  const Metric entropy("cross-entropy");
  std::vector<double> losses{module.score(batches, entropy)};
  module.fit(batches, 2, Metric("accuracy"), {}, [&](int64_t, int64_t) {
    losses.push_back(module.score(batches, entropy));
    return MoxieOptimizerSetLearningRate(optimizer.get(), 0);
  });
  REQUIRE(losses.size() == 3);
  CHECK(losses[1] < losses[0]);
  CHECK(losses[2] == losses[1]);
}

TEST_CASE("predict and score leave out padding", "[fit]") {
  const Module module = seeded_classifier();
  const Blobs blobs(10);
  const Array whole = module.forward({blobs.data})[0];
  const Floats expected = whole.values();
  const Metric entropy("cross-entropy");
  entropy.update(blobs.labels, whole);

  const int size = GENERATE(1, 4, 10, 32);
  const Array predicted =
      module.predict({{blobs.data}, {}, {{"batch_size", std::to_string(size)}}})[0];
  CHECK(predicted.shape() == Shape{10, 3});
  CHECK_THAT(predicted.values(), Approx(expected).margin(1e-6));
  CHECK_THAT(module.score(blobs.batches(size), Metric("ce")), WithinAbs(entropy.value(), 1e-6));
  CHECK(module.predict(blobs.batches(size), 1)[0].shape() == Shape{std::min(size, 10), 3});
}

TEST_CASE("fit says where bad data is", "[fit]") {
  const Module module = seeded_classifier();
  const Blobs blobs(4);
  blobs.labels.set(Floats{0, 1, 2, 3});
  CHECK_THROWS_WITH(module.fit(blobs.batches(2), 1),
                    ContainsSubstring("epoch 0, batch 1") && ContainsSubstring("row 1"));
  blobs.data.set(Floats{0, 0, NAN, 0, 0, 0, 0, 0});
  CHECK_THROWS_WITH(module.fit(blobs.batches(2), 1),
                    ContainsSubstring("epoch 0, batch 0: output 'softmax_output' is NaN"));
  CHECK_THROWS_WITH(ArrayIterator({blobs.data}, {}, {{"batchsize", "2"}}),
                    ContainsSubstring("did you mean 'batch_size'"));
}

TEST_CASE("fit takes the shapes from its first batch, if it has an initializer", "[fit]") {
  const Blobs blobs(20);
  const auto train = [&](bool binds_first) {
    const Module module(small_classifier(true));
    module.use(Optimizer("sgd", {}));
    const auto batches = blobs.batches(8);
    ok(MXRandomSeed(5));
    if (binds_first) {
      module.bind({{"data", blobs.data.shape()}});
      module.use(Initializer("xavier"));
    } else {
      ok(MoxieModuleSetInitializer(module.get(), Initializer("xavier").get()));
    }
    module.fit(batches, 2);
    module.fit(batches, 1);
    return module.weights();
  };
  CHECK(train(false) == train(true));
}
