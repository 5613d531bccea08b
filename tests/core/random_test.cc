#include "base/random.h"

#include <catch2/catch_test_macros.hpp>
#include <map>

using namespace moxie;

TEST_CASE("Philox gives its authors' known answers") {
  using Block = std::array<uint32_t, 4>;
  CHECK(philox({0, 0}, 0) == Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox({~0ULL, ~0ULL}, ~0ULL) == Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
}

TEST_CASE("every permutation is equally likely") {
  std::map<std::vector<int64_t>, int> counts;
  for (uint64_t stream = 0; stream < 6000; ++stream) ++counts[random_permutation(3, {1, stream})];
  REQUIRE(counts.size() == 6);
  // Four standard deviations.
  for (const auto& entry : counts) CHECK(std::abs(entry.second - 1000) < 116);
}
