// Highway includes this once for each target.
#if defined(MOXIE_POLYNOMIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_POLYNOMIAL_INL_H
#undef MOXIE_POLYNOMIAL_INL_H
#else
#define MOXIE_POLYNOMIAL_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

// The coefficient of the highest power comes first.
template <size_t kCount, class V>
HWY_INLINE V polynomial(const float (&coefficients)[kCount], V x) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<V> d;
  V y = hn::Set(d, coefficients[0]);
#pragma GCC unroll 8
  for (size_t i = 1; i < kCount; ++i) y = hn::MulAdd(y, x, hn::Set(d, coefficients[i]));
  return y;
}

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
