// A window that slides over three axes, of which the missing ones have extent 1.

// The indices from `first` to before `end`.
struct Range {
  Int first;
  Int end;
};

struct Axis {
  Word data_extent;
  Word data_stride;
  Word window_count;
  Word window_stride;  // in a tensor with an element for each position of the window
  Word kernel;
  Word dilation;
  Word pad;
  Divisor stride;

  __device__ Int start(Int window) const { return window * Int(stride.value) - Int(pad); }
  __device__ Int inside(Int index) const { return index < 0 ? 0 : lesser(index, Int(data_extent)); }
  // The data under a window that is not dilated.
  __device__ Range under(Int window) const {
    return {inside(start(window)), inside(start(window) + Int(kernel))};
  }
  // The windows whose span has this index of the data.
  __device__ Range over(Int index) const {
    const Int past = index + Int(pad) - (Int(kernel) - 1) * Int(dilation) - 1;
    return {past < 0 ? 0 : stride.quotient(past) + 1,
            lesser(stride.quotient(index + Int(pad)) + 1, Int(window_count))};
  }
};

// Where a thread's element is: the offsets of its plane in the two kinds of tensor, and its
// indices.
struct Place {
  Int data_plane;
  Int window_plane;
  Int z, y, x;
};

struct Geometry {
  Axis depth, height, width;
  Positions positions;

  __device__ Place place(Int position) const {
    Int offsets[5] = {};
    positions.advance(position, offsets);
    return {offsets[0], offsets[1], offsets[2], offsets[3], offsets[4]};
  }
  __device__ Int in_data(const Place& at) const {
    return at.data_plane + at.z * Int(depth.data_stride) + at.y * Int(height.data_stride) +
           at.x * Int(width.data_stride);
  }
  __device__ Int in_windows(const Place& at) const {
    return at.window_plane + at.z * Int(depth.window_stride) + at.y * Int(height.window_stride) +
           at.x * Int(width.window_stride);
  }

  // These visit places of the same plane in row-major order, for as long as `visit` returns true.
  template <class Visit>
  __device__ void for_data_under(const Place& window, Visit visit) const {
    for_each(window, depth.under(window.z), height.under(window.y), width.under(window.x), visit);
  }
  template <class Visit>
  __device__ void for_windows_over(const Place& data, Visit visit) const {
    for_each(data, depth.over(data.z), height.over(data.y), width.over(data.x), visit);
  }

  template <class Visit>
  __device__ static void for_each(Place at, Range zs, Range ys, Range xs, Visit visit) {
#pragma unroll 1
    for (at.z = zs.first; at.z < zs.end; ++at.z) {
#pragma unroll 1
      for (at.y = ys.first; at.y < ys.end; ++at.y) {
#pragma unroll 1
        for (at.x = xs.first; at.x < xs.end; ++at.x) {
          if (!visit(at)) return;
        }
      }
    }
  }
};
