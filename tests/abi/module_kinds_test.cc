// Each kind of module is held against a plain one that computes the same.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

#include "support/custom_training.h"
#include "support/files.h"

using namespace test;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;

namespace {

Optimizer momentum() {
  return Optimizer("sgd", {{"learning_rate", "0.1"}, {"momentum", "0.9"}, {"wd", "0.01"}});
}

Module with_options(const Symbol& symbol, const Attributes& options,
                    const Names& labels = {"softmax_label"}) {
  return Module(symbol, labels, {}, {"data"}, options);
}

// One that starts where `original` is now.
Module twin_of(const Module& original, const Module& twin) {
  twin.set(original.parameters());
  twin.use(momentum());
  return twin;
}

void check_close(const Weights& actual, const Weights& expected) {
  REQUIRE(actual.size() == expected.size());
  for (const auto& [name, values] : expected) {
    CAPTURE(name);
    CHECK_THAT(actual.at(name), Approx(values).margin(1e-5));
  }
}

Symbol dense(const std::string& name, const Symbol& input, int units) {
  return Symbol::apply("FullyConnected", name, {input}, {{"num_hidden", std::to_string(units)}});
}

// Classifies `scale` times the sum of rows of any length. With `scale` 1, it has no bias.
Symbol bucket_symbol(int64_t scale) {
  Symbol net = Symbol::apply("sum", "sum", {Symbol::variable("data")}, {{"axis", "1"}});
  net = Symbol::apply("_mul_scalar", "scaled", {net}, {{"scalar", std::to_string(scale)}});
  net = Symbol::apply("FullyConnected", "fc", {net},
                      {{"num_hidden", "3"}, {"no_bias", scale == 1 ? "1" : "0"}});
  return Symbol::apply("SoftmaxOutput", "softmax", {net});
}

CustomBatch sentences(int64_t length) {
  const Blobs words(4 * length);
  return {Array::of({4, length, 2}, words.data.values()), Array::of({4}, {0, 1, 2, 1}), 0, length};
}

// What the bucket's first two layers make of them.
CustomBatch summed(const CustomBatch& batch) {
  const Array sum = invoke("sum", {batch.data}, {{"axis", "1"}})[0];
  return {invoke("_mul_scalar", {sum}, {{"scalar", std::to_string(batch.bucket)}})[0], batch.label};
}

Module bucketing(const Module& default_bucket, std::vector<int64_t>* asked = nullptr) {
  const MoxieBucketCallback make_symbol = [](void* keys, int64_t key, void** symbol) {
    static_cast<std::vector<int64_t>*>(keys)->push_back(key);
    return key == 13 ? 9 : MXSymbolCopy(bucket_symbol(key).get(), symbol);
  };
  return Module(made_by<MoxieModuleObject>(MoxieModuleCreateBucketing, default_bucket.get(), 4,
                                           asked ? make_symbol : nullptr, asked, nullptr));
}

}  // namespace

TEST_CASE("several devices give the result of one", "[module]") {
  const Attributes options =
      GENERATE(Attributes{{"device", "cpu(0), cpu(1)"}},
               Attributes{{"device", "cpu(1),cpu(0),cpu(2)"}, {"work_load_list", "(1, 20, 5)"}});
  const Module one = seeded_classifier(small_classifier(), momentum());
  const Module several = twin_of(one, with_options(small_classifier(), options));
  const Blobs blobs(23);
  for (const int size : {9, 2, 1}) {
    for (const Module& module : {one, several}) module.fit(blobs.batches(size), 1);
    check_close(several.weights(), one.weights());
    CHECK_THAT(several.predict(blobs.batches(size))[0].values(),
               Approx(one.predict(blobs.batches(size))[0].values()).margin(1e-5));
  }
}

TEST_CASE("devices get their share of the rows, and average their statistics", "[module]") {
  const Symbol norm = Symbol::apply("BatchNorm", "bn", {Symbol::variable("data")},
                                    {{"momentum", "0"}, {"eps", "1e-9"}});
  const Module module =
      with_options(norm, {{"device", "cpu(0), cpu(1)"}, {"work_load_list", "(1, 2)"}}, {});
  module.bind({{"data", {6, 1}}});
  module.use(Initializer("ones"));
  const Array output = module.forward({Array::of({6, 1}, {0, 2, 10, 14, 10, 14})}, {}, true)[0];
  CHECK_THAT(output.values(), Approx(Floats{-1, 1, -1, 1, -1, 1}).margin(1e-4));
  module.backward({Array::of({6, 1}, {1, 2, 3, 4, 5, 6})});
  CHECK_THAT(module.weights()["aux:bn_moving_mean"], Approx(Floats{50.0F / 6}));
  CHECK(module.gradients()["bn_beta"] == Floats{21});
  CHECK_THROWS_WITH(module.backward({Array::filled({5, 1}, 0)}), ContainsSubstring("(6, 1)"));
}

TEST_CASE("bad options of a module are refused", "[module]") {
  const auto [options, message] = GENERATE(table<Attributes, std::string>({
      {{{"device", "cpu(0),"}}, "''"},
      {{{"device", "cpu(0), cpu(1)"}, {"work_load_list", "(1,)"}}, "each of 2 devices"},
      {{{"work_load_list", "(0,)"}}, "above 0"},
      {{{"grad_req", "sum"}}, "grad_req"},
  }));
  CHECK_THROWS_WITH(with_options(small_classifier(), options), ContainsSubstring(message));
}

TEST_CASE("gradients of parameters and inputs can be read and changed", "[module]") {
  const std::string device = GENERATE("cpu(0)", "cpu(0), cpu(1)");
  const Module module = with_options(dense("fc", Symbol::variable("data"), 1),
                                     {{"inputs_need_grad", "true"}, {"device", device}}, {});
  module.set({{"fc_weight", Array::of({1, 2}, {5, 7})}, {"fc_bias", Array::filled({1}, 0)}});
  module.use(Optimizer("sgd", {{"learning_rate", "1"}}));
  module.forward({Array::of({2, 2}, {1, 2, 3, 4})}, {}, true);
  CHECK_THROWS_WITH(module.input_gradients(), ContainsSubstring("expected a backward"));
  module.backward({Array::of({2, 1}, {1, 10})});
  CHECK(module.input_gradients()[0].values() == Floats{5, 7, 50, 70});
  CHECK(module.gradients() == Weights{{"fc_weight", {31, 42}}, {"fc_bias", {11}}});
  module.parameters(MoxieModuleGetGradients)["fc_weight"].set(Floats{2, 4});
  module.update();
  CHECK(module.weights() == Weights{{"arg:fc_weight", {4, 5}}, {"arg:fc_bias", {-5.5}}});
  CHECK_THROWS_WITH(seeded_classifier().input_gradients(), ContainsSubstring("inputs_need_grad"));
}

TEST_CASE("gradients that are added up make the step of one large batch", "[module]") {
  const std::string device = GENERATE("cpu(0)", "cpu(0), cpu(1)");
  const Module whole = seeded_classifier(small_classifier(), momentum());
  const Module adding =
      twin_of(whole, with_options(small_classifier(), {{"grad_req", "add"}, {"device", device}}));
  const Blobs blobs(10);
  for (int round = 0; round < 3; ++round) {
    whole.step({blobs.data}, {blobs.labels});
    for (const auto& [begin, end] : {std::pair{0, 3}, {3, 10}}) {
      adding.forward({make<Array>(MXNDArraySlice, blobs.data.get(), begin, end)},
                     {make<Array>(MXNDArraySlice, blobs.labels.get(), begin, end)}, true);
      adding.backward();
    }
    adding.update();
    check_close(adding.weights(), whole.weights());
  }
}

TEST_CASE("multipliers scale the rate and decay of one parameter", "[module]") {
  const Module module(Symbol::apply("LinearRegressionOutput", "softmax",
                                    {dense("fc", Symbol::variable("data"), 1)}));
  module.set({{"fc_weight", Array::filled({1, 1}, 8)}, {"fc_bias", Array::filled({1}, 8)}});
  module.use(Optimizer("sgd", {{"learning_rate", "1"}, {"wd", "0.5"}, {"rescale_grad", "0"}}));
  const Arrays ones{Array::filled({1, 1}, 1)};
  module.step(ones, ones);
  CHECK(module.weights() == Weights{{"arg:fc_weight", {4}}, {"arg:fc_bias", {8}}});
  ok(MoxieModuleSetRateMultiplier(module.get(), "fc_weight", 0.5));
  ok(MoxieModuleSetDecayMultiplier(module.get(), "fc_bias", 1.5));
  module.step(ones, ones);
  CHECK(module.weights() == Weights{{"arg:fc_weight", {3}}, {"arg:fc_bias", {2}}});
  CHECK_THAT(error_of(MoxieModuleSetRateMultiplier(module.get(), "fc_wieght", 1)),
             ContainsSubstring("did you mean 'fc_weight'"));
  CHECK_THAT(error_of(MoxieModuleSetRateMultiplier(module.get(), "fc_bias", NAN)),
             ContainsSubstring("finite"));
}

TEST_CASE("shared modules have one set of parameters and one optimizer", "[module]") {
  const Module first = seeded_classifier(small_classifier(), momentum());
  const Module alone = twin_of(first, Module(small_classifier()));
  const char* const names[] = {"data", "softmax_label"};
  const Module second(made_by<MoxieModuleObject>(MoxieModuleCreateShared, first.get(),
                                                 small_classifier().get(), 1, names, 1, names + 1,
                                                 0, nullptr, 0, nullptr, nullptr));
  const Blobs blobs(6);
  for (const Module& module : {first, second, first, alone, alone, alone})
    module.step({blobs.data}, {blobs.labels});
  CHECK(first.weights() == alone.weights());
  CHECK(second.weights() == alone.weights());
}

TEST_CASE("a sequence trains like its stages in one symbol", "[module]") {
  const Symbol body = Symbol::apply("tanh", "tanh", {dense("fc1", Symbol::variable("data"), 16)});
  const Symbol head =
      Symbol::apply("SoftmaxOutput", "softmax", {dense("fc2", Symbol::variable("data"), 3)});
  const Module chain =
      sequence({sequence({Module(body, {})}), with_options(head, {{"device", "cpu(1), cpu(2)"}})});
  ok(MXRandomSeed(1));
  chain.bind({{"data", {8, 2}}, {"softmax_label", {8}}});
  chain.use(Initializer("xavier"));
  chain.use(momentum());
  const Module whole = twin_of(chain, Module(small_classifier()));
  const Blobs blobs(20);
  for (const Module& module : {chain, whole}) module.fit(blobs.batches(8), 3);
  check_close(chain.weights(), whole.weights());
  CHECK(chain.score(blobs.batches(8)) == whole.score(blobs.batches(8)));

  const TempFolder folder;
  ok(MoxieModuleSaveCheckpoint(chain.get(), (folder / "net").c_str(), 0));
  const Module loaded(Symbol::load(folder / "net-symbol.json"));
  ok(MoxieModuleLoadCheckpoint(loaded.get(), (folder / "net").c_str(), 0, 0));
  CHECK_THAT(loaded.predict(blobs.batches(8))[0].values(),
             Approx(chain.predict(blobs.batches(8))[0].values()).margin(1e-6));

  CHECK_THROWS_WITH(sequence({}), ContainsSubstring("at least one module"));
  CHECK_THROWS_WITH(sequence({chain, chain}), ContainsSubstring("stage 2"));
  CHECK_THROWS_WITH(sequence({Module(body, {}), Module(body, {})}),
                    ContainsSubstring("'fc1_weight' again"));
  CHECK_THROWS_WITH(sequence({Module(Symbol::group({body, body}), {}), Module(head)}),
                    ContainsSubstring("each of the 2 outputs"));
}

TEST_CASE("buckets share parameters and optimizer state", "[module]") {
  const Attributes options = GENERATE(Attributes{}, Attributes{{"device", "cpu(0), cpu(1)"}});
  std::vector<int64_t> asked;
  const Module buckets = bucketing(with_options(bucket_symbol(4), options), &asked);
  buckets.bind({{"data", {4, 4, 2}}});
  buckets.use(Initializer("xavier"));
  buckets.use(momentum());
  const Module plain =
      twin_of(buckets, Module(Symbol::apply("SoftmaxOutput", "softmax",
                                            {dense("fc", Symbol::variable("data"), 3)})));
  const auto batches = [](bool are_summed) {
    return custom_iterator([=](int64_t, int64_t index) -> std::optional<CustomBatch> {
      if (index == 4) return std::nullopt;
      const CustomBatch batch = sentences(Shape{3, 4, 2, 3}[index]);
      return are_summed ? summed(batch) : batch;
    });
  };
  buckets.fit(batches(false), 2);
  plain.fit(batches(true), 2);
  CHECK(asked == std::vector<int64_t>{3, 2});
  check_close(buckets.weights(), plain.weights());
  CHECK(buckets.score(batches(false)) == plain.score(batches(true)));
  CHECK_THAT(buckets.predict(batches(false))[0].values(),
             Approx(plain.predict(batches(true))[0].values()).margin(1e-5));
  CHECK_THAT(error_of(MoxieModuleSelectBucket(buckets.get(), 13)),
             ContainsSubstring("bucket 13") && ContainsSubstring("status 9"));
}

TEST_CASE("buckets can be added and chosen, and may lack parameters", "[module]") {
  const Module buckets = bucketing(Module(bucket_symbol(4)));
  ok(MoxieModuleAddBucket(buckets.get(), 1, bucket_symbol(1).get()));
  buckets.bind({{"data", {4, 4, 2}}});
  buckets.use(Initializer("xavier"));
  buckets.use(momentum());
  const CustomBatch batch = sentences(1);
  buckets.step({batch.data}, {batch.label});
  Weights before = buckets.weights();
  ok(MoxieModuleSelectBucket(buckets.get(), 1));
  buckets.step({batch.data}, {batch.label});
  buckets.forward({batch.data}, {batch.label}, true);
  buckets.backward();
  buckets.update();
  CHECK(buckets.weights()["arg:fc_bias"] == before["arg:fc_bias"]);
  CHECK(buckets.weights()["arg:fc_weight"] != before["arg:fc_weight"]);

  CHECK_THAT(error_of(MoxieModuleSelectBucket(buckets.get(), 2)),
             ContainsSubstring("has been added"));
  CHECK_THAT(error_of(MoxieModuleAddBucket(buckets.get(), 4, bucket_symbol(4).get())),
             ContainsSubstring("already"));
  CHECK_THAT(error_of(MoxieModuleAddBucket(buckets.get(), 5, small_classifier().get())),
             ContainsSubstring("'fc1_weight'"));
  CHECK_THAT(error_of(MoxieModuleSelectBucket(seeded_classifier().get(), 0)),
             ContainsSubstring("expected a bucketing module"));
}
