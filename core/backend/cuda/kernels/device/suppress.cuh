// Greedy suppression of boxes. A block takes one set of them: for each box that is still flagged,
// its threads share out the later ones.
#include "functions.cuh"

struct Box {
  T left, top, right, bottom;
};

struct Parameters {
  const Box* boxes;
  const Word* groups;
  const Word* takes_part;
  Word* flags;
  Word count;
  Word limit;
  Word at_threshold;
  double threshold;
  double margin;
};

__device__ inline T area_of(const Box& box, T margin) {
  const T width = box.right - box.left + margin;
  const T height = box.bottom - box.top + margin;
  return multiply(width < 0 ? 0 : width, height < 0 ? 0 : height);
}

__device__ inline T overlap_of(const Box& a, const Box& b, T margin) {
  const auto greater = [](T x, T y) { return x > y ? x : y; };
  const T both = area_of({greater(a.left, b.left), greater(a.top, b.top), lesser(a.right, b.right),
                          lesser(a.bottom, b.bottom)},
                         margin);
  return both / (area_of(a, margin) + area_of(b, margin) - both);
}

KERNEL {
  const Word first = blockIdx.x * p.count;
  const Word end = first + p.count;
  for (Word i = first + threadIdx.x; i < end; i += blockDim.x) p.flags[i] = p.takes_part[i] != 0;
  __syncthreads();
  Word best = first;
  for (Word wanted = p.limit; best < end && wanted > 0; ++best) {
    if (!p.flags[best]) continue;
    --wanted;
#pragma unroll 1
    for (Word i = best + 1 + threadIdx.x; i < end; i += blockDim.x) {
      if (!p.flags[i] || p.groups[i] != p.groups[best]) continue;
      const T overlap = overlap_of(p.boxes[best], p.boxes[i], p.margin);
      if (p.at_threshold ? overlap >= T(p.threshold) : overlap > T(p.threshold)) p.flags[i] = 0;
    }
    __syncthreads();
  }
  for (Word i = best + threadIdx.x; i < end; i += blockDim.x) p.flags[i] = 0;
}
