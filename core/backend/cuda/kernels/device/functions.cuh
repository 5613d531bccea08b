// What the table of scalar functions calls, beyond CUDA's own library.

// A float where the computation is in floats, and otherwise a double.
template <class T>
struct Constant {
  double value;
};
template <>
struct alignas(8) Constant<float> {
  float value;
};

// Never fused with an addition, so a value is the same in every kernel that computes it. The
// gradient of a maximum relies on that.
__device__ inline float multiply(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double multiply(double a, double b) { return __dmul_rn(a, b); }
__device__ inline Word multiply(Word a, Word b) { return Bits(a) * Bits(b); }

template <class T>
__device__ T divide(T a, T b) {
  if constexpr (!kIsReal<T>) {
    if (b == 0) return 0;
    if (b == -1) return -Bits(a);
  }
  return a / b;
}

template <class T>
__device__ T modulo(T a, T b) {
  if (b == 0) return 0;
  T rest;
  if constexpr (kIsReal<T>) {
    rest = fmod(a, b);
  } else {
    rest = b == -1 ? 0 : a % b;
  }
  if (rest == 0) return 0;
  return (rest < 0) == (b < 0) ? rest : rest + b;
}

template <class T>
__device__ T log_gamma(T a) {
  return lgamma(a);
}
