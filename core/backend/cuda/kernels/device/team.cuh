// The threads of a block that share a line of elements. Their numbers differ in one run of bits.
// Needs Int. Every thread of the block must take part in an exchange, even one that has no line.

struct Team {
  Word lane_bits;
  Word lowest_bit;

  __device__ int lanes() const { return 1 << int(lane_bits); }
  __device__ int spacing() const { return 1 << int(lowest_bit); }
  __device__ int lane() const { return threadIdx.x >> int(lowest_bit) & (lanes() - 1); }
  __device__ Int number() const {
    const int within =
        lowest_bit == 0 ? threadIdx.x >> int(lane_bits) : threadIdx.x & (spacing() - 1);
    return Int(blockIdx.x) * Int(blockDim.x >> int(lane_bits)) + within;
  }

  // Gives `others` the values of the thread whose number differs in one bit.
  template <class V, int kCount>
  __device__ static void exchange(int bit, const V (&values)[kCount], V (&others)[kCount]) {
    __shared__ V shared[kCount][kThreads];
    if (bit < 32) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) others[i] = __shfl_xor_sync(~0u, values[i], bit);
      return;
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) shared[i][threadIdx.x] = values[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kCount; ++i) others[i] = shared[i][threadIdx.x ^ bit];
    __syncthreads();
  }

  // Combines each value over the lanes, in a fixed order. All of them get the results.
  template <class V, int kCount, class Combine>
  __device__ void fold(V (&values)[kCount], Combine combine) const {
#pragma unroll 1
    for (int bit = spacing(); bit < spacing() * lanes(); bit *= 2) {
      V others[kCount];
      exchange(bit, values, others);
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] = combine(values[i], others[i]);
    }
  }
};
