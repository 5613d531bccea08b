// What is too small or too close to the hardware to time from Python. Compile with -march=native.
// Usage: probes THREADS. For each name on a line of input, it prints one measurement.
#include <moxie/moxie.h>
#include <nnvm/c_api.h>

#include <chrono>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr uint32_t kLargeCount = 16 << 20;  // 64 MB of floats
constexpr double kLargeBytes = kLargeCount * sizeof(float);

void check(int status) {
  if (status != 0) throw std::runtime_error(MXGetLastError());
}

template <class Work>
double seconds_per_call(int calls, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

template <class Work>
double seconds_on_threads(int threads, const Work& work) {
  return seconds_per_call(1, [&] {
    std::vector<std::jthread> team;
    team.reserve(threads);
    for (int i = 0; i < threads; ++i) team.emplace_back(work, i);
  });
}

double flops_ceiling(int threads) {
#ifdef __AVX512F__
  constexpr int kLanes = 16;
#else
  constexpr int kLanes = 8;
#endif
  using Vector __attribute__((vector_size(kLanes * sizeof(float)))) = float;
  constexpr int kChains = 12;
  constexpr int kSteps = 50'000'000;
  static volatile float sink = 0.5F;
  const double seconds = seconds_on_threads(threads, [](int) {
    const Vector factor = Vector{} + sink;
    Vector sums[kChains];
    for (Vector& sum : sums) sum = Vector{} + sink;
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + factor;
    }
    for (const Vector& sum : sums) sink = sum[kLanes - 1] / 2;
  });
  return 2.0 * kLanes * kChains * kSteps * threads / seconds;
}

// Bytes read and written in a second.
double copy_bandwidth(int threads) {
  constexpr int kCopies = 20;
  static const std::vector<float> from(kLargeCount, 1);
  static std::vector<float> to(kLargeCount, 2);
  const size_t share = kLargeCount / threads;
  return 2 * kLargeBytes * kCopies / seconds_on_threads(threads, [share](int thread) {
           for (int i = 0; i < kCopies; ++i) {
             std::memcpy(&to[thread * share], &from[thread * share], share * sizeof(float));
             asm volatile("" ::: "memory");
           }
         });
}

OpHandle operator_named(const char* name) {
  OpHandle op = nullptr;
  check(NNGetOpHandle(name, &op));
  return op;
}

NDArrayHandle ones(uint32_t count) {
  NDArrayHandle array = nullptr;
  check(MXNDArrayCreate(&count, 1, 1, 0, 0, &array));
  check(MXNDArraySyncCopyFromCPU(array, std::vector<float>(count, 1).data(), count));
  return array;
}

// Makes a new array and frees it, as `a + b` does.
double eager_add_seconds(int /*threads*/) {
  static NDArrayHandle operands[] = {ones(16), ones(16)};
  OpHandle add = operator_named("broadcast_add");
  return seconds_per_call(200'000, [add] {
    int count = 0;
    NDArrayHandle* outputs = nullptr;
    check(MXImperativeInvoke(add, 2, operands, &count, &outputs, 0, nullptr, nullptr));
    check(MXNDArrayFree(outputs[0]));
  });
}

ExecutorHandle bind_chain() {
  SymbolHandle chain = nullptr;
  check(MXSymbolCreateVariable("data", &chain));
  const char* key = "scalar";
  const char* value = "0.75";
  for (const std::string name : {"_mul_scalar", "_plus_scalar", "relu", "square", "_rminus_scalar",
                                 "abs", "_minimum_scalar", "negative"}) {
    SymbolHandle input = chain;
    check(MXSymbolCreateAtomicSymbol(operator_named(name.c_str()), name[0] == '_' ? 1 : 0, &key,
                                     &value, &chain));
    check(MXSymbolCompose(chain, name.c_str(), 1, nullptr, &input));
  }
  NDArrayHandle data = ones(kLargeCount);
  NDArrayHandle no_gradient = nullptr;
  uint32_t no_request = 0;
  ExecutorHandle executor = nullptr;
  check(MXExecutorBind(chain, 1, 0, 1, &data, &no_gradient, &no_request, 0, nullptr, &executor));
  check(MXExecutorForward(executor, 0));
  return executor;
}

double chain_bandwidth(int /*threads*/) {
  static ExecutorHandle executor = bind_chain();
  return 2 * kLargeBytes / seconds_per_call(20, [] {
           check(MXExecutorForward(executor, 0));
           check(MXNDArrayWaitAll());
         });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, double (*)(int)> probes = {{"flops", flops_ceiling},
                                                         {"copy", copy_bandwidth},
                                                         {"add", eager_add_seconds},
                                                         {"chain", chain_bandwidth}};
  const int threads = argc > 1 ? std::stoi(argv[1]) : 1;
  for (std::string name; std::cin >> name;)
    std::cout << probes.at(name)(threads) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
