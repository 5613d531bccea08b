// Highway includes this once for each target.
#include_next <hwy/highway.h>

#ifndef HWY_REGISTERS
#define HWY_REGISTERS (HWY_ARCH_ARM_A64 || HWY_TARGET <= HWY_AVX3 ? 32 : 16)
#endif

#if defined(MOXIE_BACKPORTS_HIGHWAY_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_BACKPORTS_HIGHWAY_H
#undef MOXIE_BACKPORTS_HIGHWAY_H
#else
#define MOXIE_BACKPORTS_HIGHWAY_H
#endif

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace hwy::HWY_NAMESPACE {
namespace backports {

template <class D>
HWY_API Vec<D> LoadN(D d, const TFromD<D>* from, size_t count) {
  TFromD<D> lanes[MaxLanes(D())] = {};
  std::copy_n(from, std::min(count, Lanes(d)), lanes);
  return LoadU(d, lanes);
}

template <class D>
HWY_API void StoreN(Vec<D> vector, D d, TFromD<D>* to, size_t count) {
  TFromD<D> lanes[MaxLanes(D())];
  StoreU(vector, d, lanes);
  std::copy_n(lanes, std::min(count, Lanes(d)), to);
}

template <class D>
HWY_API TFromD<D> ReduceSum(D d, Vec<D> vector) {
  return GetLane(SumOfLanes(d, vector));
}

template <class D, class V>
HWY_API Vec<D> ConvertInRangeTo(D d, V vector) {
  return ConvertTo(d, vector);
}

}  // namespace backports
using namespace backports;
}  // namespace hwy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
