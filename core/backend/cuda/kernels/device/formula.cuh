// Loading the inputs of an expression. Needs what pass_formula defines, and:
//   kWidth     the lanes of a vector
//   kRepeated  a bit for each operand that has one element for all the lanes

struct Formula {
  void* data[kOperands];
  Constant<T> constants[kConstants];

  template <int kOperand, class E>
  __device__ bool is_aligned() const {
    return (kRepeated >> kOperand & 1) || starts_vector<E, kWidth>(data[kOperand]);
  }

  template <int kOperand, class E, bool kIsAligned, int kLanes>
  __device__ void load(Int offset, T (&values)[kLanes][kOperands]) const {
    constexpr int kStep = kRepeated >> kOperand & 1 ? 0 : 1;
    const E* const from = static_cast<const E*>(data[kOperand]) + offset;
    if constexpr (kIsAligned && kStep == 1) {
      const auto vector = load_vector<kLanes>(from);
#pragma unroll
      for (int i = 0; i < kLanes; ++i) values[i][kOperand] = convert<T>(vector.lanes[i]);
    } else {
#pragma unroll
      for (int i = 0; i < kLanes; ++i) values[i][kOperand] = convert<T>(from[i * kStep]);
    }
  }
};

#define AND_IS_ALIGNED(operand, E) &&p.formula.is_aligned<operand, E>()
