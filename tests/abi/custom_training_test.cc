// The user's own metrics, iterators and initializers, updaters, and early stopping.
#include "support/custom_training.h"

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

#include "support/files.h"

using namespace test;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

using Results = std::vector<std::pair<std::string, double>>;

Results results_of(const Metric& metric) {
  int64_t count = 0;
  const char* const* names = nullptr;
  const double* values = nullptr;
  ok(MoxieMetricGetAll(metric.get(), &count, &names, &values));
  Results results;
  for (int64_t i = 0; i < count; ++i) results.emplace_back(names[i], values[i]);
  return results;
}

Floats applied(const Initializer& initializer, const char* name, const Shape& shape = {2}) {
  const Array array = Array::filled(shape, -1);
  ok(MoxieInitializerApply(initializer.get(), name, array.get()));
  return array.values();
}

Initializer constant(const char* value) { return Initializer("constant", {{"value", value}}); }

Initializer mixed(const Names& patterns, const std::vector<Initializer>& choices) {
  std::vector<MoxieInitializer> handles;
  for (const Initializer& choice : choices) handles.push_back(choice.get());
  return Initializer(made_by<MoxieInitializerObject>(MoxieInitializerCreateMixed,
                                                     std::ssize(patterns),
                                                     c_strings(patterns).data(), handles.data()));
}

struct Updater : std::shared_ptr<MoxieUpdaterObject> {
  explicit Updater(const Optimizer& optimizer)
      : shared_ptr(made_by<MoxieUpdaterObject>(MoxieUpdaterCreate, optimizer.get()),
                   MoxieUpdaterFree) {}

  void update(int64_t index, const Array& weight, const Array& gradient,
              int64_t batch_size = 1) const {
    ok(MoxieUpdaterUpdate(get(), index, weight.get(), gradient.get(), batch_size));
  }
};

}  // namespace

TEST_CASE("a custom metric sees no padding, and joins a composite", "[metric]") {
  const Metric mean_label = custom_metric(
      "mean", [](const Array& label, const Array& output, double* sum, double* count) {
        for (const float value : label.values()) *sum += value;
        *count = output.shape()[0];
        return 0;
      });
  const Module module = seeded_classifier();
  const ArrayIterator batches = Blobs(10).batches(4);
  const Metric all =
      composite({mean_label, composite({Metric("acc"), Metric("top_k_acc", {{"top_k", "3"}})}),
                 Metric("ce", {{"name", "mine"}})});
  module.fit(batches, 2, all);
  CHECK(all.value() == 0.9);
  module.score(batches, all);
  CHECK(results_of(all) == Results{{"mean", 0.9},
                                   {"accuracy", module.score(batches)},
                                   {"top_k_accuracy_3", 1},
                                   {"mine", module.score(batches, Metric("ce"))}});
  CHECK_THROWS_WITH(composite({}), ContainsSubstring("at least one metric"));
}

TEST_CASE("a custom metric may keep its own state, which is released once", "[metric]") {
  struct State {
    int batches = 0;
    int releases = 0;
  } state;
  const auto create = [&](const char* name) {
    return Metric(made_by<MoxieMetricObject>(
        MoxieMetricCreateCustom, name,
        [](void* own, int64_t, void* const*, int64_t, void* const*, double*, double*) {
          ++static_cast<State*>(own)->batches;
          return 0;
        },
        [](void* own) { return static_cast<State*>(own)->batches = 0; },
        [](void* own, double* value) {
          *value = static_cast<State*>(own)->batches;
          return 0;
        },
        &state, [](void* own) { ++static_cast<State*>(own)->releases; }));
  };
  {
    const Metric outer = composite({create("batches")});
    seeded_classifier().fit(Blobs(10).batches(4), 2, outer);
    CHECK(outer.value() == 3);
    CHECK(state.releases == 0);
  }
  CHECK(state.releases == 1);
  CHECK_THROWS_WITH(create(nullptr), ContainsSubstring("'name'"));
  CHECK(state.releases == 2);
}

TEST_CASE("metrics can choose among outputs and labels", "[metric]") {
  const Arrays arrays{Array::filled({2}, 1), Array::filled({2}, 3), Array::filled({2}, 10)};
  const std::vector<void*> handles = handles_of(arrays);
  const Metric metric("mae", {{"labels", "(1,)"}, {"outputs", "(2,)"}});
  ok(MoxieMetricUpdate(metric.get(), 2, handles.data(), 3, handles.data(), 0));
  CHECK(metric.value() == 7);
  CHECK_THROWS_WITH(metric.update(arrays[0], arrays[0]),
                    ContainsSubstring("a metric expected at least"));
}

TEST_CASE("nmse, psnr and only_label have their definitions", "[metric]") {
  const auto value = [](const Metric& metric, const Array& labels, const Array& output) {
    metric.update(labels, output);
    return metric.value();
  };
  const Array labels = Array::of({3}, {2, 0, -4});
  const Array output = Array::of({3}, {3, 1, -5});
  CHECK(value(Metric("nmse"), labels, output) == (0.25 + 0.0625) / 2);
  CHECK_THAT(value(Metric("psnr"), labels, output), WithinAbs(48.1308036, 1e-6));
  CHECK_THAT(value(Metric("psnr", {{"peak", "10"}}), labels, output), WithinAbs(20, 1e-9));
  CHECK_THAT(value(Metric("ace", {{"only_label", "1"}}), Array::of({2}, {0, 1}),
                   Array::of({2, 2}, {0.5, 0.5, 0.75, 0.25})),
             WithinAbs(std::log(4), 1e-9));
}

TEST_CASE("a custom iterator gives whole batches, and counts its passes", "[iterator]") {
  const Array reused = Array::empty({2, 1});
  const ArrayIterator batches =
      custom_iterator([&](int64_t pass, int64_t index) -> std::optional<CustomBatch> {
        if (index == 2) return std::nullopt;
        reused.set(Floats{float(pass), float(index)});
        return CustomBatch{reused, Array::filled({2}, 0), index, index - 1};
      });
  Arrays seen;
  for (int pass = 0; pass < 2; ++pass) {
    for (int twice = 0; twice < 2; ++twice) ok(MXDataIterBeforeFirst(batches.get()));
    for (int64_t index = 0; index < 3; ++index) {
      int64_t found[4];
      void* const* handles = nullptr;
      ok(MoxieDataIterNextBatch(batches.get(), found, found + 1, &handles, found + 2, found + 3));
      CHECK(Shape(found, found + 4) ==
            (index < 2 ? Shape{1, 1, index, index - 1} : Shape{0, 0, 0, -1}));
      if (index < 2) seen.push_back(adopt<Array>(handles, 2)[0]);
    }
  }
  CHECK(invoke("Concat", seen, {{"dim", "0"}, {"num_args", "4"}})[0].values() ==
        Floats{0, 0, 0, 1, 1, 0, 1, 1});
}

TEST_CASE("a failure in the user's code comes out of fit, and leaks nothing", "[fit]") {
  const int64_t handles = live(MoxieGetLiveHandles);
  {
    const Module module = seeded_classifier();
    const Blobs blobs(4);
    const Metric failing =
        custom_metric("f2", [](const Array&, const Array&, double*, double*) { return 5; });
    CHECK_THROWS_WITH(
        module.fit(blobs.batches(2), 1, failing),
        ContainsSubstring("epoch 0, batch 0: the callback of metric 'f2' failed with status 5"));
    const auto fit_on = [&](const CustomBatch& batch) {
      module.fit(custom_iterator([&](int64_t, int64_t) { return batch; }), 1);
    };
    CHECK_THROWS_WITH(fit_on({blobs.data, Array()}),
                      ContainsSubstring("an iterator failed with status 7"));
    CHECK_THROWS_WITH(fit_on({blobs.data, Array::none()}), ContainsSubstring("without a shape"));
    CHECK_THROWS_WITH(fit_on({blobs.data, blobs.labels, 5}),
                      ContainsSubstring("0 to 4 rows of padding"));
    module.fit(blobs.batches(2), 1);
  }
  CHECK(live(MoxieGetLiveHandles) == handles);
}

TEST_CASE("early stopping waits for its patience, and restores the best epoch", "[fit]") {
  const auto [options, epochs, best] = GENERATE(table<Attributes, size_t, int64_t>({
      {{}, 8, 6},
      {{{"patience", "2"}}, 6, 3},
      {{{"patience", "3"}}, 8, 6},
      {{{"patience", "2"}, {"min_delta", "1.5"}}, 4, 1},
      {{{"patience", "4"}, {"goal", "max"}}, 7, 2},
  }));
  const bool restores = GENERATE(false, true);
  const Floats script{NAN, 5, 6, 4, 4, 5, 1, 2};
  std::vector<Weights> history;
  const Metric scripted =
      custom_metric("scripted", [&](const Array&, const Array&, double* sum, double*) {
        *sum = script.at(history.size());
        return 0;
      });
  const Module module = seeded_classifier();
  const Blobs blobs(6);
  Attributes all = options;
  all.insert({{"goal", "min"}, {"restore_best", restores ? "true" : "false"}});
  module.validate(blobs.batches(6), scripted, all);
  module.fit(blobs.batches(3), 8, Metric("acc"), {}, [&](int64_t, int64_t) {
    history.push_back(module.weights());
    return MOXIE_CONTINUE;
  });
  REQUIRE(history.size() == epochs);
  int64_t epoch = 0;
  double value = 0;
  ok(MoxieModuleGetBestEpoch(module.get(), &epoch, &value));
  CHECK(epoch == best);
  CHECK(value == script[best]);
  CHECK(module.weights() == (restores ? history[best] : history.back()));
  CHECK_THROWS_WITH(module.validate(blobs.batches(6), scripted, {{"patience", "1"}}),
                    ContainsSubstring("'goal'"));
}

TEST_CASE("the library's metrics know which way is better", "[fit]") {
  const Module module = seeded_classifier(small_classifier(), Optimizer("sgd"));
  const Blobs blobs(30);
  const Metric metric(GENERATE("ce", "acc"));
  const double first = module.score(blobs.batches(8), metric);
  module.validate(blobs.batches(8), metric);
  module.fit(blobs.batches(5), 20);
  int64_t epoch = 0;
  double best = 0;
  ok(MoxieModuleGetBestEpoch(module.get(), &epoch, &best));
  CHECK(best != first);
  CHECK(best == metric.value());
}

TEST_CASE("mixed, loading and custom initializers choose by name", "[initializer]") {
  const Array saved = Array::of<double>({2}, {8, 9}, kFloat64);
  const char* const name = "arg:old_bias";
  void* const handle = saved.get();
  const Initializer by_pattern = mixed({"fc\\d+_", ".*conv"}, {constant("2"), constant("3")});
  const Initializer loading(made_by<MoxieInitializerObject>(MoxieInitializerCreateLoad, 1, &name,
                                                            &handle, by_pattern.get()));
  CHECK(applied(loading, "old_bias") == Floats{8, 9});
  CHECK(applied(loading, "fc12_conv_weight") == Floats{2, 2});
  CHECK(applied(loading, "a_fc1_conv_weight") == Floats{3, 3});
  CHECK(applied(loading, "fc1_bias") == Floats{0, 0});
  CHECK_THROWS_WITH(applied(loading, "old_bias", {3}),
                    ContainsSubstring("'old_bias'") && ContainsSubstring("(3,)"));
  CHECK_THROWS_WITH(applied(loading, "x_weight"), ContainsSubstring("patterns"));
  CHECK_THROWS_WITH(mixed({"(a"}, {by_pattern}),
                    ContainsSubstring("regular expression, found '(a'"));
  CHECK_THROWS_WITH(applied(mixed({"(a*)*b"}, {by_pattern}), std::string(20000, 'a').c_str()),
                    ContainsSubstring("patterns"));

  const MoxieInitializerCallback fill = [](void* rest, const char* parameter, void* array) {
    if (std::string_view(parameter) != "fc2_bias") {
      return MoxieInitializerApply(static_cast<MoxieInitializer>(rest), parameter, array);
    }
    return MXNDArraySyncCopyFromCPU(array, Floats{1, 2, 3}.data(), 3);
  };
  const Initializer custom(made_by<MoxieInitializerObject>(MoxieInitializerCreateCustom, fill,
                                                           by_pattern.get(), nullptr));
  const Module module(small_classifier());
  module.bind({{"data", {1, 2}}});
  module.use(custom);
  CHECK(module.weights()["arg:fc2_bias"] == Floats{1, 2, 3});
  CHECK(module.weights()["arg:fc1_weight"] == Floats(32, 2));
  CHECK_THROWS_WITH(applied(custom, "x"), ContainsSubstring("initializing 'x': the callback"));
}

TEST_CASE("fusedrnn leaves the matrices to the module's initializer", "[initializer]") {
  const Symbol parameters = Symbol::variable("parameters");
  parameters.set(
      "__init__",
      R"(["fusedrnn", {"init": null, "num_hidden": 1, "num_layers": 1, "mode": "lstm", "forget_bias": 5}])");
  const Module module(Symbol::apply("elemwise_add", "add", {Symbol::variable("data"), parameters}),
                      {});
  const Initializer initializer = mixed({"l0_h2h", ""}, {constant("3"), constant("2")});
  module.bind({{"data", {15}}});
  CHECK_THROWS_WITH(module.use(initializer), ContainsSubstring("1 lstm layers of 1 units"));
  module.bind({{"data", {16}}});
  module.use(constant("2"));
  CHECK(module.weights()["arg:parameters"] ==
        Floats{2, 2, 2, 2, 2, 2, 2, 2, 0, 5, 0, 0, 0, 5, 0, 0});
}

TEST_CASE("an updater makes a module's updates, and its state can be saved", "[optimizer]") {
  const Attributes options{
      {"learning_rate", "0.1"}, {"wd", "0.1"}, {"lr_scheduler", "inverse"}, {"pwr", "1"}};
  const Module module = seeded_classifier(small_classifier(), Optimizer("nadam", options));
  const NamedArrays weights = module.parameters();
  const TempFolder folder;
  const std::string path = folder / "updater.state";
  const Blobs blobs(6);
  for (int round = 0; round < 4; ++round) {
    const Updater updater(Optimizer("nadam", options));
    if (round > 0) ok(MoxieUpdaterLoadState(updater.get(), path.c_str()));
    module.forward({blobs.data}, {blobs.labels}, true);
    module.backward();
    int64_t index = 0;
    for (const auto& [name, gradient] : module.parameters(MoxieModuleGetGradients)) {
      if (name.ends_with("bias")) ok(MoxieUpdaterSetMultipliers(updater.get(), index, 1, 0));
      updater.update(index++, weights.at("arg:" + name), gradient, 6);
    }
    module.update();
    ok(MoxieUpdaterSaveState(updater.get(), path.c_str()));
  }
  for (const auto& [name, values] : module.weights()) CHECK(weights.at(name).values() == values);

  const Updater other(Optimizer("adam"));
  CHECK_THAT(error_of(MoxieUpdaterLoadState(other.get(), path.c_str())),
             ContainsSubstring("updater.state") && ContainsSubstring("'nadam'"));
  const Array pair = Array::filled({2}, 1);
  const Array triple = Array::filled({3}, 1);
  other.update(0, pair, pair);
  CHECK_THROWS_WITH(other.update(0, triple, triple),
                    ContainsSubstring("like the optimizer's state"));
  CHECK_THROWS_WITH(other.update(1, pair, triple), ContainsSubstring("expected a gradient of"));
  CHECK_THROWS_WITH(other.update(1, Array::empty({2}, kInt32), pair), ContainsSubstring("int32"));
  CHECK_THROWS_WITH(other.update(1, pair, pair, 0), ContainsSubstring("batch size"));
}

TEST_CASE("an updater keeps its state when its options change", "[optimizer]") {
  const Updater updater(Optimizer("sgd", {{"learning_rate", "1"}, {"momentum", "0.5"}}));
  const Array weight = Array::filled({1}, 0);
  const Array gradient = Array::filled({1}, 1);
  updater.update(0, weight, gradient);
  CHECK_THAT(error_of(MoxieUpdaterSetOptimizer(updater.get(), Optimizer("adam").get())),
             ContainsSubstring("'adam'") && ContainsSubstring("'sgd'"));
  const Optimizer changed("sgd", {{"learning_rate", "2"}, {"momentum", "0.25"}});
  ok(MoxieUpdaterSetOptimizer(updater.get(), changed.get()));
  updater.update(0, weight, gradient);
  CHECK(weight.values() == Floats{-1 - (0.25 + 2)});
}

TEST_CASE("the inverse schedule falls once in each period", "[optimizer]") {
  const Optimizer optimizer("sgd", {{"learning_rate", "36"},
                                    {"lr_scheduler", "inverse"},
                                    {"gamma", "1"},
                                    {"pwr", "2"},
                                    {"step", "2"}});
  std::vector<double> rates(5);
  for (int i = 0; i < 5; ++i) ok(MoxieOptimizerGetScheduledRate(optimizer.get(), i + 1, &rates[i]));
  CHECK_THAT(rates, Approx(std::vector<double>{36, 36, 9, 9, 4}));
}
