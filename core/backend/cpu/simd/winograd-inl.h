// Winograd's minimal filtering (Lavin and Gray, 2016). For a kernel of r x r and stride 1, a tile
// of m x m outputs takes (m + r - 1)^2 products for each pair of channels, in place of (m r)^2.
// Highway includes this once for each target.
#if defined(MOXIE_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_WINOGRAD_INL_H
#undef MOXIE_WINOGRAD_INL_H
#else
#define MOXIE_WINOGRAD_INL_H
#endif

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

HWY_INLINE Vector times(float factor, Vector x) {
  return factor == 1 ? x : hn::Mul(hn::Set(Floats(), factor), x);
}
HWY_INLINE Vector times_plus(float factor, Vector x, Vector y) {
  return factor == 1 ? hn::Add(x, y) : hn::MulAdd(hn::Set(Floats(), factor), x, y);
}

// The points are 0, pairs of opposite numbers, and infinity. Each has a scale, the inverse of the
// product of its distances to the others.
struct FourPoints {
  static constexpr std::array kPairs{1.0F};
  static constexpr std::array kScales{1.0F, 0.5F, 0.5F, 1.0F};

  static HWY_INLINE void data(const Vector* d, Vector* t) {
    t[0] = hn::Sub(d[0], d[2]);
    t[1] = hn::Add(d[1], d[2]);
    t[2] = hn::Sub(d[2], d[1]);
    t[3] = hn::Sub(d[3], d[1]);
  }
};

// These lose fewer digits than the usual 1 and 2.
struct SixPoints {
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kA2 = kA * kA;
  static constexpr float kB2 = kB * kB;
  static constexpr float kScaleA = 1 / (2 * kA2 * (kA2 - kB2));
  static constexpr float kScaleB = 1 / (2 * kB2 * (kB2 - kA2));
  static constexpr std::array kPairs{kA, kB};
  static constexpr std::array kScales{1 / (kA2 * kB2), kScaleA, kScaleA, kScaleB, kScaleB, 1.0F};

  static HWY_INLINE void data(const Vector* d, Vector* t) {
    const auto pair = [&](float point, float other_squared, Vector* out) HWY_ATTR {
      const Vector even = times_plus(-other_squared, d[2], d[4]);
      const Vector odd = times_plus(-other_squared, d[1], d[3]);
      out[0] = times_plus(point, odd, even);
      out[1] = hn::NegMulAdd(hn::Set(Floats(), point), odd, even);
    };
    t[0] = times_plus(kA2 * kB2, d[0], times_plus(-(kA2 + kB2), d[2], d[4]));
    pair(kA, kB2, t + 1);
    pair(kB, kA2, t + 3);
    t[5] = times_plus(kA2 * kB2, d[1], times_plus(-(kA2 + kB2), d[3], d[5]));
  }
};

// The one-dimensional transforms for a kernel of R taps.
template <class Points, int R>
struct Filtering : Points {
  static constexpr int kTaps = R;
  static constexpr int kPoints = Points::kScales.size();
  static constexpr int kOutputs = kPoints - R + 1;

  // The polynomial with these N coefficients, at every point.
  template <int N>
  static HWY_INLINE void evaluate(const Vector* c, Vector* values) {
    values[0] = c[0];
    values[kPoints - 1] = c[N - 1];
#pragma GCC unroll 2
    for (int pair = 0; pair < kPoints / 2 - 1; ++pair) {
      const float x = Points::kPairs[pair];
      Vector parts[2] = {c[(N - 1) / 2 * 2], c[N / 2 * 2 - 1]};  // even and odd
#pragma GCC unroll 3
      for (int i = N - 3; i >= 0; --i) parts[i % 2] = times_plus(x * x, parts[i % 2], c[i]);
      values[2 * pair + 1] = times_plus(x, parts[1], parts[0]);
      values[2 * pair + 2] = hn::NegMulAdd(hn::Set(Floats(), x), parts[1], parts[0]);
    }
  }

  // The transpose of `evaluate`.
  template <int N>
  static HWY_INLINE void collect(const Vector* values, Vector* c) {
#pragma GCC unroll 2
    for (int pair = 0; pair < kPoints / 2 - 1; ++pair) {
      const Vector parts[2] = {hn::Add(values[2 * pair + 1], values[2 * pair + 2]),
                               hn::Sub(values[2 * pair + 1], values[2 * pair + 2])};
      float power = 1;
#pragma GCC unroll 5
      for (int i = 0; i < N; power *= Points::kPairs[pair], ++i) {
        const bool has_end = i == 0 || i == N - 1;
        c[i] = pair > 0  ? times_plus(power, parts[i % 2], c[i])
               : has_end ? times_plus(power, parts[i % 2], values[i == 0 ? 0 : kPoints - 1])
                         : times(power, parts[i % 2]);
      }
    }
  }

  static HWY_INLINE Vector scaled(int y, int x, Vector value) {
    return times(Points::kScales[y] * Points::kScales[x], value);
  }
};

// Applies a transform of kIn values to kOut along both axes of a square.
template <int kIn, int kOut, void (*transform)(const Vector*, Vector*), class Load, class Store>
HWY_INLINE void transform_square(const Load& load, const Store& store) {
  Vector halfway[kIn][kOut];
#pragma GCC unroll 6
  for (int y = 0; y < kIn; ++y) {
    Vector row[kIn];
#pragma GCC unroll 6
    for (int x = 0; x < kIn; ++x) row[x] = load(y, x);
    transform(row, halfway[y]);
  }
#pragma GCC unroll 6
  for (int x = 0; x < kOut; ++x) {
    Vector column[kIn];
    Vector result[kOut];
#pragma GCC unroll 6
    for (int y = 0; y < kIn; ++y) column[y] = halfway[y][x];
    transform(column, result);
#pragma GCC unroll 6
    for (int y = 0; y < kOut; ++y) store(y, x, result[y]);
  }
}

// From one point's matrix to the next. An odd number of cache lines spreads them over the sets.
inline int64_t spread(int64_t floats) { return (ceil_div(floats, kLineFloats) | 1) * kLineFloats; }

// Walks over the tiles of a batch of outputs.
struct TileCursor {
  TileCursor(const Shape& output, int64_t side, int64_t tile)
      : side(side), height(output[2]), width(output[3]) {
    const int64_t across = ceil_div(width, side);
    const int64_t down = ceil_div(height, side);
    image = tile / across / down;
    y = tile / across % down * side;
    x = tile % across * side;
  }

  static int64_t count(const Shape& output, int64_t side) {
    return output[0] * ceil_div(output[2], side) * ceil_div(output[3], side);
  }

  void advance() {
    x += side;
    if (x < width) return;
    x = 0;
    y += side;
    if (y < height) return;
    y = 0;
    ++image;
  }

  int64_t side, height, width;
  int64_t image, y, x;  // of the tile's first output
};

// Brings the part of a tensor that belongs to some tiles into the cache, a little with each call.
// Otherwise memory is idle during the products, and the multipliers during the transforms.
class TileFetcher {
 public:
  // `grid` is the shape that is cut into tiles of that side.
  TileFetcher(const float* tensor, const Shape& shape, const Shape& grid, int64_t side, Range tiles,
              int64_t calls) {
    // A row of tiles is fetched whole, so it must be small beside the cache.
    constexpr int64_t kLongestRow = 16 << 10;
    if (!tensor || side * shape[3] * shape[1] > kLongestRow) return;
    const int64_t count = TileCursor::count(grid, side);
    const int64_t share = shape.count() / count;
    const int64_t across = ceil_div(grid[3], side);
    next_ = tensor + std::min(tiles.first + across, count) * share;
    lines_ = ceil_div((std::min(tiles.last + across, count) * share - (next_ - tensor)),
                      calls * kLineFloats);
  }

  HWY_INLINE void fetch() {
    for (int64_t i = 0; i < lines_; ++i, next_ += kLineFloats) __builtin_prefetch(next_, 0, 2);
  }

 private:
  const float* next_ = nullptr;
  int64_t lines_ = 0;
};

// The pixels of a square of an image, with zeros for those outside it.
template <int kSide>
struct Square {
  HWY_INLINE Square(const float* images, const Shape& shape, int64_t image, int64_t top,
                    int64_t left, const float* zeros) {
    const int64_t channels = shape[1];
    const int64_t height = shape[2];
    const int64_t width = shape[3];
#pragma GCC unroll 6
    for (int y = 0; y < kSide; ++y) {
      const int64_t line = ((image * height + top + y) * width + left) * channels;
      const auto reach = static_cast<uint64_t>(top + y >= 0 && top + y < height ? width : 0);
#pragma GCC unroll 6
      for (int x = 0; x < kSide; ++x) {
        pixels[y][x] =
            static_cast<uint64_t>(left + x) < reach ? images + line + x * channels : zeros;
      }
    }
  }

  const float* pixels[kSide][kSide];
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
