#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>
#include <thread>

#include "abi/common.h"

using namespace test;

namespace {

const NamedShapes kOneRow{{"data", {1, 2}}};

Model dense_model() { return model_of(dense_layer(), dense_parameters()); }

Model classifier() {
  return model_of(Symbol::apply("SoftmaxOutput", "softmax", {dense_layer()}), dense_parameters());
}

std::vector<Predictor> create_many(const Model& model, const NamedShapes& shapes, int count) {
  std::vector<void*> handles(count);
  ok(Predictor::call(MXPredCreateMultiThread, model, shapes, count, handles.data()));
  return adopt<Predictor>(handles.data(), count);
}

Predictor create_partial(const Model& model, const NamedShapes& shapes, const Names& layers) {
  return make<Predictor>([&](void** out) {
    return Predictor::call(MXPredCreatePartialOut, model, shapes, layers.size(),
                           c_strings(layers).data(), out);
  });
}

}  // namespace

TEST_CASE("a predictor loads from a checkpoint's files") {
  const TempFolder folder;
  const Model model = dense_model();
  folder.write("net-symbol.json", model.json);
  folder.write("net-0003.params", model.parameters);
  const auto load = [&](int64_t epoch) {
    const char* name = "data";
    const int rank = 2;
    const Shape shape{1, 2};
    const int64_t* extents = shape.data();
    return make<Predictor>(MoxiePredictorLoad, (folder / "net").c_str(), epoch, kCpu, 0, 1, &name,
                           &rank, &extents, nullptr);
  };
  const Predictor predictor = load(3);
  predictor.set("data", {1, 1});
  CHECK(predictor.forward() == Floats{13, 27});
  CHECK_THROWS_WITH(load(4), ContainsSubstring("net-0004.params"));
}

TEST_CASE("a predictor computes its model") {
  const Predictor predictor = Predictor::create(dense_model(), {{"data", {2, 2}}});
  CHECK(predictor.output_shape() == Shape{2, 2});
  predictor.set("data", {1, 0, 0, 1});
  CHECK(predictor.forward() == Floats{11, 23, 12, 24});

  predictor.set("data", {0, 0, 1, 1});
  int steps_left = -1;
  ok(MXPredPartialForward(predictor.get(), 0, &steps_left));
  CHECK(steps_left == 0);
  Floats output(4);
  ok(MXPredGetOutput(predictor.get(), 0, output.data(), 4));
  CHECK(output == Floats{10, 20, 13, 27});
}

TEST_CASE("wrong names, sizes and shapes are errors") {
  const Model model = dense_model();
  const Predictor predictor = Predictor::create(model, kOneRow);
  CHECK_THROWS_WITH(predictor.set("dta", {1, 2}), ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(predictor.set("data", {1, 2, 3}),
                    ContainsSubstring("input 'data': expected a buffer of 2"));
  CHECK_THROWS_WITH(predictor.output_shape(1), ContainsSubstring("below 1"));
  float output = 0;
  CHECK_THAT(error_of(MXPredGetOutput(predictor.get(), 0, &output, 1)),
             ContainsSubstring("2 elements"));
  CHECK_THROWS_WITH(Predictor::create(model, {{"dta", {1, 2}}}),
                    ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(Predictor::create(model, {{"data", {1, 3}}}),
                    ContainsSubstring("FullyConnected 'fc'"));
  CHECK_THROWS_WITH(create_many(model, kOneRow, 0), ContainsSubstring("threads"));
}

TEST_CASE("a model cut at any byte is an error") {
  const Model model = dense_model();
  const int64_t before = live_handles();
  for (size_t size = 0; size < model.parameters.size(); ++size) {
    CHECK_THROWS(Predictor::create({model.json, model.parameters.substr(0, size)}, kOneRow));
  }
  for (size_t size = 0; size <= model.json.rfind('}'); ++size) {
    CHECK_THROWS(Predictor::create({model.json.substr(0, size), model.parameters}, kOneRow));
  }
  CHECK(live_handles() == before);
}

TEST_CASE("a missing weight or moving statistic is an error") {
  const Array pair = Array::filled({2}, 1);
  const Array square = Array::filled({2, 2}, 1);
  const auto create = [](const Symbol& symbol, const NamedArrays& parameters) {
    return Predictor::create(model_of(symbol, parameters), kOneRow);
  };
  CHECK_THROWS_WITH(create(dense_layer(), {{"arg:fc_weight", square}}),
                    ContainsSubstring("lack 'fc_bias'"));

  const Symbol data = Symbol::variable("data");
  CHECK_THROWS_WITH(create(Symbol::apply("BatchNorm", "bn", {data}),
                           {{"arg:bn_gamma", pair}, {"arg:bn_beta", pair}}),
                    ContainsSubstring("'bn_moving_mean' and 1 more"));

  const Symbol weight = Symbol::apply("identity", "copy", {Symbol::variable("learned_0")});
  CHECK_THROWS_WITH(
      create(Symbol::apply("FullyConnected", "fc", {data, weight}, {{"num_hidden", "2"}}),
             {{"arg:fc_bias", pair}}),
      ContainsSubstring("'learned_0'"));

  const Symbol annotated = Symbol::variable("scale");
  annotated.set("wd_mult", "1.0");
  for (const Symbol& factor : {annotated, Symbol::variable("mix_weight")}) {
    const Symbol scaled = Symbol::apply("elemwise_mul", "scaled", {dense_layer(), factor});
    CHECK_THROWS_WITH(create(scaled, dense_parameters()), ContainsSubstring("lack"));
  }
}

TEST_CASE("labels and recurrent states need not be among the parameters") {
  CHECK(Predictor::create(classifier(), kOneRow).forward()[1] > 0.999);

  const Symbol step =
      Symbol::apply("elemwise_add", "sum", {dense_layer(), Symbol::variable("state")});
  const Predictor predictor = Predictor::create(model_of(step, dense_parameters()), kOneRow);
  CHECK(predictor.forward() == Floats{10, 20});
  predictor.set("state", {1, 2});
  CHECK(predictor.forward() == Floats{11, 22});
}

TEST_CASE("inner layers can be the outputs") {
  const Model model = classifier();
  const NamedShapes shapes{{"data", {1, 2}}, {"softmax_label", {1}}};
  CHECK(create_partial(model, shapes, {"fc"}).forward() == Floats{10, 20});
  CHECK(create_partial(model, shapes, {"softmax", "fc_output"}).forward(1) == Floats{10, 20});
  CHECK_THROWS_WITH(create_partial(model, shapes, {"fc1"}),
                    ContainsSubstring("did you mean 'fc_output'"));
}

TEST_CASE("buffers hold the dtype that was asked for") {
  NamedArrays parameters = dense_parameters();
  for (auto& [name, array] : parameters) array = invoke("Cast", {array}, {{"dtype", "float16"}})[0];
  const Model model = model_of(dense_layer(), parameters);
  CHECK_THROWS_WITH(Predictor::create(model, kOneRow),
                    ContainsSubstring("float16") && ContainsSubstring("float32"));

  const char* name = "data";
  const int half = kFloat16;
  const auto predictor = make<Predictor>([&](void** out) {
    return Predictor::call(MXPredCreateEx, model, kOneRow, 1, &name, &half, out);
  });
  int dtype = -1;
  ok(MXPredGetOutputType(predictor.get(), 0, &dtype));
  CHECK(dtype == kFloat16);
  predictor.set<uint16_t>("data", {0x3C00, 0x4000});                              // 1 and 2
  CHECK(predictor.forward<uint16_t>() == std::vector<uint16_t>{0x4B80, 0x4FC0});  // 15 and 31
}

TEST_CASE("a reshaped predictor shares the weights, and both stay usable") {
  const Predictor first =
      Predictor::create(classifier(), {{"data", {1, 2}}, {"softmax_label", {1}}});
  const Predictor second = first.reshaped({{"data", {3, 2}}});
  CHECK(second.output_shape() == Shape{3, 2});
  CHECK(first.forward()[1] > 0.999);
  first.set("fc_bias", {0, 0});
  CHECK(second.forward() == Floats(6, 0.5));
  CHECK(first.forward() == Floats(2, 0.5));
  CHECK_THROWS_WITH(first.reshaped({{"data", {1, 3}}}), ContainsSubstring("FullyConnected 'fc'"));
  CHECK_THROWS_WITH(first.reshaped({{"fc_bias", {3}}}), ContainsSubstring("is a parameter"));
}

TEST_CASE("an input that a reshape leaves out keeps its shape and contents") {
  const Symbol sum =
      Symbol::apply("broadcast_add", "sum", {dense_layer(), Symbol::variable("shift")});
  const Predictor first =
      Predictor::create(model_of(sum, dense_parameters()), {{"data", {1, 2}}, {"shift", {1, 1}}});
  first.set("shift", {5});
  CHECK(first.reshaped({{"data", {2, 2}}}).forward() == Floats{15, 25, 15, 25});
}

TEST_CASE("further predictors cost no further copy of the weights") {
  constexpr int kWidth = 512;
  constexpr int64_t kWeightBytes = 4 * kWidth * kWidth;
  const Model model =
      model_of(dense_layer(kWidth), {{"arg:fc_weight", Array::filled({kWidth, kWidth}, 1)},
                                     {"arg:fc_bias", Array::filled({kWidth}, 1)}});
  const int64_t before = live_bytes();
  {
    const std::vector<Predictor> predictors = create_many(model, {{"data", {1, kWidth}}}, 8);
    for (const Predictor& predictor : predictors) predictor.forward();
    CHECK(live_bytes() - before < 3 * kWeightBytes);  // as loaded, and as packed
  }
  CHECK(live_bytes() == before);
}

TEST_CASE("ten threads borrow from a pool of twenty predictors") {
  std::vector<Predictor> idle = create_many(dense_model(), kOneRow, 20);
  std::mutex mutex;
  std::atomic<int> right_answers = 0;
  const auto serve = [&](int seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 100; ++i) {
      std::unique_lock lock(mutex);
      std::swap(idle[random() % idle.size()], idle.back());
      const Predictor predictor = idle.back();
      idle.pop_back();
      lock.unlock();
      const float a = seed;
      const float b = i;
      predictor.set("data", {a, b});
      right_answers += predictor.forward() == Floats{a + 2 * b + 10, 3 * a + 4 * b + 20};
      lock.lock();
      idle.push_back(predictor);
    }
  };
  std::vector<std::thread> threads;
  for (int seed = 0; seed < 10; ++seed) threads.emplace_back(serve, seed);
  for (std::thread& thread : threads) thread.join();
  CHECK(right_answers == 1000);
}

TEST_CASE("predictors are freed in any order, on any thread, without a wait") {
  const Model model = dense_model();
  const auto before = std::pair(live_bytes(), live_handles());
  for (int seed = 0; seed < 5; ++seed) {
    std::vector<Predictor> predictors{Predictor::create(model, kOneRow)};
    for (int64_t batch = 2; batch < 8; ++batch) {
      predictors.push_back(predictors.back().reshaped({{"data", {batch, 2}}}));
    }
    std::ranges::shuffle(predictors, std::mt19937(seed));
    std::vector<std::jthread> threads;
    for (Predictor& predictor : predictors) {
      threads.emplace_back([own = std::move(predictor)] { MXPredForward(own.get()); });
    }
  }
  CHECK(std::pair(live_bytes(), live_handles()) == before);
}

TEST_CASE("a list gives every array of a file as floats") {
  const std::string file =
      model_of(dense_layer(), {{"bytes", Array::of<uint8_t>({2, 1}, {7, 255}, kUInt8)},
                               {"mean", Array::of({3}, {1, 2, 3})}})
          .parameters;
  void* handle = nullptr;
  uint32_t count = 0;
  ok(MXNDListCreate(file.data(), int(file.size()), &handle, &count));
  const Handle<MXNDListFree> list(handle);
  REQUIRE(count == 2);

  const char* names[3];
  const float* values[3];
  const uint32_t* extents[3];
  uint32_t ranks[3];
  for (uint32_t i = 0; i < 3; ++i) {
    CHECK(MXNDListGet(handle, i, names + i, values + i, extents + i, ranks + i) ==
          (i < 2 ? 0 : -1));
  }
  CHECK(Names(names, names + 2) == Names{"bytes", "mean"});
  CHECK(Shape(extents[0], extents[0] + ranks[0]) == Shape{2, 1});
  CHECK(Floats(values[0], values[0] + 2) == Floats{7, 255});
  CHECK(Floats(values[1], values[1] + 3) == Floats{1, 2, 3});
}
