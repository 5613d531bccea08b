#include "base/random.h"

#include <atomic>
#include <numeric>

#include "base/process.h"

namespace moxie {
namespace {

struct Generators : RandomState {
  ProcessMutex mutex;
  std::atomic<uint64_t> times_seeded{0};
};

uint64_t number_of(const Device& device) {
  return static_cast<uint64_t>(static_cast<uint32_t>(device.id)) * 2 + (device.is_host() ? 0 : 1);
}

}  // namespace

RandomState random_state() {
  auto& generators = immortal<Generators>();
  const std::lock_guard lock(generators.mutex);
  return {generators.seed, generators.by_device};
}

void restore_random_state(RandomState state) {
  auto& generators = immortal<Generators>();
  const std::lock_guard lock(generators.mutex);
  generators.seed = state.seed;
  generators.by_device = std::move(state.by_device);
  ++generators.times_seeded;
}

void seed_random(uint64_t seed) { restore_random_state({seed}); }

void seed_random(uint64_t seed, const Device& device) {
  auto& generators = immortal<Generators>();
  const std::lock_guard lock(generators.mutex);
  generators.by_device[number_of(device)] = {seed, 0};
  ++generators.times_seeded;
}

uint64_t times_seeded() { return immortal<Generators>().times_seeded; }

RandomKey reserve_random_streams(const Device& device, uint64_t count) {
  auto& generators = immortal<Generators>();
  const std::lock_guard lock(generators.mutex);
  const uint64_t number = number_of(device);
  const RandomKey initial{generators.seed ^ (number << 32), 0};
  RandomKey& next = generators.by_device.try_emplace(number, initial).first->second;
  const RandomKey first = next;
  next.stream += count;
  return first;
}

std::vector<int64_t> random_permutation(int64_t count, RandomKey key) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  // Not std::shuffle, whose result differs between standard libraries.
  for (int64_t i = count - 1; i > 0; --i) {
    const auto block = philox(key, i);
    const uint64_t bits = uint64_t{block[0]} << 32 | block[1];
    std::swap(order[i], order[bits % (i + 1)]);
  }
  return order;
}

}  // namespace moxie
