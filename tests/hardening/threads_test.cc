// Many threads and many calls. `make test-long` runs these for longer, and under ThreadSanitizer.
#include <array>
#include <future>
#include <mutex>

#include "hardening/allocator.h"
#include "hardening/common.h"
#include "support/threads.h"

using namespace test;

namespace {

constexpr int kThreads = 32;

// Each must return true. Catch's assertions are for the main thread only.
void check_on_threads(const std::function<bool(int thread)>& work) {
  const Threads team(3);
  const auto before = std::pair(live_handles(), live_bytes());
  std::vector<std::future<bool>> results;
  for (int i = 0; i < kThreads; ++i) results.push_back(std::async(std::launch::async, work, i));
  for (auto& result : results) CHECK(result.get());
  CHECK(std::pair(live_handles(), live_bytes()) == before);
}

// For dense_parameters(), with a batch of that many rows.
bool predicts_rightly(const Predictor& model, int64_t rows, float value) {
  const Predictor predictor = model.reshaped({{"data", {rows, 2}}});
  predictor.set("data", Floats(2 * rows, value));
  const Floats outputs = predictor.forward();
  return std::ssize(outputs) == 2 * rows && outputs[0] == 3 * value + 10 &&
         outputs.back() == 7 * value + 20;
}

Predictor dense_predictor() {
  return Predictor::create(model_of(dense_layer(), dense_parameters()), {{"data", {1, 2}}});
}

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_CASE("32 threads predict with one model, while its weights are written", "[threads]") {
  const Predictor model = dense_predictor();
  check_on_threads([&](int thread) {
    bool is_right = true;
    for (int64_t i = 0; i < short_or_long(20, 300); ++i) {
      if (thread == 0) model.set("fc_weight", {1, 2, 3, 4});
      // Now and then a batch is large enough for the team of threads.
      is_right &= predicts_rightly(model, i % 20 == 0 ? 20000 : 1 + (thread + i) % 40, thread);
    }
    return is_right;
  });
}

TEST_CASE("32 threads train their own models, and get the weights of one thread", "[threads]") {
  const Symbol symbol = small_classifier(/*with_batch_norm=*/true);
  const NamedArrays start = seeded_classifier(symbol).parameters();
  const Blobs blobs(32);
  const Optimizer optimizer("adam");
  const auto train = [&] {
    const Module module(symbol);
    module.set(start);
    module.use(optimizer);
    module.fit(blobs.batches(8), short_or_long(2, 20));
    return module.weights();
  };
  const Threads team(3);
  const Weights expected = train();
  CHECK(expected.at("arg:fc1_weight") != start.at("arg:fc1_weight").values());
  check_on_threads([&](int) { return train() == expected; });
}

TEST_CASE("32 threads use and free each other's handles", "[threads]") {
  // What one thread leaves for the next. Its parts share nodes and storage with their maker's.
  struct Parcel {
    Symbol symbol;
    Executor executor;
    Array gradient;
    Array on_tape;
  };
  std::mutex mutex;
  std::vector<Parcel> parcels;
  // Used without the mutex, so it is often freed before or during a call.
  std::atomic<void*> contested = nullptr;
  std::atomic<int> running = kThreads;

  check_on_threads([&](int) {
    bool is_right = true;
    for (int64_t i = 0; i < short_or_long(10, 200); ++i) {
      const Array x = Array::filled({4}, 3);
      const Symbol square = Symbol::apply("square", "square", {Symbol::variable("x")});
      Parcel parcel{Symbol::apply("relu", "relu", {square}), Executor::bind(square, {x}),
                    attach_gradient(x)};
      parcel.executor.forward();
      const Recording recording;
      const Array inner = invoke("square", {x})[0];
      parcel.on_tape = invoke("relu", {inner})[0];
      {
        const std::lock_guard lock(mutex);
        parcels.push_back(parcel);
        std::swap(parcel, parcels.front());
        if (parcels.size() > 8) parcels.erase(parcels.begin());
      }
      if (i % 2 == 0) {
        is_right &= parcel.symbol.arguments() == Names{"x"};
        is_right &= parcel.executor.forward()[0].values() == Floats(4, 9);
        void* head = parcel.on_tape.get();
        ok(MXAutogradBackward(1, &head, nullptr, /*retain_graph=*/1));
        is_right &= parcel.gradient.values() == Floats(4, 6);
      }

      ok(MXNDArrayFree(contested.exchange(make<void*>(MXNDArrayDetach, x.get()))));
      Floats values(4);
      const std::string error = error_of(MXNDArraySyncCopyToCPU(contested, values.data(), 4));
      is_right &= error.empty() ? values == Floats(4, 3) : error.ends_with("has been freed");
    }
    if (--running == 0) {
      parcels.clear();
      ok(MXNDArrayFree(contested));
    }
    return is_right;
  });
}

TEST_CASE("memory stays flat over predictions of changing batch size", "[memory]") {
  const Predictor model = dense_predictor();
  // Every hundredth has a size for which no program is cached.
  const auto predict = [&](int64_t count) {
    int64_t right = 0;
    for (int64_t i = 0; i < count; ++i) {
      right += predicts_rightly(model, i % 100 == 0 ? 100 + i / 100 % 50 : 1 + i % 10, 1);
    }
    return right;
  };
  const auto in_use = [] { return std::array{live_handles(), live_bytes(), live_blocks()}; };
  predict(5000);
  const int64_t count = short_or_long(10'000, 1'000'000);
  [[maybe_unused]] const int64_t resident = resident_bytes();
  const auto before = in_use();
  const int64_t right = predict(count);
  const auto after = in_use();
  CHECK(right == count);
  CHECK(after == before);
#ifndef __SANITIZE_ADDRESS__  // which holds freed memory back
  CHECK(resident_bytes() - resident < 8 << 20);
#endif
}
