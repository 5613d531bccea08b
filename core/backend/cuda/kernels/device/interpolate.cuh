// Bilinear interpolation, as in cpu/simd/regions.cc. A thread takes one channel of one place. In
// the adjoint it owns one channel of one image, and goes through the places in order.
#include "places.cuh"

enum Field { kY, kX, kRows, kColumns, kDownY, kDownX, kAcrossY, kAcrossX };

// The two pixels around a coordinate. One that does not exist is replaced by one that does, with a
// weight of 0.
struct Neighbours {
  Word offsets[2];
  T weights[2];
};

struct Axis {
  Word last;
  Word stride;
  Word repeats;
  Word is_derivative;
  double least;
  double most;

  __device__ bool contains(double at) const { return at >= least && at <= most; }
  // The least or the greatest of (p - origin) * step, for all p that it contains.
  __device__ double projected(double origin, double step, bool is_greatest) const {
    return ((step > 0) == is_greatest ? most - origin : least - origin) * step;
  }

  __device__ Neighbours around(double at) const {
    const Word low = floor(at);
    const T high_weight = is_derivative ? 1 : T(at - floor(at));
    const T total = is_derivative ? 0 : 1;
    const T low_weight = total - high_weight;
    // A NaN beside the point must not reach it.
    if (low >= 0 && low < last) {
      return {{low * stride, (low + (high_weight != 0)) * stride}, {low_weight, high_weight}};
    }
    const Word edge = low < 0 ? 0 : last * stride;
    return {{edge, edge}, {repeats ? total : low < 0 ? high_weight : low_weight, 0}};
  }
};

struct Parameters {
  Places places;
  const T* from;
  T* to;
  Axis vertical;
  Axis horizontal;
};

// Visits four pixels, with their offsets in the image and their weights.
template <class Visit>
__device__ void visit_point(const Parameters& p, double y, double x, T share, Visit visit) {
  if (!p.vertical.contains(y) || !p.horizontal.contains(x)) return;
  const Neighbours rows = p.vertical.around(y);
  const Neighbours columns = p.horizontal.around(x);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    visit(rows.offsets[i / 2] + columns.offsets[i % 2],
          rows.weights[i / 2] * share * columns.weights[i % 2]);
  }
}

// The first of a lattice's rows or columns that may meet the image, or their end. The work is thus
// bounded by the image, however large the lattice.
__device__ inline int reach(const Parameters& p, double count, double y, double x, double step_y,
                            double step_x, bool is_end) {
  const Word end = bounded(count, 0x7FFFFFFF);
  const double square = step_y * step_y + step_x * step_x;
  if (end <= 16 || square == 0) return is_end ? end : 0;
  const double sum =
      p.vertical.projected(y, step_y, is_end) + p.horizontal.projected(x, step_x, is_end);
  return bounded(sum / square + (is_end ? 2 : -1), end);
}

template <class Visit>
__device__ void visit_place(const Parameters& p, Word place, Visit visit) {
  const auto field = [&](Field number) { return p.places.field(number, place); };
  const double y = field(kY);
  const double x = field(kX);
  if constexpr (kFields == 2) {
    visit_point(p, y, x, 1, visit);
  } else {
    const double rows = field(kRows), down_y = field(kDownY), down_x = field(kDownX);
    const double columns = field(kColumns), across_y = field(kAcrossY), across_x = field(kAcrossX);
    const int bottom = reach(p, rows, y, x, down_y, down_x, true);
    const int left = reach(p, columns, y, x, across_y, across_x, false);
    const int right = reach(p, columns, y, x, across_y, across_x, true);
    const T share = 1 / (rows * columns);
#pragma unroll 1
    for (int row = reach(p, rows, y, x, down_y, down_x, false); left < right && row < bottom;
         ++row) {
#pragma unroll 1
      for (int column = left; column < right; ++column) {
        visit_point(p, y + row * down_y + column * across_y, x + row * down_x + column * across_x,
                    share, visit);
      }
    }
  }
}

KERNEL {
  const Places& places = p.places;
  const Word own = thread_number<Word>() / places.channels;
  const Word channel = thread_number<Word>() - own * places.channels;
  const Word image_size = places.height * places.width * places.channels;
  if (own >= (kIsAdjoint ? places.images : places.count)) return;
  if constexpr (kIsAdjoint) {
    T* const image = p.to + own * image_size + channel;
#pragma unroll 1
    for (Word place = 0; place < places.count; ++place) {
      if (places.image_of[place] != own) continue;
      const T value = p.from[place * places.channels + channel];
      visit_place(p, place, [&](Word offset, T weight) {
        if (weight != 0) image[offset] += value * weight;
      });
    }
  } else {
    T total = 0;
    if (places.exists(places.image_of[own])) {
      const T* const image = p.from + places.image_of[own] * image_size + channel;
      visit_place(p, own, [&](Word offset, T weight) { total += image[offset] * weight; });
    }
    p.to[own * places.channels + channel] = total;
  }
}
