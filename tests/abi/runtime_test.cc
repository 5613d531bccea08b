#include <algorithm>
#include <thread>

#include "abi/common.h"

using namespace test;

TEST_CASE("the version and features are those that front ends look for") {
  int version = 0;
  ok(MXGetVersion(&version));
  CHECK(version == 10901);

  const LibFeature* features = nullptr;
  size_t count = 0;
  ok(MXLibInfoFeatures(&features, &count));
  std::map<std::string, bool> enabled;
  for (size_t i = 0; i < count; ++i) enabled[features[i].name] = features[i].enabled;
  CHECK(enabled.at("INT64_TENSOR_SIZE"));
  CHECK_FALSE(enabled.at("TVM_OP"));
  CHECK_FALSE(enabled.at("CUDA"));
}

TEST_CASE("each thread has its own last error") {
  CHECK(MXNDArrayWaitToRead(nullptr) == -1);
  std::string at_start;
  std::thread([&] {
    at_start = MXGetLastError();
    MXGetVersion(nullptr);
  }).join();
  CHECK(at_start.empty());
  CHECK_THAT(MXGetLastError(), StartsWith("MXNetError: MXNDArrayWaitToRead"));
}

TEST_CASE("messages are valid UTF-8 whatever they quote") {
  const auto message_for = [](const std::string& path) {
    return error_of(MXSymbolCreateFromFile(path.c_str(), nullptr));
  };
  CHECK_THAT(message_for("/absent/modèle.json"), ContainsSubstring("modèle"));
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  for (const char* bytes : {"\xff", "\xe8z", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    const std::string message = message_for(std::string("/absent/") + bytes);
    CHECK_THAT(message, ContainsSubstring("/absent/"));
    CHECK(std::ranges::all_of(message, is_ascii));
  }
}

TEST_CASE("NumPy-shape mode holds for one thread or for all") {
  const auto mode_elsewhere = [] {
    int mode = -1;
    std::thread([&] { MXIsNumpyShape(&mode); }).join();
    return mode;
  };
  int previous = -1;
  ok(MXSetIsNumpyShape(1, &previous));
  CHECK(previous == 0);
  CHECK(mode_elsewhere() == 0);
  ok(MXSetIsNumpyShape(2, &previous));
  CHECK(previous == 1);
  CHECK(mode_elsewhere() == 2);
  CHECK(MXSetIsNumpyShape(3, &previous) == -1);
  ok(MXSetIsNumpyShape(0, &previous));
  CHECK(mode_elsewhere() == 0);
}

TEST_CASE("a seed repeats its numbers") {
  const auto draw = [] { return invoke("_random_uniform", {}, {{"shape", "(8,)"}})[0].values(); };
  ok(MXRandomSeed(-5));
  const Floats first = draw();
  CHECK(draw() != first);
  ok(MXRandomSeed(-5));
  CHECK(draw() == first);

  ok(MXRandomSeedContext(7, kCpu, 0));
  const Floats second = draw();
  ok(MXRandomSeedContext(7, kCpu, 0));
  CHECK(draw() == second);
  CHECK(second != first);
}

TEST_CASE("there is no GPU, and asking for one is an error") {
  int count = -1;
  ok(MXGetGPUCount(&count));
  CHECK(count == 0);
  uint64_t bytes = 0;
  CHECK_THAT(error_of(MXGetGPUMemoryInformation64(0, &bytes, &bytes)), ContainsSubstring("gpu(0)"));
  const uint32_t extent = 1;
  CHECK_THROWS_WITH(make<Array>(MXNDArrayCreate, &extent, 1, 2, 0, 0), ContainsSubstring("gpu(0)"));
}

TEST_CASE("the library works on after a shutdown and after emptying its pool") {
  const Array array = Array::of({2}, {1, -2});
  ok(MXNotifyShutdown());
  ok(MXStorageEmptyCache(kCpu, 0));
  CHECK(invoke("relu", {array})[0].values() == Floats{1, 0});
  CHECK_THAT(error_of(MXSetNumOMPThreads(0)), ContainsSubstring("threads"));
}
