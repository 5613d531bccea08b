// Input 0 at the first place under each window where input 1 has the window's value of input 2.
#include "pooling.cuh"

template <int kLanes>
__device__ Values<kLanes> make(const Parameters& p, const Place& window) {
  const Values<kLanes> maxima(p.inputs[2] + p.geometry.in_windows(window));
  Values<kLanes> selection;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    p.geometry.for_data_under(window, [&](const Place& at) {
      const Int offset = p.geometry.in_data(at) + i;
      if (convert<T>(p.inputs[1][offset]) != maxima.lanes[i]) return true;
      selection.lanes[i] = convert<T>(p.inputs[0][offset]);
      return false;
    });
  }
  return selection;
}
