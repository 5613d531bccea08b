// Uniform or normal numbers of kDigits, drawn in T and stored as To. A thread uses one block.
#include "philox.cuh"

constexpr int kPerBlock = 16 / sizeof(T);

struct Parameters {
  Stream stream;
  To* results;
  Word count;
};

KERNEL {
  const Word first = thread_number<Word>() * kPerBlock;
  if (first >= p.count) return;
  const Block block = p.stream.block(thread_number<Word>());
  T numbers[kPerBlock];
#pragma unroll
  for (int i = 0; i < kPerBlock; ++i) {
    const Bits bits = Bits(block.words[i]) << 32 | (kPerBlock == 4 ? 0 : block.words[(i + 2) % 4]);
    const Bits digits = bits >> (64 - kDigits);
    numbers[i] = (kPerBlock == 4 ? T(unsigned(digits)) : T(digits)) * (1 / T(Bits(1) << kDigits));
  }
  // The Box-Muller transform.
#pragma unroll
  for (int i = 0; i < kPerBlock * kIsNormal; i += 2) {
    const T radius = sqrt(-2 * log(1 - numbers[i]));
    const T angle = T(kTurn) * numbers[i + 1];
    numbers[i] = radius * cos(angle);
    numbers[i + 1] = radius * sin(angle);
  }

  Vector<To, kPerBlock> vector;
#pragma unroll
  for (int i = 0; i < kPerBlock; ++i) vector.lanes[i] = convert<To>(numbers[i]);
  if (first + kPerBlock <= p.count && starts_vector<To, kPerBlock>(p.results)) {
    return store_vector(p.results + first, vector);
  }
#pragma unroll
  for (int i = 0; i < kPerBlock; ++i) {
    if (first + i < p.count) p.results[first + i] = vector.lanes[i];
  }
}
