#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

#include "support/files.h"
#include "support/training.h"

using namespace test;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a fused step gives the weights of forward, backward and update", "[module]") {
  const std::string name = GENERATE("sgd", "adam");
  Attributes options{{"learning_rate", "0.05"}, {"wd", "0.01"}};
  if (name == "sgd") options["momentum"] = "0.9";
  // Before a batch norm a bias has no gradient but rounding error, which Adam would magnify.
  const Symbol symbol = small_classifier(name == "sgd");
  const Module fused = seeded_classifier(symbol, Optimizer(name, options));
  const Module unfused = seeded_classifier(symbol, Optimizer(name, options));
  const Weights initial = fused.weights();
  for (const int size : {8, 5, 8, 12}) {
    const Blobs blobs(size);
    fused.step({blobs.data}, {blobs.labels});
    const Floats output = unfused.forward({blobs.data}, {blobs.labels}, true)[0].values();
    unfused.backward();
    unfused.update();
    CHECK_THAT(fused.outputs()[0].values(), Approx(output).margin(1e-6));
  }
  for (const auto& [parameter, values] : fused.weights()) {
    CAPTURE(name, parameter);
    CHECK_THAT(values, Approx(unfused.weights()[parameter]).margin(1e-6));
    if (parameter != "arg:fc1_bias") CHECK(values != initial.at(parameter));
  }
}

TEST_CASE("a symbol without a loss is trained from output gradients", "[module]") {
  const Module module(
      Symbol::apply("FullyConnected", "fc", {Symbol::variable("data")}, {{"num_hidden", "1"}}), {});
  module.bind({{"data", {1, 2}}});
  module.use(Initializer("zeros"));
  module.use(Optimizer("sgd", {{"learning_rate", "1"}}));
  const Arrays data{Array::of({1, 2}, {1, 2})};
  CHECK_THROWS_WITH(module.step(data, {}), ContainsSubstring("not a loss"));
  module.forward(data, {}, true);
  module.backward({Array::filled({1, 1}, 3)});
  module.update();
  CHECK(module.weights() == Weights{{"arg:fc_weight", {-3, -6}}, {"arg:fc_bias", {-3}}});
}

TEST_CASE("fixed parameters stay as they are", "[module]") {
  const Module module(small_classifier(), {"softmax_label"}, {"fc1_weight"});
  module.set(seeded_classifier().parameters());
  module.use(Optimizer("sgd", {{"wd", "0.1"}}));
  Weights before = module.weights();
  const Blobs blobs(6);
  module.step({blobs.data}, {blobs.labels});
  CHECK(module.weights()["arg:fc1_weight"] == before["arg:fc1_weight"]);
  CHECK(module.weights()["arg:fc1_bias"] != before["arg:fc1_bias"]);
}

TEST_CASE("batches are converted to the bound dtype", "[module]") {
  const Module single = seeded_classifier();
  const Floats expected = single.forward({Array::of({1, 2}, {3, 1})})[0].values();
  const Array bytes = Array::of<uint8_t>({1, 2}, {3, 1}, kUInt8);
  CHECK(single.forward({bytes})[0].values() == expected);

  const Module wide(small_classifier());
  const int dtype = MOXIE_FLOAT64;
  wide.bind({{"data", {1, 2}}}, &dtype);
  wide.use(Initializer("zeros"));
  wide.use(Optimizer("sgd", {{"learning_rate", "0.5"}}));
  wide.step({bytes}, {Array::filled({1}, 0)});
  CHECK_THAT(wide.parameters()["arg:fc2_bias"].values<double>(),
             Approx(std::vector{1.0 / 3, -1.0 / 6, -1.0 / 6}).epsilon(1e-12));
}

TEST_CASE("memory stays flat as batch sizes come and go", "[module]") {
  const int64_t handles = live(MoxieGetLiveHandles);
  const int64_t bytes = live(MoxieGetLiveBytes);
  {
    const Module module = seeded_classifier();
    const int largest = GENERATE(2, 12);
    const auto run_all_sizes = [&] {
      for (int size = 1; size <= largest; ++size) {
        const Blobs blobs(size);
        module.step({blobs.data}, {blobs.labels});
        CHECK(module.forward({blobs.data})[0].shape() == Shape{size, 3});
      }
      ok(MXNDArrayWaitAll());
      return live(MoxieGetLiveBytes);
    };
    run_all_sizes();
    const int64_t settled = run_all_sizes();
    for (int round = 0; round < 5; ++round) CHECK(run_all_sizes() == settled);
  }
  CHECK(live(MoxieGetLiveHandles) == handles);
  CHECK(live(MoxieGetLiveBytes) == bytes);
}

TEST_CASE("a checkpoint restores parameters and predictions", "[module]") {
  const TempFolder folder;
  const std::string prefix = folder / "net";
  const Blobs blobs(9);
  const Module trained = seeded_classifier(small_classifier(true));
  trained.step({blobs.data}, {blobs.labels});
  ok(MoxieModuleSaveCheckpoint(trained.get(), prefix.c_str(), 12));
  CHECK(load_arrays(prefix + "-0012.params").contains("aux:bn_moving_var"));

  const Module loaded(Symbol::load(prefix + "-symbol.json"));
  ok(MoxieModuleLoadCheckpoint(loaded.get(), prefix.c_str(), 12, 0));
  CHECK(loaded.weights() == trained.weights());
  CHECK(loaded.forward({blobs.data})[0].values() == trained.forward({blobs.data})[0].values());

  const Module plain(small_classifier());
  CHECK_THAT(error_of(MoxieModuleLoadCheckpoint(plain.get(), prefix.c_str(), 12, 0)),
             ContainsSubstring("net-0012.params") && ContainsSubstring("'bn_beta'"));
  ok(MoxieModuleLoadCheckpoint(plain.get(), prefix.c_str(), 12, MOXIE_ALLOW_EXTRA));
  ok(MoxieModuleSaveCheckpoint(plain.get(), prefix.c_str(), 1));
  CHECK_THAT(error_of(MoxieModuleLoadCheckpoint(loaded.get(), prefix.c_str(), 1, 0)),
             ContainsSubstring("net-0001.params") && ContainsSubstring("none for 'bn_gamma'"));
}

TEST_CASE("parameters are copied in and out, and the rest can be initialized", "[module]") {
  const Module module(small_classifier());
  const Array bias = Array::filled({3}, 5);
  module.set({{"fc2_bias", bias}}, MOXIE_ALLOW_MISSING);
  module.bind({{"data", {1, 2}}});
  module.use(Initializer("ones"));
  bias.set(Floats{0, 0, 0});
  module.parameters()["arg:fc2_bias"].set(Floats{0, 0, 0});
  CHECK(module.weights()["arg:fc2_bias"] == Floats(3, 5));
  CHECK(module.weights()["arg:fc1_weight"] == Floats(32, 1));

  const Arrays data{Array::filled({1, 2}, 0)};
  module.forward(data);
  module.set({{"fc2_bias", Array::of({3}, {0, 0, 200})}}, MOXIE_ALLOW_MISSING);
  CHECK_THAT(module.forward(data)[0].values(), Approx(Floats{0, 0, 1}).margin(1e-6));
}

TEST_CASE("a parameter of the wrong shape is named, and changes nothing", "[module]") {
  const Module bound = seeded_classifier();
  const Weights before = bound.weights();
  NamedArrays parameters = bound.parameters();
  parameters["arg:fc1_bias"] = Array::filled({16}, 4);
  parameters["arg:fc2_weight"] = Array::filled({16, 3}, 0);
  CHECK_THROWS_WITH(
      bound.set(parameters),
      ContainsSubstring("parameter 'fc2_weight': expected float32 (3, 16), found float32 (16, 3)"));
  CHECK(bound.weights() == before);

  const Module unbound(small_classifier());
  unbound.set(parameters);
  CHECK_THROWS_WITH(unbound.forward({Array::filled({1, 2}, 0)}),
                    ContainsSubstring("parameter 'fc2_weight': expected shape (3, 16)"));
  unbound.set(bound.parameters());
  CHECK(unbound.forward({Array::filled({1, 2}, 0)})[0].shape() == Shape{1, 3});
}

TEST_CASE("a name that the symbol lacks gets a suggestion", "[module]") {
  const Symbol symbol = small_classifier();
  CHECK_THROWS_WITH(Module(symbol, {"softmax_lable"}),
                    ContainsSubstring("did you mean 'softmax_label'"));
  CHECK_THROWS_WITH(Module(symbol, {}, {"fc1_wieght"}),
                    ContainsSubstring("did you mean 'fc1_weight'"));
  CHECK_THROWS_WITH(Module(symbol).bind({{"date", {1, 2}}}),
                    ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(Module(symbol, {"data"}), ContainsSubstring("twice"));
}

TEST_CASE("calls out of order say what is missing", "[module]") {
  const Module module(small_classifier());
  const Blobs blobs(4);
  CHECK_THROWS_WITH(module.use(Initializer("ones")), ContainsSubstring("bind the module"));
  module.bind({{"data", {4, 2}}});
  CHECK_THROWS_WITH(module.forward({blobs.data}), ContainsSubstring("no value for 'fc1_weight'"));
  module.use(Initializer("ones"));
  CHECK_THROWS_WITH(module.outputs(), ContainsSubstring("expected a forward"));
  CHECK_THROWS_WITH(module.step({blobs.data}, {blobs.labels}), ContainsSubstring("optimizer"));
  module.use(Optimizer("sgd"));
  CHECK_THROWS_WITH(module.step({blobs.data}, {}), ContainsSubstring("1 label arrays"));
  CHECK_THROWS_WITH(module.forward({Array::none()}), ContainsSubstring("input 'data'"));
  CHECK_THROWS_WITH(module.forward({Array::filled({4, 5}, 0)}), ContainsSubstring("(16, 5)"));
  module.forward({blobs.data});
  CHECK_THROWS_WITH(module.backward(), ContainsSubstring("training forward"));
  CHECK_THROWS_WITH(module.update(), ContainsSubstring("expected a backward"));
}

TEST_CASE("null, freed and wrong-kind handles of moxie.h are errors", "[module]") {
  const MoxieModule freed = seeded_classifier().get();
  const Metric metric("accuracy");
  for (const MoxieModule bad :
       {MoxieModule{}, freed, reinterpret_cast<MoxieModule>(metric.get())}) {
    CHECK_THAT(error_of(MoxieModuleUpdate(bad)), ContainsSubstring("a module"));
    CHECK(MoxieModuleSaveCheckpoint(bad, "unused", 0) == -1);
    CHECK(MoxieOptimizerSetLearningRate(reinterpret_cast<MoxieOptimizer>(bad), 1) == -1);
  }
  CHECK(MoxieModuleFree(freed) == -1);
  CHECK(MoxieModuleFree(nullptr) == 0);

  const Module module = seeded_classifier();
  const int64_t handles = live(MoxieGetLiveHandles);
  int64_t count = 0;
  const char* const* names = nullptr;
  CHECK(MoxieModuleGetParameters(module.get(), &count, &names, nullptr) == -1);
  CHECK(MoxieMetricCreate("accuracy", 0, nullptr, nullptr, nullptr) == -1);
  CHECK(MoxieModuleBind(module.get(), 1, nullptr, nullptr, nullptr, nullptr) == -1);
  CHECK(MoxieModuleSetParameters(module.get(), 0, nullptr, nullptr, 4) == -1);
  CHECK(MoxieModuleScore(module.get(), nullptr, -1, 0, nullptr) == -1);
  CHECK(live(MoxieGetLiveHandles) == handles);
}

TEST_CASE("a typed copy checks the buffer's dtype and size", "[module]") {
  const Array array = Array::empty({2}, kInt32);
  const int32_t source[] = {5, 9};
  std::vector<int32_t> copy(2);
  ok(MoxieArrayCopyFromBuffer(array.get(), source, MOXIE_INT32, 2));
  ok(MoxieArrayCopyToBuffer(array.get(), copy.data(), MOXIE_INT32, 2));
  CHECK(copy == std::vector<int32_t>{5, 9});
  CHECK_THAT(error_of(MoxieArrayCopyToBuffer(array.get(), copy.data(), MOXIE_FLOAT32, 2)),
             ContainsSubstring("int32") && ContainsSubstring("float32"));
  CHECK_THAT(error_of(MoxieArrayCopyFromBuffer(array.get(), source, MOXIE_INT32, 1)),
             ContainsSubstring("2 elements"));
}

TEST_CASE("inference needs no label, even one that is reshaped before its loss") {
  const Attributes flat = {{"shape", "(-1,)"}};
  const Symbol steps =
      Symbol::apply("Reshape", "steps", {Symbol::variable("data")}, {{"shape", "(-1, 2)"}});
  const Symbol labels = Symbol::apply("Reshape", "flat", {Symbol::variable("softmax_label")}, flat);
  const Module module(Symbol::apply("SoftmaxOutput", "softmax", {steps, labels}));
  module.bind({{"data", {2, 3, 2}}, {"softmax_label", {2, 3}}});
  for (const int64_t rows : {2, 1}) {
    const Array data = Array::of({rows, 3, 2}, Floats(rows * 6, 1));
    CHECK(module.forward({data}, {}, false)[0].values() == Floats(rows * 6, 0.5F));
  }
}
