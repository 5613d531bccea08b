// An expression at every position. The first positions are cut into kBatch parts, and a thread
// takes one vector of each. kStill has a bit for each operand that is the same in all the parts.
#include "formula.cuh"

struct Parameters {
  Formula formula;
  Positions positions;
  Word part;              // its positions
  Word leaps[kOperands];  // from one part to the next
};

template <int kOperand, class E, int kLanes>
__device__ void store(const Parameters& p, Int offset, const T (&values)[kLanes][kOperands]) {
  Vector<E, kLanes> vector;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) vector.lanes[i] = convert<E>(values[i][kOperand]);
  store_vector(static_cast<E*>(p.formula.data[kOperand]) + offset, vector);
}

// All loads come before any store, so a result may overwrite an input.
template <int kParts, int kLanes>
__device__ void map(const Parameters& p, Int position) {
  Int offsets[kOperands] = {};
  p.positions.advance(position, offsets);
  T values[kParts][kLanes][kOperands];
#define OFFSET(i) offsets[i] + (kStill >> i & 1 ? 0 : part * Int(p.leaps[i]))
#define LOAD(i, E) p.formula.load<i, E, true>(OFFSET(i), values[part]);
#define STORE(i, E) store<i, E>(p, OFFSET(i), values[part]);
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    INPUTS(LOAD)
  }
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) evaluate(values[part][i], p.formula.constants);
    RESULTS(STORE)
  }
}

KERNEL {
  Int position = thread_number<Int>();
  if constexpr (kBatch * kWidth == 1) {
    if (position < Int(p.part)) map<1, 1>(p, position);
  } else {
    if (true INPUTS(AND_IS_ALIGNED) RESULTS(AND_IS_ALIGNED)) {
      if (position * kWidth < Int(p.part)) map<kBatch, kWidth>(p, position * kWidth);
      position += Int(p.part) * kBatch;
    }
#pragma unroll 1
    for (; position < Int(p.positions.count); position += Int(gridDim.x) * Int(blockDim.x)) {
      map<1, 1>(p, position);
    }
  }
}
