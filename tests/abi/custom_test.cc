#include <catch2/matchers/catch_matchers_vector.hpp>
#include <thread>

#include "abi/common.h"
#include "support/training.h"

using namespace test;

namespace {

// The operator "twice" gives 2 * data. Its callbacks note what happens to it.
struct Notes {
  int created = 0;
  int deleted = 0;
  bool fails = false;
  bool ran_on_another_thread = false;
  std::thread::id thread = std::this_thread::get_id();
} notes;

template <class... Functions>
int give_callbacks(MXCallbackList* list, Functions... functions) {
  static int (*callbacks[])() = {
      reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(functions))...};
  static void* contexts[sizeof...(functions)] = {};
  *list = {sizeof...(functions), callbacks, contexts};
  ++notes.created;
  return 1;
}

int note_deletion(void* /*state*/) {
  notes.ran_on_another_thread |= std::this_thread::get_id() != notes.thread;
  return ++notes.deleted;
}

// In both passes, the first array is the source and the last the result.
int run_twice(int count, void** handles, int* /*tags*/, const int* /*requests*/, int, void*) {
  notes.ran_on_another_thread |= std::this_thread::get_id() != notes.thread;
  const Arrays arrays = adopt<Array>(handles, count);
  invoke("_mul_scalar", {arrays.front()}, {{"scalar", "2"}}, {arrays.back()});
  return !notes.fails;
}

template <int kCount>
int list_names(char*** out, void* /*state*/) {
  static char name[] = "data";
  static char* names[] = {name, nullptr};
  *out = names + 1 - kCount;
  return 1;
}

int infer_shape(int /*count*/, int* ranks, int** shapes, void* /*state*/) {
  ranks[1] = ranks[0];
  shapes[1] = shapes[0];
  return 1;
}

int declare_dependency(const int* heads, const int*, const int*, int* count, int** chosen, void*) {
  *count = 1;
  *chosen = const_cast<int*>(heads);
  return 1;
}

int create(const char*, int, unsigned**, const int*, const int*, MXCallbackList* list, void*) {
  return give_callbacks(list, note_deletion, run_twice, run_twice);
}

struct Twice {
  Twice() {
    notes = {};
    ok(MXCustomOpRegister(
        "twice", [](const char*, int, const char**, const char**, MXCallbackList* list) {
          return give_callbacks(list, note_deletion, list_names<1>, list_names<1>, list_names<0>,
                                infer_shape, declare_dependency, create);
        }));
  }
  Twice(const Twice&) = delete;
  ~Twice() {
    CHECK(notes.deleted == notes.created);
    CHECK(!notes.ran_on_another_thread);
  }

  const Attributes attributes{{"op_type", "twice"}};
};

}  // namespace

TEST_CASE_METHOD(Twice, "a custom operator trains inside a fused step", "[custom]") {
  const auto train = [](const std::string& op, const Attributes& attributes) {
    Symbol net = Symbol::apply("Convolution", "conv", {Symbol::variable("data")},
                               {{"kernel", "(1, 1)"}, {"num_filter", "3"}});
    net = Symbol::apply(op, "first", {net}, attributes);
    net = Symbol::apply("FullyConnected", "fc", {Symbol::apply("tanh", "tanh", {net})},
                        {{"num_hidden", "2"}});
    const Module module(Symbol::apply("SoftmaxOutput", "softmax",
                                      {Symbol::apply(op, "second", {net}, attributes)}));
    module.bind({{"data", {2, 2, 1, 2}}});
    ok(MXRandomSeed(3));
    module.use(Initializer("xavier"));
    module.use(Optimizer("sgd", {{"learning_rate", "0.1"}}));
    for (int step = 0; step < 3; ++step) {
      module.step({Array::of({2, 2, 1, 2}, {1, -2, 0, 1, -1, 1, 2, 0})}, {Array::of({2}, {1, 0})});
    }
    return module.weights();
  };
  const Weights expected = train("_mul_scalar", {{"scalar", "2"}});
  for (const auto& [name, values] : train("Custom", attributes)) {
    CHECK_THAT(values, Catch::Matchers::Approx(expected.at(name)).margin(1e-6));
  }
}

TEST_CASE_METHOD(Twice, "a custom operator's failure is the call's, and passes", "[custom]") {
  const Array data = Array::of({2}, {1, 2});
  const Executor executor =
      Executor::bind(Symbol::apply("Custom", "op", {Symbol::variable("x")}, attributes), {data});
  notes.fails = true;
  const auto complaint = ContainsSubstring("'twice': the forward callback");
  CHECK_THROWS_WITH(executor.forward(), complaint);
  CHECK_THROWS_WITH(invoke("Custom", {data}, attributes), complaint);
  notes.fails = false;
  CHECK(executor.forward()[0].values() == Floats{2, 4});
  CHECK(invoke("Custom", {data}, attributes)[0].values() == Floats{2, 4});
}

TEST_CASE("a model whose custom operators are not registered loads and lists", "[custom]") {
  const Symbol symbol = Symbol::load(shared_file("models/sockeye-transformer/symbol.json"));
  CHECK(symbol.arguments().size() == 167);
  CHECK(Symbol::from_json(symbol.json()).outputs() == symbol.outputs());
}

TEST_CASE("a predictor's monitor sees each layer until it is removed", "[custom]") {
  const Symbol net = Symbol::apply("negative", "last",
                                   {Symbol::apply("square", "first", {Symbol::variable("data")})});
  const Predictor predictor = Predictor::create(model_of(net, {}), {{"data", {1, 2}}});
  predictor.set("data", Floats{2, 3});
  using Seen = std::map<std::string, Floats>;
  Seen seen;
  const PredMonitorCallback note = [](const char* name, void* array, void* context) {
    (*static_cast<Seen*>(context))[name] = Array(array).values();
  };
  ok(MXPredSetMonitorCallback(predictor.get(), note, &seen, false));
  CHECK(predictor.forward() == Floats{-4, -9});
  CHECK(std::exchange(seen, {}) == Seen{{"first_output", {4, 9}}, {"last_output", {-4, -9}}});
  ok(MXPredSetMonitorCallback(predictor.get(), nullptr, nullptr, false));
  CHECK(predictor.forward() == Floats{-4, -9});
  CHECK(seen.empty());
}
