// The remainder of a block's 128 bits by the size of the range.
#include "philox.cuh"

struct Parameters {
  Stream stream;
  Bits* results;
  Word count;
  Bits low;
  Bits high;
};

KERNEL {
  const Word i = thread_number<Word>();
  if (i >= p.count) return;
  const Block block = p.stream.block(i);
  const Bits span = p.high - p.low;
  Bits rest = block.first_half() % span;
#pragma unroll 1
  for (int bit = 63; bit >= 0; --bit) {
    const bool carries = rest >> 63;
    rest = rest << 1 | (block.second_half() >> bit & 1);
    if (carries || rest >= span) rest -= span;
  }
  p.results[i] = p.low + rest;
}
