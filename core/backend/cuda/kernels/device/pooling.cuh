// What the kernels of pooling share. Each defines `make`, for kLanes neighbouring channels.
#include "window.cuh"

struct Parameters {
  const E* inputs[3];
  E* result;
  Word counts_data;
  Word counts_padding;
  Geometry geometry;
};

template <int kLanes>
struct Values {
  T lanes[kLanes] = {};

  Values() = default;
  __device__ explicit Values(const E* from) {
    const auto vector = load_vector<kLanes>(from);
#pragma unroll
    for (int i = 0; i < kLanes; ++i) lanes[i] = convert<T>(vector.lanes[i]);
  }
};

// What the sum of a window is multiplied by.
__device__ inline T weight_of(const Parameters& p, const Place& window) {
  const auto counted = [&](const Axis& axis, Int i) {
    const Int padded = lesser(Int(axis.kernel), Int(axis.data_extent + axis.pad) - axis.start(i));
    return T(p.counts_data      ? axis.under(i).end - axis.under(i).first
             : p.counts_padding ? padded
                                : 1);
  };
  const Geometry& g = p.geometry;
  const T count =
      counted(g.depth, window.z) * counted(g.height, window.y) * counted(g.width, window.x);
  return count > 0 ? 1 / count : 0;
}

template <int kLanes>
__device__ Values<kLanes> make(const Parameters& p, const Place& place);

template <int kLanes>
__device__ void write(const Parameters& p, Int position) {
  const Values<kLanes> values = make<kLanes>(p, p.geometry.place(position));
  Vector<E, kLanes> vector;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) vector.lanes[i] = convert<E>(values.lanes[i]);
  store_vector(p.result + position, vector);
}

KERNEL {
  const Int first = thread_number<Int>() * kWidth;
  if (first >= Int(p.geometry.positions.count)) return;
  const auto is_aligned = [](const E* data) { return starts_vector<E, kWidth>(data); };
  if (kWidth == 1 || (is_aligned(p.inputs[0]) && is_aligned(p.inputs[1]) &&
                      is_aligned(p.inputs[2]) && is_aligned(p.result))) {
    return write<kWidth>(p, first);
  }
#pragma unroll 1
  for (int i = 0; i < kWidth; ++i) write<1>(p, first + i);
}
