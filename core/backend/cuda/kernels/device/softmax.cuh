// The softmax or its logarithm along the lines of a dense tensor, from From to To, computed in T. A
// team reads its line twice: first for the maximum and the sum together, and then for the results.
#include "team.cuh"
#include "walk.cuh"

struct Parameters {
  const From* from;
  To* to;
  Word lines;
  Word length;
  Divisor step;  // between the elements of a line; 1 if kWidth is not
  Team team;
};

__device__ inline T lowest() { return -__uint_as_float(0x7F800000); }
__device__ inline T larger(T a, T b) { return a > b ? a : b; }
// What to subtract, so that elements of minus infinity add nothing to the sum.
__device__ inline T shift_for(T maximum) { return maximum == lowest() ? 0 : maximum; }

template <int kLanes>
__device__ void normalize(const Parameters& p) {
  constexpr int kVectors = kLanes > 4 ? 2 : 4;
  const Int line = p.team.number();
  const Int length = line < Int(p.lines) ? Int(p.length) : 0;
  const Int step = p.step.value;
  const Int start = length > 0 ? line + p.step.quotient(line) * step * (length - 1) : 0;
  const Int leap = p.team.lanes() * kLanes;
  T values[kVectors][kLanes];
  const auto load = [&](Int first) {
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      const bool exists = first + v * leap < length;
      const auto vector =
          load_vector<kLanes>(p.from + start + (exists ? first + v * leap : first) * step);
#pragma unroll
      for (int i = 0; i < kLanes; ++i)
        values[v][i] = exists ? convert<T>(vector.lanes[i]) : lowest();
    }
  };

  T own = lowest();
  T sum[1] = {};
#pragma unroll 1
  for (Int first = p.team.lane() * kLanes; first < length; first += kVectors * leap) {
    load(first);
    const T before = own;
#pragma unroll
    for (int i = 0; i < kVectors * kLanes; ++i) own = larger(values[i / kLanes][i % kLanes], own);
    T powers = 0;
#pragma unroll
    for (int i = 0; i < kVectors * kLanes; ++i) {
      powers += exp(values[i / kLanes][i % kLanes] - shift_for(own));
    }
    sum[0] = sum[0] * exp(before - shift_for(own)) + powers;
  }
  T maximum[1] = {own};
  p.team.fold(maximum, [](T a, T b) { return larger(a, b); });
  sum[0] *= exp(own - maximum[0]);
  p.team.fold(sum, [](T a, T b) { return a + b; });

  const T scale = kLogarithm ? log(sum[0]) : 1 / sum[0];
#pragma unroll 1
  for (Int first = p.team.lane() * kLanes; first < length; first += kVectors * leap) {
    load(first);
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      if (first + v * leap >= length) break;
      Vector<To, kLanes> vector;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        const T x = values[v][i] - maximum[0];
        vector.lanes[i] = convert<To>(kLogarithm ? x - scale : exp(x) * scale);
      }
      store_vector(p.to + start + (first + v * leap) * step, vector);
    }
  }
}

KERNEL {
  if (kWidth == 1 || (starts_vector<From, kWidth>(p.from) && starts_vector<To, kWidth>(p.to))) {
    normalize<kWidth>(p);
  } else {
    normalize<1>(p);
  }
}
