#include "storage/buffer.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace moxie;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("buffers are aligned, and counted while they live") {
  const int64_t before = memory_use({}).live_bytes;
  for (const int64_t size : {0, 1, 65, 4097, 1 << 20}) {
    const Buffer buffer({}, size);
    CHECK(reinterpret_cast<uintptr_t>(buffer.data()) % 64 == 0);
    CHECK(memory_use({}).live_bytes >= before + size);
  }
  CHECK(memory_use({}).live_bytes == before);
}

TEST_CASE("the pool does not grow with the number of different sizes") {
  release_cached_memory({});
  constexpr int64_t kMegabyte = 1 << 20;
  for (int64_t size = kMegabyte; size <= 64 * kMegabyte; size += kMegabyte)
    const Buffer buffer({}, size);
  CHECK(memory_use({}).cached_bytes < 80 * kMegabyte);
  release_cached_memory({});
  CHECK(memory_use({}).cached_bytes == 0);
}

TEST_CASE("an impossible allocation is an error") {
  CHECK_THROWS_WITH(Buffer({}, int64_t{1} << 60), ContainsSubstring("MOXIE_MAX_ARRAY_BYTES"));
}
