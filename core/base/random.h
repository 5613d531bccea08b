// The random state of each device: a seed, and a count of the streams handed out since it was set.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/device.h"
#include "base/philox.h"

namespace moxie {

// Gives every device a stream of its own that depends on `seed`. Until then the seed is 0.
void seed_random(uint64_t seed);
// Devices that are given the same seed here produce the same numbers.
void seed_random(uint64_t seed, const Device& device);

// How often either has been called, for generators that are kept elsewhere.
uint64_t times_seeded();

// Takes `count` consecutive streams from the device, and returns the first.
RandomKey reserve_random_streams(const Device& device, uint64_t count);

// All that decides which numbers come next.
struct RandomState {
  uint64_t seed = 0;
  // Those that have been used or seeded. cpu(i) has the number 2 i, and gpu(i) 2 i + 1.
  std::map<uint64_t, RandomKey> by_device;
};

RandomState random_state();
void restore_random_state(RandomState state);

// 0 to count - 1 in a uniformly random order that depends only on the key.
std::vector<int64_t> random_permutation(int64_t count, RandomKey key);

}  // namespace moxie
