// What CUDA C++ has built in, for the host's compiler. It includes no system header, which would
// take longer to compile than the kernel.
#include "machine.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __grid_constant__
#define __align__(n) alignas(n)
#define __shared__ static
#define threadIdx (machine->thread)
#define blockIdx (machine->block)
#define blockDim (machine->block_size)
#define gridDim (machine->grid_size)

using size_t = decltype(sizeof 0);
static Machine* machine;
constexpr int warpSize = 32;

inline void __syncthreads() { machine->wait_for_block(); }
inline void __syncwarp(unsigned = ~0u) { machine->exchange(0, 0); }
inline void __threadfence() {}

inline unsigned emulated_lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}
template <class T>
T emulated_exchange(T value, unsigned lane) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = machine->exchange(bits, lane);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}
template <class T>
T __shfl_sync(unsigned, T value, int lane) {
  return emulated_exchange(value, lane % warpSize);
}
template <class T>
T __shfl_xor_sync(unsigned, T value, int mask) {
  return emulated_exchange(value, emulated_lane() ^ mask);
}
template <class T>
T __shfl_down_sync(unsigned, T value, unsigned distance) {
  const unsigned lane = emulated_lane();
  return emulated_exchange(value, lane + distance < warpSize ? lane + distance : lane);
}
template <class T>
T __shfl_up_sync(unsigned, T value, unsigned distance) {
  const unsigned lane = emulated_lane();
  return emulated_exchange(value, lane >= distance ? lane - distance : lane);
}

#define EMULATED_ATOMIC(name, result)      \
  template <class T>                       \
  T name(T* place, decltype(T()) value) {  \
    const T old = *place;                  \
    *place = result;                       \
    return old;                            \
  }
EMULATED_ATOMIC(atomicAdd, old + value)
EMULATED_ATOMIC(atomicMax, old < value ? value : old)
EMULATED_ATOMIC(atomicMin, old < value ? old : value)
EMULATED_ATOMIC(atomicExch, value)
template <class T>
T atomicCAS(T* place, decltype(T()) expected, decltype(T()) value) {
  return atomicExch(place, *place == expected ? value : *place);
}

#define EMULATED_UNARY(name)          \
  extern "C" double name(double);     \
  extern "C" float name##f(float);    \
  inline float name(float a) { return name##f(a); }
#define EMULATED_BINARY(name)              \
  extern "C" double name(double, double);  \
  extern "C" float name##f(float, float);  \
  inline float name(float a, float b) { return name##f(a, b); }
EMULATED_UNARY(fabs) EMULATED_UNARY(trunc) EMULATED_UNARY(floor) EMULATED_UNARY(ceil)
EMULATED_UNARY(round) EMULATED_UNARY(rint) EMULATED_UNARY(sqrt) EMULATED_UNARY(cbrt)
EMULATED_UNARY(exp) EMULATED_UNARY(expm1) EMULATED_UNARY(log) EMULATED_UNARY(log1p)
EMULATED_UNARY(log2) EMULATED_UNARY(log10) EMULATED_UNARY(sin) EMULATED_UNARY(cos)
EMULATED_UNARY(tan) EMULATED_UNARY(asin) EMULATED_UNARY(acos) EMULATED_UNARY(atan)
EMULATED_UNARY(sinh) EMULATED_UNARY(cosh) EMULATED_UNARY(tanh) EMULATED_UNARY(asinh)
EMULATED_UNARY(acosh) EMULATED_UNARY(atanh) EMULATED_UNARY(erf) EMULATED_UNARY(erfc)
EMULATED_UNARY(tgamma) EMULATED_UNARY(lgamma)
EMULATED_BINARY(pow) EMULATED_BINARY(hypot) EMULATED_BINARY(fmod) EMULATED_BINARY(copysign)
EMULATED_BINARY(fmin) EMULATED_BINARY(fmax)

// By bisection.
inline double erfinv(double a) {
  if (!(fabs(a) < 1)) return fabs(a) == 1 ? a * __builtin_inf() : __builtin_nan("");
  double low = 0, high = 6;
  for (int i = 0; i < 100; ++i) (erf((low + high) / 2) < fabs(a) ? low : high) = (low + high) / 2;
  return copysign(low, a);
}
inline float erfinv(float a) { return erfinv(double(a)); }

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (0ull + a) * b >> 32; }

// An asm statement of one instruction becomes a call with its operands.
inline void ptx_cvt_f32_f16(float& to, unsigned short from) {
  to = __builtin_bit_cast(_Float16, from);
}
inline void ptx_cvt_rn_f16_f32(unsigned short& to, float from) {
  to = __builtin_bit_cast(unsigned short, _Float16(from));
}

template <class... Parameters>
int emulated_sizes(void (*)(Parameters...), size_t* sizes) {
  ((*sizes++ = sizeof(Parameters)), ...);
  return sizeof...(Parameters);
}
template <class... Parameters>
void emulated_call(void (*kernel)(Parameters...), void** values) {
  struct InOrder {
    InOrder(decltype(kernel) function, Parameters... parameters) { function(parameters...); }
  };
  InOrder{kernel, *static_cast<Parameters*>(*values++)...};
}
