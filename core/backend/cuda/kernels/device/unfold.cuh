// A thread copies every tap of one window, or if kFolds sums every tap that lies on one pixel.
#include "window.cuh"

struct Parameters {
  const From* from;
  To* to;
  Word tap_stride;
  Geometry geometry;
};

// Where a tap of a window lies in the data, or -1.
__device__ inline Int source(const Axis& axis, Int window, Int tap) {
  const Int index = axis.start(window) + tap * Int(axis.dilation);
  return index >= 0 && index < Int(axis.data_extent) ? index : -1;
}

// Which window has a tap on an index of the data, or -1.
__device__ inline Int window_of(const Axis& axis, Int index, Int tap) {
  const Int distance = index + Int(axis.pad) - tap * Int(axis.dilation);
  if (distance < 0) return -1;
  const Int window = axis.stride.quotient(distance);
  return window * Int(axis.stride.value) == distance && window < Int(axis.window_count) ? window
                                                                                        : -1;
}

KERNEL {
  const Geometry& g = p.geometry;
  const Int position = thread_number<Int>();
  if (position >= Int(g.positions.count)) return;
  const Place own = g.place(position);
  const auto partner = [](const Axis& axis, Int index, Int tap) {
    return kFolds ? window_of(axis, index, tap) : source(axis, index, tap);
  };
  T total = 0;
  Int tap_offset = 0;
  g.for_each(own, {0, Int(g.depth.kernel)}, {0, Int(g.height.kernel)}, {0, Int(g.width.kernel)},
             [&](Place at) {
               at.z = partner(g.depth, own.z, at.z);
               at.y = partner(g.height, own.y, at.y);
               at.x = partner(g.width, own.x, at.x);
               const bool exists = (at.z | at.y | at.x) >= 0;
               if (!kFolds) {
                 p.to[g.in_windows(own) + tap_offset] =
                     exists ? convert<To>(p.from[g.in_data(at)]) : To{};
               } else if (exists) {
                 total += convert<T>(p.from[g.in_windows(at) + tap_offset]);
               }
               tap_offset += Int(p.tap_stride);
               return true;
             });
  if (kFolds) p.to[position] = convert<To>(total);
}
