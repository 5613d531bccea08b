// The dtypes, and the CPU's conversions between them. Every kernel starts with this file.

using Word = long long;
using Bits = unsigned long long;

constexpr int kThreads = 256;

#define KERNEL \
  extern "C" __global__ void __launch_bounds__(kThreads) run(const __grid_constant__ Parameters p)

struct Half {
  unsigned short bits;
};
struct BFloat {
  unsigned short bits;
};
// A file may hold any byte where a bool belongs.
struct Boolean {
  unsigned char byte;
};

template <class A, class B>
constexpr bool kIsSame = false;
template <class A>
constexpr bool kIsSame<A, A> = true;
template <class A>
constexpr bool kIsReal = kIsSame<A, float> || kIsSame<A, double>;

// Reals become integers by truncating and then wrapping; NaN becomes 0.
template <class To, class From>
__device__ To convert(From from) {
  if constexpr (kIsSame<To, From>) {
    return from;
  } else if constexpr (kIsSame<From, Half>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(from.bits));
    return convert<To>(wide);
  } else if constexpr (kIsSame<From, BFloat>) {
    return convert<To>(__uint_as_float(unsigned(from.bits) << 16));
  } else if constexpr (kIsSame<From, Boolean>) {
    return convert<To>(from.byte != 0 ? 1 : 0);
  } else if constexpr (kIsSame<To, Half>) {
    const float wide = from;
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
    return {bits};
  } else if constexpr (kIsSame<To, BFloat>) {
    const unsigned bits = __float_as_uint(from);
    const unsigned rounded = from != from ? 0x7FFF0000 : bits + 0x7FFF + (bits >> 16 & 1);
    return {static_cast<unsigned short>(rounded >> 16)};
  } else if constexpr (kIsSame<To, Boolean>) {
    return {from != 0};
  } else if constexpr (kIsReal<From> && !kIsReal<To>) {
    constexpr Word kMost = ~Bits(0) >> 1;
    return To(from >= 0x1p63f ? kMost : from > -0x1p63f ? Word(from) : from < 0 ? ~kMost : 0);
  } else {
    return To(from);
  }
}

// Neighbours that are loaded or stored at once.
template <class E, int kLanes>
struct alignas(sizeof(E) * kLanes < 16 ? sizeof(E) * kLanes : 16) Vector {
  E lanes[kLanes];
};

template <class E, int kLanes>
__device__ bool starts_vector(const void* pointer) {
  return reinterpret_cast<Bits>(pointer) % alignof(Vector<E, kLanes>) == 0;
}

template <int kLanes, class E>
__device__ Vector<E, kLanes> load_vector(const E* from) {
  return *reinterpret_cast<const Vector<E, kLanes>*>(from);
}

template <int kLanes, class E>
__device__ void store_vector(E* to, const Vector<E, kLanes>& vector) {
  *reinterpret_cast<Vector<E, kLanes>*>(to) = vector;
}

template <class I>
__device__ I thread_number() {
  return I(blockIdx.x) * I(blockDim.x) + I(threadIdx.x);
}

template <class I>
__device__ I lesser(I a, I b) {
  return a < b ? a : b;
}
