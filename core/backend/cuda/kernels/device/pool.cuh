// The maximum, or the weighted sum, of input 0 under each window.
#include "pooling.cuh"

template <int kLanes>
__device__ Values<kLanes> make(const Parameters& p, const Place& window) {
  constexpr T kLowest = sizeof(T) == 4 ? -0x1.fffffep127 : -0x1.fffffffffffffp1023;
  Values<kLanes> totals;
#pragma unroll
  for (T& total : totals.lanes) total = kIsMaximum ? kLowest : 0;
  p.geometry.for_data_under(window, [&](const Place& at) {
    const Values<kLanes> x(p.inputs[0] + p.geometry.in_data(at));
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      T& total = totals.lanes[i];
      total = !kIsMaximum ? total + x.lanes[i] : x.lanes[i] > total ? x.lanes[i] : total;
    }
    return true;
  });
  const T weight = kIsMaximum ? 1 : weight_of(p, window);
#pragma unroll
  for (T& total : totals.lanes) total *= weight;
  return totals;
}
