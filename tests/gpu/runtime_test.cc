// Memory, copies, replays and several devices.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <numeric>
#include <thread>

#include "gpu/on_gpu.h"
#include "support/training.h"

namespace test {
namespace {

using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;

constexpr int kPinned = 3;

int gpu_count() {
  int count = 0;
  ok(MXGetGPUCount(&count));
  return count;
}

Floats counting(size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

Array array_on(int kind, int id, const Floats& values) {
  const uint32_t extent = values.size();
  const auto array = make<Array>(MXNDArrayCreate, &extent, 1, kind, id, 0);
  array.set(values);
  return array;
}

// The weights after some steps from the same start. The rate changes, which a replay must notice.
Weights trained_on(const std::string& devices) {
  const Module module(small_classifier(), {"softmax_label"}, {}, {"data"}, {{"device", devices}});
  module.set(seeded_classifier().parameters());
  const Optimizer optimizer("sgd", {{"momentum", "0.9"}});
  module.use(optimizer);
  for (int step = 1; step <= 6; ++step) {
    ok(MoxieOptimizerSetLearningRate(optimizer.get(), 0.05 * step));
    const Blobs blobs(6 + step);
    const auto first_rows = [](const Array& array) {
      return make<Array>(MXNDArraySlice, array.get(), 0, 6);
    };
    module.step({first_rows(blobs.data)}, {first_rows(blobs.labels)});
  }
  return module.weights();
}

void check_same(const Weights& found, const Weights& expected) {
  for (const auto& [name, values] : expected)
    CHECK_THAT(found.at(name), Approx(values).margin(1e-5));
}

}  // namespace

TEST_CASE("Arrays travel between the host and every GPU", "[runtime]") {
  for (const size_t count : {3, 100'000}) {
    const Floats values = counting(count);
    for (const int source : {kCpu, kPinned}) {
      const Array first = array_on(source, 0, values);
      Array last = first;
      for (int id = 0; id < gpu_count(); ++id) {
        const Array before = last;
        last = invoke("_copyto", {before}, {}, {array_on(kGpu, id, Floats(count))})[0];
        // Neither may reach a copy that is still queued.
        before.set(Floats(count, -1));
        last = invoke("_plus_scalar", {last}, {{"scalar", "0"}})[0];
      }
      CHECK(invoke("_copyto", {last}, {}, {first})[0].values() == values);
    }
  }
}

TEST_CASE("A copy between views of one array reads before it writes", "[runtime]") {
  const Array whole = array_on(kGpu, 0, counting(5));
  const auto rows = [&](int begin) {
    return make<Array>(MXNDArraySlice, whole.get(), begin, begin + 4);
  };
  ok(MXNDArraySyncCopyFromNDArray(rows(1).get(), rows(0).get(), -1));
  CHECK(whole.values() == Floats{0, 0, 1, 2, 3});
}

TEST_CASE("Arrays of two devices cannot meet in one call", "[runtime]") {
  const Array here = array_on(kCpu, 0, {1, 2});
  const Array there = array_on(kGpu, 0, {1, 2});
  // A call that comes again is replayed.
  for (int turn = 0; turn < 3; ++turn) invoke("elemwise_add", {here, here});
  CHECK_THROWS_WITH(invoke("elemwise_add", {here, there}),
                    ContainsSubstring("elemwise_add") && ContainsSubstring("found one on gpu(0)"));
  CHECK_THROWS_WITH(invoke("elemwise_add", {there, here}),
                    ContainsSubstring("found one on cpu(0)"));
  const Symbol relu = Symbol::apply("relu", "relu", {Symbol::variable("data")});
  CHECK_THROWS_WITH(Executor::bind(relu, {there}).forward(false), ContainsSubstring("gpu(0)"));
  CHECK_THROWS_WITH(array_on(kGpu, gpu_count(), {1}), ContainsSubstring("the number of GPUs is"));
}

TEST_CASE("Running out of memory is an error, after which work goes on", "[runtime]") {
  const OnGpu scope;
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;
  ok(MXGetGPUMemoryInformation64(0, &free_bytes, &total_bytes));
  REQUIRE((free_bytes > 0 && free_bytes <= total_bytes));
  const Array small = Array::of({1}, Floats{2});
  const int64_t before = live(MoxieGetLiveBytes);
  const auto too_many = static_cast<int64_t>(total_bytes / sizeof(float) + 1);
  const auto is_out = Catch::Matchers::Matches(".*out of memory.* on gpu.0.*");
  CHECK_THROWS_WITH(Array::empty({too_many}), is_out);
  const Attributes wide = {{"shape", "(" + std::to_string(too_many) + ",)"}};
  CHECK_THROWS_WITH(invoke("broadcast_to", {small}, wide)[0].shape(), is_out);
  CHECK(live(MoxieGetLiveBytes) == before);
  ok(MXStorageEmptyCache(kGpu, 0));
  CHECK(invoke("square", {small})[0].values() == Floats{4});
}

TEST_CASE("A kernel's complaint is thrown by the next wait, once", "[runtime]") {
  const OnGpu scope;
  const Array data = Array::of({2}, Floats{5, 6});
  const auto take = [&](float index) {
    return invoke("take", {data, Array::of({1}, Floats{index})}, {{"mode", "raise"}})[0].values();
  };
  CHECK_THROWS_WITH(take(7), ContainsSubstring("found 7"));
  CHECK(take(1) == Floats{6});
}

TEST_CASE("Replayed steps follow new data and learning rates", "[runtime]") {
  check_same(trained_on("gpu(0)"), trained_on("cpu(0)"));
}

TEST_CASE("A module divides its batch among devices of any kind", "[runtime]") {
  const Weights expected = trained_on("cpu(0)");
  check_same(trained_on("gpu(0), cpu(0)"), expected);
  check_same(trained_on("cpu(0), gpu(0)"), expected);
  if (gpu_count() > 1) check_same(trained_on("gpu(0), gpu(1)"), expected);
}

TEST_CASE("Each replay draws the CPU's next random numbers", "[runtime]") {
  Symbol net = Symbol::variable("data");
  for (int i = 0; i < 3; ++i)
    net = Symbol::apply("Dropout", "drop" + std::to_string(i), {net}, {{"p", "0.2"}});
  const auto draws = [&] {
    ok(MXRandomSeedContext(3, device_kind, 0));
    const Executor executor = Executor::bind(net, {Array::filled({64}, 1)}, {}, kNoGradient);
    std::vector<Floats> all(5);
    for (Floats& each : all) each = executor.forward(true)[0].values();
    return all;
  };
  const std::vector<Floats> found = on_gpu(draws);
  CHECK(found == draws());
  CHECK(found[3] != found[4]);
}

TEST_CASE("Threads train on one GPU at once", "[runtime]") {
  const Module start = seeded_classifier();
  const Blobs blobs(8);
  const auto train = [&](const char* device) {
    const Module module(small_classifier(), {"softmax_label"}, {}, {"data"}, {{"device", device}});
    module.set(start.parameters());
    module.use(Optimizer("sgd", {{"momentum", "0.9"}}));
    for (int step = 0; step < 5; ++step) module.step({blobs.data}, {blobs.labels});
    return module.weights();
  };
  std::vector<Weights> results(4);
  {
    std::vector<std::jthread> threads;
    for (Weights& result : results) threads.emplace_back([&] { result = train("gpu(0)"); });
  }
  for (const Weights& result : results) check_same(result, train("cpu(0)"));
}

TEST_CASE("The stores sum over GPUs", "[runtime]") {
  const int count = gpu_count();
  for (const char* type : {"local", "device", "nccl"}) {
    CAPTURE(type);
    const auto store = make<Handle<MXKVStoreFree>>(MXKVStoreCreate, type);
    const std::vector<int> keys(count, 3);
    Arrays terms;
    for (int id = 0; id < count; ++id) terms.push_back(array_on(kGpu, id, {1, 2}));
    ok(MXKVStoreInit(store.get(), 1, keys.data(), handles_of(terms).data()));
    ok(MXKVStorePush(store.get(), count, keys.data(), handles_of(terms).data(), 0));
    for (const Array& term : terms) CHECK(term.values() == Floats{1, 2});
    ok(MXKVStorePull(store.get(), count, keys.data(), handles_of(terms).data(), 0));
    for (const Array& term : terms) CHECK(term.values() == Floats{1.0F * count, 2.0F * count});
  }
}

TEST_CASE("A user's kernel runs in order with operators", "[runtime]") {
  using CudaModule = Handle<MXRtcCudaModuleFree>;
  const char* const source = R"(
    template <class T>
    __global__ void axpy(const T* x, T* y, T alpha) { y[threadIdx.x] += alpha * x[threadIdx.x]; })";
  const char* name = "axpy<float>";
  const auto module = make<CudaModule>(MXRtcCudaModuleCreate, source, 0, nullptr, 1, &name);
  const Array x = invoke("square", {array_on(kGpu, 0, {1, 2, 3})})[0];
  const Array y = array_on(kGpu, 0, {1, 1, 1});
  const auto launch = [&](const char* kernel_name, int count, const Array& first) {
    std::array are_arrays = {1, 1, 0};
    std::array are_const = {1, 0, 0};
    std::array<int, 3> dtypes{};
    const auto kernel =
        make<Handle<MXRtcCudaKernelFree>>(MXRtcCudaKernelCreate, module.get(), kernel_name, count,
                                          are_arrays.data(), are_const.data(), dtypes.data());
    float alpha = 2;
    std::array<void*, 3> arguments = {first.get(), y.get(), &alpha};
    return error_of(MXRtcCudaKernelCall(kernel.get(), 0, arguments.data(), 1, 1, 1, 3, 1, 1, 0));
  };
  CHECK(launch(name, 3, x).empty());
  CHECK(invoke("negative", {y})[0].values() == Floats{-3, -9, -19});

  CHECK_THAT(launch(name, 2, x), ContainsSubstring("[8, 8, 4] bytes, found [8, 8]"));
  CHECK_THAT(launch("absent", 3, x), ContainsSubstring("'absent'"));
  CHECK_THAT(launch(name, 3, array_on(kCpu, 0, {1, 2, 3})), ContainsSubstring("cpu(0)"));
  CHECK_THAT(launch(name, 3, invoke("Cast", {x}, {{"dtype", "int32"}})[0]),
             ContainsSubstring("int32"));
  CHECK_THROWS_WITH(make<CudaModule>(MXRtcCudaModuleCreate, "nonsense x;", 0, nullptr, 0, nullptr),
                    ContainsSubstring("\"nonsense\" is undefined"));
}

}  // namespace test
