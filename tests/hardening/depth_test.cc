// No walk over a graph or a tape recurses, so their length is not limited by a thread's stack.
#include <pthread.h>

#include <future>

#include "hardening/common.h"

using namespace test;

namespace {

constexpr int kLength = 100'000;

// A JVM's or a pool's threads may have no more.
Floats on_small_stack(const std::function<Floats()>& work) {
  std::packaged_task<Floats()> task(work);
  const auto run = [](void* argument) -> void* {
    (*static_cast<decltype(task)*>(argument))();
    return nullptr;
  };
  const auto before = std::pair(live_handles(), live_bytes());
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  pthread_t thread = {};
  REQUIRE(pthread_create(&thread, &attributes, run, &task) == 0);
  pthread_join(thread, nullptr);
  CHECK(std::pair(live_handles(), live_bytes()) == before);
  return task.get_future().get();
}

const Attributes kOne{{"scalar", "1"}};

}  // namespace

TEST_CASE("a symbol of 100,000 nodes loads, runs, differentiates and is freed", "[depth]") {
  const Floats results = on_small_stack([] {
    Symbol chain = Symbol::variable("x");
    for (int i = 0; i < kLength; ++i) chain = Symbol::apply("_plus_scalar", "", {chain}, kOne);
    chain = Symbol::from_json(chain.json());
    const Array three = Array::filled({1}, 3);
    const Executor executor = Executor::bind(chain, {three}, {Array::empty({1})});
    const float output = executor.forward(true)[0].values()[0];
    executor.backward({three});
    return Floats{output, executor.gradients[0].values()[0]};
  });
  CHECK(results == Floats{kLength + 3, 3});
}

TEST_CASE("a tape of 100,000 calls is differentiated, made a symbol and freed", "[depth]") {
  const Floats results = on_small_stack([] {
    const Array x = Array::filled({1}, 3);
    const Array gradient = attach_gradient(x);
    Array y = x;
    {
      const Recording recording;
      for (int i = 0; i < kLength; ++i) y = invoke("elemwise_add", {y, x})[0];
    }
    // Retained, so that freeing `y` frees all of it at once.
    void* head = y.get();
    ok(MXAutogradBackward(1, &head, nullptr, /*retain_graph=*/1));
    const float arguments = make<Symbol>(MXAutogradGetSymbol, head).arguments().size();
    return Floats{y.values()[0], gradient.values()[0], arguments};
  });
  CHECK(results == Floats{3 * (kLength + 1), kLength + 1, 1});
}
