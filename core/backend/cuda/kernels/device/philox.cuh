// The streams of base/philox.h.

struct Block {
  unsigned words[4];

  __device__ Bits first_half() const { return Bits(words[0]) << 32 | words[1]; }
  __device__ Bits second_half() const { return Bits(words[2]) << 32 | words[3]; }
};

struct Stream {
  const Bits* key;  // the seed and a stream
  Bits offset;

  __device__ Block block(Bits index) const {
    const Bits stream = key[1] + offset;
    unsigned a = index, b = index >> 32, c = stream, d = stream >> 32;
    unsigned key_low = key[0], key_high = key[0] >> 32;
#pragma unroll
    for (int round = 0; round < 10; ++round) {
      const Bits first = Bits(0xD2511F53) * a;
      const Bits second = Bits(0xCD9E8D57) * c;
      a = unsigned(second >> 32) ^ b ^ key_low;
      b = second;
      c = unsigned(first >> 32) ^ d ^ key_high;
      d = first;
      key_low += 0x9E3779B9;
      key_high += 0xBB67AE85;
    }
    return {{a, b, c, d}};
  }
};

constexpr double kTurn = 6.28318530717958647692;
