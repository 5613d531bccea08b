// What compiling must keep true: fresh weights, repeatable passes, and bounded memory.
#include "abi/common.h"
#include "support/threads.h"

using namespace test;

namespace {

// relu(batch_norm(convolution(data))) for a 1x1 convolution of one channel.
struct FoldedLayer {
  Array data = Array::of({1, 1, 1, 2}, Floats{1, 2});
  Array weight = Array::filled({1, 1, 1, 1}, 3);
  Array mean = Array::filled({1}, 1);
  Array variance = Array::filled({1}, 4);
  Array data_gradient = Array::empty({1, 1, 1, 2});
  Executor executor;

  FoldedLayer() {
    Symbol y = Symbol::apply("Convolution", "conv", {Symbol::variable("data")},
                             {{"kernel", "(1,1)"}, {"num_filter", "1"}, {"no_bias", "1"}});
    y = Symbol::apply("BatchNorm", "norm", {y}, {{"eps", "0"}, {"momentum", "0.5"}});
    executor = Executor::bind(Symbol::apply("relu", "relu", {y}),
                              {data, weight, Array::filled({1}, 1), Array::filled({1}, 0)},
                              {data_gradient}, kWriteGradient, {mean, variance});
  }
  Floats infer() const { return executor.forward()[0].values(); }
};

std::string plan_of(const Executor& executor) {
  const char* text = nullptr;
  ok(MXExecutorPrint(executor.get(), &text));
  return text;
}

Symbol chain(const std::string& op, int length, const Attributes& attributes = {}) {
  Symbol y = Symbol::variable("data");
  for (int i = 0; i < length; ++i) y = Symbol::apply(op, "link", {y}, attributes);
  return y;
}

}  // namespace

TEST_CASE_METHOD(FoldedLayer, "a batch norm and an activation become part of the convolution") {
  CHECK(infer() == Floats{1, 2.5});
  CHECK_THAT(plan_of(executor), ContainsSubstring("conv: convolution") &&
                                    !ContainsSubstring("norm:") && !ContainsSubstring("relu:"));
}

TEST_CASE_METHOD(FoldedLayer, "folded weights follow every kind of change") {
  CHECK(infer() == Floats{1, 2.5});
  weight.set(Floats{5});
  CHECK(infer() == Floats{2, 4.5});
  invoke("_mul_scalar", {variance}, {{"scalar", "4"}}, {variance});
  CHECK(infer() == Floats{1, 2.25});

  void* pointer = nullptr;
  ok(MXNDArrayGetData(mean.get(), &pointer));
  for (const float value : {5.0F, 9.0F}) {
    *static_cast<float*>(pointer) = value;
    CHECK(infer() == Floats{0, (10 - value) / 4});
  }
}

TEST_CASE_METHOD(FoldedLayer, "moving statistics change in the backward pass of training only") {
  const Array head = Array::filled({1, 1, 1, 2}, 1);
  infer();
  executor.backward({head});
  CHECK(data_gradient.values() == Floats{1.5, 1.5});
  executor.forward(true);
  CHECK(mean.values() == Floats{1});
  executor.backward({head});
  CHECK(mean.values() == Floats{(1 + 4.5) / 2});
  CHECK(variance.values() == Floats{(4 + 2.25) / 2});
}

TEST_CASE("a repeated backward pass sees the same dropout mask, and the next forward another") {
  const Array ones = Array::filled({256}, 1);
  const Array gradient = Array::empty({256});
  const Executor executor = Executor::bind(chain("Dropout", 2), {ones}, {gradient});
  const Floats output = executor.forward(true)[0].values();
  for (int pass = 0; pass < 2; ++pass) {
    executor.backward({ones});
    CHECK(gradient.values() == output);
  }
  CHECK(executor.forward(true)[0].values() != output);
  CHECK_THROWS_WITH(executor.backward(), ContainsSubstring("'link_output' is not a loss"));
}

TEST_CASE("a seed gives the same numbers for any number of threads") {
  const auto draw = [](int count) {
    const Threads threads(count);
    ok(MXRandomSeed(7));
    return invoke("_random_normal", {}, {{"shape", "(50001,)"}})[0].values();
  };
  CHECK(draw(1) == draw(3));
}

TEST_CASE("sampling, sorting and scattering give the same bits for any number of threads") {
  const auto compute = [](int count) {
    const Threads threads(count);
    ok(MXRandomSeed(7));
    const Array indices = invoke("_random_poisson", {}, {{"lam", "20"}, {"shape", "4000"}})[0];
    const Array head = invoke("_random_gamma", {}, {{"shape", "(4000, 32)"}})[0];
    const Array gradient = Array::empty({40, 32});
    const Symbol symbol =
        Symbol::apply("take", "take", {Symbol::variable("table"), Symbol::variable("indices")});
    const Executor executor = Executor::bind(symbol, {Array::filled({40, 32}, 1), indices},
                                             {gradient, Array::empty({4000})});
    executor.forward(true);
    executor.backward({head});
    return std::pair(gradient.values(), invoke("sort", {head}, {{"axis", "0"}})[0].values());
  };
  CHECK((compute(1) == compute(3)));
}

TEST_CASE("activations share memory, and none is held between runs") {
  const Executor executor = Executor::bind(chain("softmax", 50), {Array::filled({16, 1024}, 1)});
  const int64_t before = live_bytes();
  CHECK(executor.forward()[0].values()[0] == 1.0F / 1024);
  CHECK(live_bytes() == before);
  CHECK_THAT(plan_of(executor), ContainsSubstring("\n65536 bytes of activations"));
}
