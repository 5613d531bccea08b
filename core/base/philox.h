// Counter-based random numbers: any element of a stream can be made without the ones before it,
// so a seed gives the same numbers for any number of threads.
#pragma once

#include <array>
#include <cstdint>

namespace moxie {

// Names one stream of random numbers.
struct RandomKey {
  uint64_t seed = 0;
  uint64_t stream = 0;
};

// Block `index` of the stream: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
inline std::array<uint32_t, 4> philox(RandomKey key, uint64_t index) {
  const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
  std::array<uint32_t, 4> block = {low(index), high(index), low(key.stream), high(key.stream)};
  uint32_t key_low = low(key.seed);
  uint32_t key_high = high(key.seed);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * block[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * block[2];
    block = {high(second) ^ block[1] ^ key_low, low(second), high(first) ^ block[3] ^ key_high,
             low(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return block;
}

}  // namespace moxie
