// Winograd's minimal filtering for 3x3 convolutions of stride 1 (Lavin and Gray, 2016). A tile of
// m x m outputs takes (m + 2)^2 products for each pair of channels, in place of 9 m^2.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"
#include "base/settings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/winograd.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

using Pass = ConvolutionProblem::Pass;

HWY_INLINE Vector times(float factor, Vector x) { return hn::Mul(hn::Set(Floats(), factor), x); }
HWY_INLINE Vector times_plus(float factor, Vector x, Vector y) {
  return hn::MulAdd(hn::Set(Floats(), factor), x, y);
}

// The three one-dimensional transforms of F(2, 3), on the points 0, 1, -1 and infinity.
struct TwoOutputs {
  static constexpr int kOutputs = 2;
  static constexpr int kPoints = 4;

  static HWY_INLINE void data(const Vector* d, Vector* t) {
    t[0] = hn::Sub(d[0], d[2]);
    t[1] = hn::Add(d[1], d[2]);
    t[2] = hn::Sub(d[2], d[1]);
    t[3] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void weights(const Vector* g, Vector* u) {
    const Vector even = hn::Add(g[0], g[2]);
    u[0] = g[0];
    u[1] = times(0.5F, hn::Add(even, g[1]));
    u[2] = times(0.5F, hn::Sub(even, g[1]));
    u[3] = g[2];
  }
  static HWY_INLINE void output(const Vector* m, Vector* y) {
    y[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
    y[1] = hn::Add(m[3], hn::Sub(m[1], m[2]));
  }
};

// F(4, 3), on 0, a, -a, b, -b and infinity. These points lose fewer digits than the usual 1 and 2.
struct FourOutputs {
  static constexpr int kOutputs = 4;
  static constexpr int kPoints = 6;
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kA2 = kA * kA;
  static constexpr float kB2 = kB * kB;

  static HWY_INLINE void data(const Vector* d, Vector* t) {
    const auto pair = [&](float point, float other_squared, Vector* out) HWY_ATTR {
      const Vector even = times_plus(-other_squared, d[2], d[4]);
      const Vector odd = times_plus(-other_squared, d[1], d[3]);
      out[0] = times_plus(point, odd, even);
      out[1] = times_plus(-point, odd, even);
    };
    t[0] = times_plus(kA2 * kB2, d[0], times_plus(-(kA2 + kB2), d[2], d[4]));
    pair(kA, kB2, t + 1);
    pair(kB, kA2, t + 3);
    t[5] = times_plus(kA2 * kB2, d[1], times_plus(-(kA2 + kB2), d[3], d[5]));
  }
  static HWY_INLINE void weights(const Vector* g, Vector* u) {
    const auto pair = [&](float point, float scale, Vector* out) HWY_ATTR {
      const Vector even = times_plus(point * point, g[2], g[0]);
      out[0] = times(scale, times_plus(point, g[1], even));
      out[1] = times(scale, times_plus(-point, g[1], even));
    };
    u[0] = times(1 / (kA2 * kB2), g[0]);
    pair(kA, 1 / (2 * kA2 * (kA2 - kB2)), u + 1);
    pair(kB, 1 / (2 * kB2 * (kB2 - kA2)), u + 3);
    u[5] = g[2];
  }
  static HWY_INLINE void output(const Vector* m, Vector* y) {
    const Vector sum_a = hn::Add(m[1], m[2]);
    const Vector sum_b = hn::Add(m[3], m[4]);
    const Vector difference_a = hn::Sub(m[1], m[2]);
    const Vector difference_b = hn::Sub(m[3], m[4]);
    y[0] = hn::Add(m[0], hn::Add(sum_a, sum_b));
    y[1] = times_plus(kA, difference_a, times(kB, difference_b));
    y[2] = times_plus(kA2, sum_a, times(kB2, sum_b));
    y[3] = times_plus(kA2 * kA, difference_a, times_plus(kB2 * kB, difference_b, m[5]));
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

// A forward convolution. A data gradient is one too, with the weights flipped and transposed.
struct Problem {
  explicit Problem(const ConvolutionProblem& given)
      : is_adjoint(given.pass == Pass::kDataGradient),
        input(is_adjoint ? given.output : given.data),
        output(is_adjoint ? given.data : given.output),
        pad_top(is_adjoint ? 2 - given.window.pad[0] : given.window.pad[0]),
        pad_left(is_adjoint ? 2 - given.window.pad[1] : given.window.pad[1]),
        epilogue(given.epilogue) {}

  bool is_adjoint;
  Shape input;
  Shape output;
  int64_t pad_top;
  int64_t pad_left;
  prim::Epilogue epilogue;
};

// Lays out transformed weights as [panel][point][input channel][width of the panel].
template <class F>
class WeightTransform final : public Kernel {
 public:
  explicit WeightTransform(const Problem& problem)
      : depth_(problem.input[1]), panels_{problem.output[1]}, is_adjoint_(problem.is_adjoint) {}

  void run(const KernelArguments& arguments) const override {
    parallel_items(panels_.count(), task_count(panels_.count() * depth_, 256),
                   [&](int64_t panel, int) HWY_ATTR {
                     transform(arguments.input<float>(0), arguments.output<float>(), panel);
                   });
  }
  std::string name() const override { return "transform weights"; }

 private:
  void transform(const float* weights, float* packed, int64_t panel) const {
    const int64_t width = panels_.width(panel);
    const int64_t first = panel * kPanelWidth;
    packed += first * depth_ * F::kPoints * F::kPoints;
    HWY_ALIGN float taps[9][kPanelWidth] = {};
    for (int64_t c = 0; c < depth_; ++c) {
      for (int64_t k = 0; k < std::min(width, panels_.channels - first); ++k) {
        const int64_t filter =
            is_adjoint_ ? c * panels_.channels + first + k : (first + k) * depth_ + c;
        for (int tap = 0; tap < 9; ++tap)
          taps[is_adjoint_ ? 8 - tap : tap][k] = weights[filter * 9 + tap];
      }
      for (int64_t k = 0; k < width; k += kLanes) {
        transform_square<3, F::kPoints, F::weights>(
            [&](int y, int x) HWY_ATTR { return hn::Load(Floats(), &taps[y * 3 + x][k]); },
            [&](int y, int x, Vector u) HWY_ATTR {
              hn::StoreU(u, Floats(), packed + ((y * F::kPoints + x) * depth_ + c) * width + k);
            });
      }
    }
  }

  int64_t depth_;
  Panels panels_;
  bool is_adjoint_;
};

template <int R, int V>
struct Product {
  static void run(const float* data, int64_t stride, int64_t depth, const float* panel,
                  float* products, Lookahead& lookahead) {
    const float* rows[R];
    for (int r = 0; r < R; ++r) rows[r] = data + r * stride;
    Lookahead ahead = lookahead;
    Accumulators<R, V> block;
    block.clear();
    block.add(rows, 0, depth, panel, ahead);
    block.for_each([&](Vector sum, int r, int v) HWY_ATTR {
      hn::StoreU(sum, Floats(), products + r * kPanelWidth + v * kLanes);
    });
    lookahead = ahead;
  }
};

// Takes a batch of tiles through all three stages while they are in the cache: transform the data,
// and then for each panel of output channels multiply at every point, and transform back.
template <class F>
class WinogradKernel final : public Kernel {
 public:
  explicit WinogradKernel(const Problem& problem)
      : problem_(problem),
        depth_(problem.input[1]),
        stride_(round_up(depth_, kLanes)),
        panels_{problem.output[1]},
        tiles_across_(ceil_div(problem.output[3], F::kOutputs)),
        tiles_per_image_(tiles_across_ * ceil_div(problem.output[2], F::kOutputs)),
        tiles_(tiles_per_image_ * problem.output[0]) {
    // Every batch reads all the weights, so large weights call for large batches.
    const int64_t wanted = std::clamp<int64_t>(panels_.channels / 4, 24, 72);
    batches_ = ceil_div(tiles_, wanted);
    const int64_t threads = thread_count();
    if (batches_ > 1) batches_ = std::min(round_up(batches_, threads), ceil_div(tiles_, 2 * kRows));
    batch_size_ = ceil_div(tiles_, batches_);
    if (batches_ > 2 * threads) batch_size_ = round_up(batch_size_, kRows);
    batches_ = ceil_div(tiles_, batch_size_);
    // With too few batches, tasks also share out the panels, each transforming the data for itself.
    shares_ = std::min(ceil_div(threads, batches_), panels_.count());
    tasks_ = task_count(batches_ * shares_, 1);
  }

  void run(const KernelArguments& arguments) const override {
    parallel_items(batches_ * shares_, tasks_, [&](int64_t item, int task) HWY_ATTR {
      auto* const data = reinterpret_cast<float*>(arguments.scratch + task * task_bytes());
      float* const products = data + kPoints * data_step();
      const int64_t first = item / shares_ * batch_size_;
      const int64_t count = std::min(batch_size_, tiles_ - first);
      for (int64_t i = 0; i < count; ++i) {
        transform_data(arguments.input<float>(0), locate(first + i), data + i * stride_);
      }
      const Finisher finisher(problem_.epilogue, arguments);
      const int64_t share = item % shares_;
      for (int64_t panel = panels_.count() * share / shares_;
           panel < panels_.count() * (share + 1) / shares_; ++panel) {
        multiply(data, arguments.input<float>(1), panel, count, products);
        for (int64_t i = 0; i < count; ++i) {
          transform_products(products + i * kPanelWidth, locate(first + i), panel, finisher);
        }
      }
    });
  }

  std::string name() const override {
    return fmt::format("convolution (Winograd {0}x{0})", F::kOutputs);
  }
  int64_t scratch_bytes() const override { return tasks_ * task_bytes(); }

 private:
  static constexpr int kPoints = F::kPoints * F::kPoints;

  // A tile's first output.
  struct Place {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  // From one point's matrix to the next. An odd number of cache lines spreads them over the sets.
  static int64_t spread(int64_t floats) { return (ceil_div(floats, 16) | 1) * 16; }
  int64_t data_step() const { return spread(batch_size_ * stride_); }
  int64_t product_step() const { return spread(batch_size_ * kPanelWidth); }
  int64_t task_bytes() const {
    return kPoints * (data_step() + product_step()) * int64_t{sizeof(float)};
  }

  Place locate(int64_t tile) const {
    const int64_t within = tile % tiles_per_image_;
    return {tile / tiles_per_image_, within / tiles_across_ * F::kOutputs,
            within % tiles_across_ * F::kOutputs};
  }

  void transform_data(const float* input, Place place, float* data) const {
    const int64_t height = problem_.input[2];
    const int64_t width = problem_.input[3];
    const int64_t depth = depth_;
    const int64_t top = place.y - problem_.pad_top;
    const int64_t left = place.x - problem_.pad_left;
    const int64_t step = data_step();
    const float* pixels[F::kPoints][F::kPoints];
    for (int y = 0; y < F::kPoints; ++y) {
      for (int x = 0; x < F::kPoints; ++x) {
        const bool inside = top + y >= 0 && top + y < height && left + x >= 0 && left + x < width;
        pixels[y][x] = inside
                           ? input + ((place.image * height + top + y) * width + left + x) * depth
                           : zeros_.data();
      }
    }
    for (int64_t next = 0; next < depth; next += kLanes) {
      // A last, partial vector overlaps the one before.
      const int64_t c = std::min(next, depth - kLanes);
      transform_square<F::kPoints, F::kPoints, F::data>(
          [&](int y, int x) HWY_ATTR { return hn::LoadU(Floats(), pixels[y][x] + c); },
          [&](int y, int x, Vector t)
              HWY_ATTR { hn::StoreU(t, Floats(), data + (y * F::kPoints + x) * step + c); });
    }
  }

  void multiply(const float* data, const float* weights, int64_t panel, int64_t tiles,
                float* products) const {
    const int64_t width = panels_.width(panel);
    const int64_t groups = ceil_div(tiles, kRows);
    const int64_t size = depth_ * width;
    weights += panel * kPanelWidth * depth_ * kPoints;
    // Groups are as even as can be: a small one could not keep the multipliers busy.
    const int64_t small = tiles / groups;
    const int64_t large_groups = tiles % groups;
    const auto of_small = block_function<Product>(small, width / kLanes);
    const auto of_large =
        block_function<Product>(large_groups > 0 ? small + 1 : small, width / kLanes);
    const int64_t step =
        Lookahead::over(weights, size * int64_t{sizeof(float)}, groups * depth_).step;
    for (int point = 0; point < kPoints; ++point, weights += size) {
      Lookahead ahead{reinterpret_cast<const char*>(weights + size), step};
      for (int64_t group = 0, row = 0; group < groups; row += small + (group++ < large_groups)) {
        (group < large_groups ? of_large : of_small)(
            data + point * data_step() + row * stride_, stride_, depth_, weights,
            products + point * product_step() + row * kPanelWidth, ahead);
      }
    }
  }

  void transform_products(const float* products, Place place, int64_t panel,
                          const Finisher& shared) const {
    const Finisher finisher = shared;
    const int64_t height = problem_.output[2];
    const int64_t width = problem_.output[3];
    const int64_t channels = panels_.channels;
    const int64_t step = product_step();
    const int64_t first = panel * kPanelWidth;
    const int64_t corner = ((place.image * height + place.y) * width + place.x) * channels;
    for (int64_t k = first; k < first + panels_.width(panel); k += kLanes) {
      const Vector bias = finisher.bias_at(k, channels - k);
      transform_square<F::kPoints, F::kOutputs, F::output>(
          [&](int y, int x) HWY_ATTR {
            return hn::LoadU(Floats(), products + (y * F::kPoints + x) * step + k - first);
          },
          [&](int y, int x, Vector sum) HWY_ATTR {
            if (place.y + y >= height || place.x + x >= width) return;
            finisher.store(hn::Add(sum, bias), corner + (y * width + x) * channels + k,
                           channels - k);
          });
    }
  }

  Problem problem_;
  int64_t depth_;
  int64_t stride_;  // between tiles in the transformed data
  Panels panels_;
  int64_t tiles_across_;
  int64_t tiles_per_image_;
  int64_t tiles_;
  int64_t batches_;
  int64_t batch_size_;
  int64_t shares_;
  int tasks_;
  std::vector<float> zeros_ = std::vector<float>(depth_);
};

template <class F>
void plan_with(const Problem& problem, KernelPlan& plan) {
  use_channels_last(problem.epilogue, plan);
  const int64_t floats =
      Panels{problem.output[1]}.padded_channels() * problem.input[1] * F::kPoints * F::kPoints;
  plan.packings.push_back(
      {1,
       {std::make_shared<WeightTransform<F>>(problem), floats * int64_t{sizeof(float)},
        fmt::format("Winograd {} adjoint {}", F::kOutputs, problem.is_adjoint)}});
  plan.kernel = std::make_shared<WinogradKernel<F>>(problem);
}

void plan_winograd(const ConvolutionProblem& given, bool large_tiles, KernelPlan& plan) {
  const Problem problem(given);
  large_tiles ? plan_with<FourOutputs>(problem, plan) : plan_with<TwoOutputs>(problem, plan);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_winograd);

bool plan_winograd_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  // With fewer channels the transforms cost more than the products save. The data transform also
  // needs one whole vector of them.
  constexpr int64_t kFewestChannels = 16;
  // Weights that change on every run must be transformed on every run.
  constexpr int64_t kPixelsThatRepayTransforming = 512;
  const prim::Window& window = problem.window;
  const Dims ones{1, 1};
  if (problem.pass == ConvolutionProblem::Pass::kWeightGradient || problem.groups != 1 ||
      window.kernel != Dims{3, 3} || window.stride != ones || window.dilation != ones ||
      std::min(problem.data[1], problem.output[1]) < kFewestChannels) {
    return false;
  }
  const Shape& output = plan.outputs[0].shape;
  const int64_t side = std::min(output[2], output[3]);
  if (side < 4 ||
      (!plan.is_stable[1] && output.count() / output[1] < kPixelsThatRepayTransforming)) {
    return false;
  }
  // Large tiles quadruple the weights, which a small image does not repay. The batch size has no
  // say, so that all batch sizes share one packed copy.
  HWY_DYNAMIC_DISPATCH(plan_winograd)(problem, side >= 12, plan);
  return true;
}

}  // namespace moxie::cpu
#endif
