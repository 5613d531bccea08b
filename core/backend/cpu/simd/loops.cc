#include "backend/cpu/simd/loops.h"

#include <cmath>
#include <cstring>

#include "backend/cpu/simd/movers.h"
#include "backend/cpu/simd/targets.h"
#include "backend/cpu/special_functions.h"
#include "storage/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/loops.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "backend/cpu/simd/polynomial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using prim::Reduction;
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::cbrt, std::ceil,
    std::cos, std::cosh, std::erf, std::exp, std::expm1, std::floor, std::hypot, std::log,
    std::log10, std::log1p, std::log2, std::pow, std::round, std::sin, std::sinh, std::sqrt,
    std::tan, std::tanh, std::tgamma, std::trunc;

template <class T>
T divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (b == -1) return -a;
  }
  return a / b;
}

template <class T>
T modulo(T a, T b) {
  if (b == 0) return 0;
  T rest;
  if constexpr (std::is_integral_v<T>) {
    rest = b == -1 ? 0 : a % b;
  } else {
    rest = std::fmod(a, b);
  }
  if (rest == 0) return 0;
  return (rest < 0) == (b < 0) ? rest : rest + b;
}

template <class T>
using Exact = T;
template <class T>
using Real = std::conditional_t<std::is_integral_v<T>, double, T>;

// NOLINTBEGIN(bugprone-macro-parentheses): `domain` names a template.
#define MOXIE_FUNCTOR(name, arity, domain, formula)                \
  struct name {                                                    \
    static constexpr int kArity = arity;                           \
    template <class Element>                                       \
    using Domain = domain<Element>;                                \
    template <class T>                                             \
    static T of(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      return formula;                                              \
    }                                                              \
  };
// NOLINTEND(bugprone-macro-parentheses)
MOXIE_SCALAR_FUNCTIONS(MOXIE_FUNCTOR)
#undef MOXIE_FUNCTOR

// The compiler vectorizes these for the target that they are compiled for.
template <class F, class T>
void plain_loop(void* out, const void* a, const void* b, const void* c, int64_t count) {
  using Domain = typename F::template Domain<T>;
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(F::kArity > 1 ? b : a);
  const auto* z = static_cast<const T*>(F::kArity > 2 ? c : a);
  MOXIE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) {
    const Domain result =
        F::of(static_cast<Domain>(x[i]), static_cast<Domain>(y[i]), static_cast<Domain>(z[i]));
    if constexpr (std::is_same_v<Domain, T>) {
      static_cast<T*>(out)[i] = result;
    } else {
      static_cast<T*>(out)[i] = truncate_to_integer(result);
    }
  }
}

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

// Highway's functions are defined on finite ranges; these extend them to every float.
HWY_INLINE Vector exponential(Vector x) {
  const Floats d;
  const Vector y = hn::Exp(d, hn::Clamp(x, hn::Set(d, -105), hn::Set(d, 100)));
  return hn::IfThenElse(hn::IsNaN(x), x, y);
}

HWY_INLINE Vector logarithm(Vector x) {
  const Floats d;
  const Vector outside = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(hn::Inf(d)), hn::NaN(d));
  const Vector y = hn::IfThenElse(hn::IsInf(x), x, hn::Log(d, x));
  return hn::IfThenElse(hn::Gt(x, hn::Zero(d)), y, outside);
}

HWY_INLINE Vector hyperbolic_tangent(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(Floats(), x));
}

HWY_INLINE Vector logistic(Vector x) {
  const Vector one = hn::Set(Floats(), 1);
  return hn::Div(one, hn::Add(one, exponential(hn::Neg(x))));
}

// x times a rational function of its square, fitted for a relative error of 3.3e-7. Beyond the
// bound, erf rounds to 1.
HWY_INLINE Vector error_function(Vector given) {
  constexpr float kBound = 3.92F;
  constexpr float kNumerator[] = {2.0500876e-06F, 0.000284883452F, 0.00376563698F,
                                  0.052748786F,   0.190406896F,    1.12837915F};
  constexpr float kDenominator[] = {3.80917563e-05F, 0.00116254088F, 0.0149692565F,
                                    0.114109295F,    0.502076459F,   1};
  const Floats d;
  const Vector square = hn::Mul(given, given);
  const Vector y =
      hn::Div(hn::Mul(given, polynomial(kNumerator, square)), polynomial(kDenominator, square));
  const Vector one = hn::CopySign(hn::Set(d, 1), given);
  const auto is_saturated =
      hn::Or(hn::Gt(square, hn::Set(d, kBound * kBound)), hn::Gt(hn::Abs(y), hn::Set(d, 1)));
  return hn::IfThenElse(is_saturated, one, y);
}

// For the cheapest functions, a plain loop spends as long on counting and branching as on them.
template <class F>
void unrolled_loop(void* out, const void* a, const void* b, const void* c, int64_t count) {
  constexpr int64_t kBlock = 4 * hn::MaxLanes(Floats());
  const auto* x = static_cast<const float*>(a);
  const auto* y = static_cast<const float*>(F::kArity > 1 ? b : a);
  const auto* z = static_cast<const float*>(F::kArity > 2 ? c : a);
  auto* result = static_cast<float*>(out);
  for (; count >= kBlock;
       count -= kBlock, x += kBlock, y += kBlock, z += kBlock, result += kBlock) {
    MOXIE_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < kBlock; ++i) result[i] = F::of(x[i], y[i], z[i]);
  }
  if (count > 0) plain_loop<F, float>(result, x, y, z, count);
}

template <Vector (*function)(Vector)>
void vector_loop(void* out, const void* a, const void*, const void*, int64_t count) {
  const Floats d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto* x = static_cast<const float*>(a);
  auto* y = static_cast<float*>(out);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) hn::StoreU(function(hn::LoadU(d, x + i)), d, y + i);
  if (i < count) hn::StoreN(function(hn::LoadN(d, x + i, count - i)), d, y + i, count - i);
}

template <class F, class T>
constexpr FunctionLoop loop_of() {
  constexpr bool kIsExact = std::is_integral_v<typename F::template Domain<int64_t>>;
  if constexpr (kIsExact && std::is_same_v<T, float> && !std::is_same_v<F, Modulo>) {
    return unrolled_loop<F>;
  } else {
    return plain_loop<F, T>;
  }
}

template <class T>
FunctionLoop plain_loop_of(Function function) {
#define MOXIE_LOOP(name, ...) loop_of<name, T>(),
  static constexpr FunctionLoop kLoops[] = {MOXIE_SCALAR_FUNCTIONS(MOXIE_LOOP)};
#undef MOXIE_LOOP
  return kLoops[static_cast<int>(function)];
}

FunctionLoop find_function_loop(Function function, DType type) {
  if (type == DType::kFloat64) return plain_loop_of<double>(function);
  if (type == DType::kInt64) return plain_loop_of<int64_t>(function);
  if (function == Function::kExp) return vector_loop<exponential>;
  if (function == Function::kLog) return vector_loop<logarithm>;
  if (function == Function::kTanh) return vector_loop<hyperbolic_tangent>;
  if (function == Function::kSigmoid) return vector_loop<logistic>;
  if (function == Function::kErf) return vector_loop<error_function>;
  return plain_loop_of<float>(function);
}

template <class F, class T>
void fold(void* totals, int64_t row_step, bool reduces_columns, const void* values, int64_t rows,
          int64_t columns) {
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  // Separate partial results are what lets a row be reduced in vectors.
  constexpr int kPartials = 16;
  for (int64_t row = 0; row < rows; ++row) {
    Total* __restrict total = static_cast<Total*>(totals) + row * row_step;
    const T* __restrict x = static_cast<const T*>(values) + row * columns;
    if (!reduces_columns) {
      for (int64_t i = 0; i < columns; ++i) total[i] = F::template of<Total>(total[i], x[i], 0);
      continue;
    }
    Total result = *total;
    int64_t i = 0;
    if (columns >= 2 * kPartials) {
      Total partials[kPartials];
      for (; i < kPartials; ++i) partials[i] = x[i];
      for (; i + kPartials <= columns; i += kPartials) {
        for (int k = 0; k < kPartials; ++k)
          partials[k] = F::template of<Total>(partials[k], x[i + k], 0);
      }
      for (const Total partial : partials) result = F::template of<Total>(result, partial, 0);
    }
    for (; i < columns; ++i) result = F::template of<Total>(result, x[i], 0);
    *total = result;
  }
}

// The sums of a batch norm: rows that share their totals go through them while those are in
// registers.
void sum_floats(void* totals, int64_t row_step, bool reduces_columns, const void* values,
                int64_t rows, int64_t columns) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  constexpr int64_t kLanes = hn::MaxLanes(wide);
  constexpr int64_t kColumns = 16;
  if (reduces_columns || row_step != 0 || columns % kColumns != 0) {
    return fold<Add, float>(totals, row_step, reduces_columns, values, rows, columns);
  }
  for (int64_t first = 0; first < columns; first += kColumns) {
    double* const total = static_cast<double*>(totals) + first;
    const float* x = static_cast<const float*>(values) + first;
    hn::Vec<decltype(wide)> sums[kColumns / kLanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kColumns; i += kLanes) sums[i / kLanes] = hn::LoadU(wide, total + i);
    for (int64_t row = 0; row < rows; ++row, x += columns) {
      __builtin_prefetch(x + 2 * rows * columns);
#pragma GCC unroll 8
      for (int64_t i = 0; i < kColumns; i += kLanes) {
        sums[i / kLanes] = hn::Add(sums[i / kLanes], hn::PromoteTo(wide, hn::LoadU(narrow, x + i)));
      }
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < kColumns; i += kLanes) hn::StoreU(sums[i / kLanes], wide, total + i);
  }
}

template <class T>
ReductionLoop fold_of(Reduction reduction) {
  if (reduction == Reduction::kSum) return fold<Add, T>;
  if (reduction == Reduction::kProduct) return fold<Multiply, T>;
  return reduction == Reduction::kMaximum ? fold<Maximum, T> : fold<Minimum, T>;
}

ReductionLoop find_reduction_loop(Reduction reduction, DType type) {
  if (type == DType::kFloat32 && reduction == Reduction::kSum) return sum_floats;
  if (type == DType::kFloat32) return fold_of<float>(reduction);
  return type == DType::kFloat64 ? fold_of<double>(reduction) : fold_of<int64_t>(reduction);
}

void stream_bytes(std::byte* to, const std::byte* from, int64_t bytes) {
  const hn::ScalableTag<uint8_t> d;
  for (int64_t i = 0; i < bytes; i += static_cast<int64_t>(hn::Lanes(d))) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + i)), d,
               reinterpret_cast<uint8_t*>(to + i));
  }
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(find_function_loop);
HWY_EXPORT(find_reduction_loop);
HWY_EXPORT(stream_bytes);

void stream(std::byte* to, const std::byte* from, int64_t bytes) {
  if ((reinterpret_cast<uintptr_t>(to) | bytes) % kBufferAlignment == 0) {
    HWY_DYNAMIC_DISPATCH(stream_bytes)(to, from, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

void finish_streaming() { hwy::FlushStream(); }

FunctionLoop function_loop(Function function, DType compute_type) {
  return HWY_DYNAMIC_DISPATCH(find_function_loop)(function, compute_type);
}

ReductionLoop reduction_loop(prim::Reduction reduction, DType compute_type) {
  return HWY_DYNAMIC_DISPATCH(find_reduction_loop)(reduction, compute_type);
}

}  // namespace moxie::cpu
#endif
