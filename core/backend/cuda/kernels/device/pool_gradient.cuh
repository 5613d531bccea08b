// Sums the shares of input 0 that the windows over a pixel give it. For a maximum, inputs 1 and 2
// are the data and the pooling's output.
#include "pooling.cuh"

// A bit for each lane where they are equal.
template <int kLanes>
__device__ int matches(const Values<kLanes>& a, const Values<kLanes>& b) {
  int bits = 0;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) bits |= (a.lanes[i] == b.lanes[i]) << i;
  return bits;
}

// A bit for each lane where the pixel is the window's first maximum.
template <int kLanes>
__device__ int first_maxima(const Parameters& p, const Place& pixel, const Place& window) {
  const Values<kLanes> maxima(p.inputs[2] + p.geometry.in_windows(window));
  const Int own = p.geometry.in_data(pixel);
  int bits = matches(Values<kLanes>(p.inputs[1] + own), maxima);
  p.geometry.for_data_under(window, [&](const Place& at) {
    if (bits == 0 || p.geometry.in_data(at) == own) return false;
    bits &= ~matches(Values<kLanes>(p.inputs[1] + p.geometry.in_data(at)), maxima);
    return true;
  });
  return bits;
}

template <int kLanes>
__device__ Values<kLanes> make(const Parameters& p, const Place& pixel) {
  Values<kLanes> totals;
  p.geometry.for_windows_over(pixel, [&](const Place& window) {
    const Values<kLanes> gradient(p.inputs[0] + p.geometry.in_windows(window));
    const int bits = kIsMaximum ? first_maxima<kLanes>(p, pixel, window) : -1;
    const T weight = kIsMaximum ? 1 : weight_of(p, window);
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      if (bits >> i & 1) totals.lanes[i] += gradient.lanes[i] * weight;
    }
    return true;
  });
  return totals;
}
