// The first stage of sorting: a bitonic network on tiles in shared memory. Each line is padded to
// whole tiles, and a block takes one long tile or several short ones.
#include "sort.cuh"

constexpr int kLongestTile = 2048;
constexpr Key kSign = Key(1) << (8 * sizeof(Key) - 1);

struct Parameters {
  Destination destination;
  Lines lines;
  const From* from;
  Word step;
  Word descending;
  Divisor padded_length;
  Word tile;       // a power of 2
  Word per_block;  // a multiple of that
};

// Keys have the order of the numbers, with both zeros equal and every NaN last.
template <class Number>
__device__ Key key_of(Number number) {
  if constexpr (kIsReal<Number>) {
    const Key bits = sizeof(Key) == 4 ? __float_as_uint(number) : __double_as_longlong(number);
    return number != number ? ~Key(0) : number < 0 ? ~bits : bits | kSign;
  } else {
    return Key(number) ^ kSign;
  }
}

KERNEL {
  __shared__ Entry entries[kLongestTile];
  const int tile = p.tile;
  const int count = p.per_block;
  Int line, position;
  const auto locate = [&](int i) {
    const Int slot = Int(blockIdx.x) * count + i;
    line = p.padded_length.quotient(slot);
    position = slot - line * Int(p.padded_length.value);
    return line < Int(p.lines.count) && position < Int(p.destination.length);
  };

#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    Key key = ~Key(0);
    if (locate(i)) {
      Int start[1] = {};
      p.lines.advance(line, start);
      key = key_of(convert<T>(p.from[start[0] + position * Int(p.step)]));
      if (p.descending) key = ~key;
    }
    entries[i] = {key, position};
  }
  __syncthreads();

  // Each merge starts by comparing mirrored places, so every comparison has the same direction.
#pragma unroll 1
  for (int size = 2; size <= tile; size *= 2) {
#pragma unroll 1
    for (int gap = size / 2; gap > 0; gap /= 2) {
#pragma unroll 1
      for (int pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const int low = 2 * pair - (pair & (gap - 1));
        const int high = low ^ (2 * gap == size ? size - 1 : gap);
        const Entry a = entries[low];
        const Entry b = entries[high];
        if (!(b < a)) continue;
        entries[low] = b;
        entries[high] = a;
      }
      __syncthreads();
    }
  }

#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const int rank = i & (tile - 1);
    if (locate(i)) p.destination.put(line, position - rank, rank, entries[i]);
  }
}
