// From the number of a position to the offsets of operands. Needs Int.

struct Divisor {
  Word value;
  unsigned multiplier;
  unsigned shift;

  // Of a number that is not negative.
  __device__ Int quotient(Int number) const {
    if constexpr (sizeof(Int) == 4) return (__umulhi(number, multiplier) + number) >> shift;
    return number / value;
  }
};

template <int kRoom, int kCount>
struct Walk {
  Word count;
  Word rank;  // which is kRoom, if that is 1 or 2
  struct Axis {
    Divisor extent;
    Word strides[kCount];
  } axes[kRoom];

  // kSkipped has a bit for each operand that is known not to move.
  template <int kSkipped = 0>
  __device__ void advance(Int position, Int (&offsets)[kCount]) const {
    const int last = kRoom <= 2 ? kRoom - 1 : int(rank) - 1;
#pragma unroll 1
    for (int axis = 0; axis < last; ++axis) {
      const Int rest = axes[axis].extent.quotient(position);
      step<kSkipped>(axes[axis], position - rest * Int(axes[axis].extent.value), offsets);
      position = rest;
    }
    step<kSkipped>(axes[last], position, offsets);
  }

  template <int kSkipped>
  __device__ static void step(const Axis& axis, Int steps, Int (&offsets)[kCount]) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (!(kSkipped >> i & 1)) offsets[i] += steps * Int(axis.strides[i]);
    }
  }
};
