// Convolutions and their data gradients by Winograd's method.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"
#include "base/settings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/winograd.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

using Pass = ConvolutionProblem::Pass;

// A forward convolution. A data gradient is one too, with the weights flipped and transposed.
struct Problem {
  explicit Problem(const ConvolutionProblem& given)
      : is_adjoint(given.pass == Pass::kDataGradient),
        input(is_adjoint ? given.output : given.data),
        output(is_adjoint ? given.data : given.output),
        pad_top(is_adjoint ? given.window.kernel[0] - 1 - given.window.pad[0]
                           : given.window.pad[0]),
        pad_left(is_adjoint ? given.window.kernel[1] - 1 - given.window.pad[1]
                            : given.window.pad[1]),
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
    constexpr int kTaps = F::kTaps * F::kTaps;
    HWY_ALIGN float taps[kTaps][kPanelWidth] = {};
    for (int64_t c = 0; c < depth_; ++c) {
      for (int64_t k = 0; k < std::min(width, panels_.channels - first); ++k) {
        const int64_t filter =
            is_adjoint_ ? c * panels_.channels + first + k : (first + k) * depth_ + c;
        for (int tap = 0; tap < kTaps; ++tap)
          taps[is_adjoint_ ? kTaps - 1 - tap : tap][k] = weights[filter * kTaps + tap];
      }
      for (int64_t k = 0; k < width; k += kLanes) {
        transform_square<F::kTaps, F::kPoints, F::template evaluate<F::kTaps>>(
            [&](int y, int x) HWY_ATTR { return hn::Load(Floats(), &taps[y * F::kTaps + x][k]); },
            [&](int y, int x, Vector u) HWY_ATTR {
              hn::StoreU(F::scaled(y, x, u), Floats(),
                         packed + ((y * F::kPoints + x) * depth_ + c) * width + k);
            });
      }
    }
  }

  int64_t depth_;
  Panels panels_;
  bool is_adjoint_;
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
        tiles_(TileCursor::count(problem.output, F::kOutputs)) {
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
    // A task keeps to neighbouring batches, since each fetches the data of the next.
    const int64_t runs = std::min<int64_t>(batches_, 16 * int64_t{tasks_});
    parallel_items(runs * shares_, tasks_, [&](int64_t item, int task) HWY_ATTR {
      const Range batches = Range{0, batches_}.part(item / shares_, runs);
      for (int64_t batch = batches.first; batch < batches.last; ++batch) {
        run_batch(arguments, {batch * batch_size_, std::min((batch + 1) * batch_size_, tiles_)},
                  Range{0, panels_.count()}.part(item % shares_, shares_),
                  reinterpret_cast<float*>(arguments.scratch + task * task_bytes()));
      }
    });
  }

  std::string name() const override {
    return fmt::format("convolution (Winograd {0}x{0})", F::kOutputs);
  }
  int64_t scratch_bytes() const override { return tasks_ * task_bytes(); }

 private:
  static constexpr int kPoints = F::kPoints * F::kPoints;

  int64_t data_step() const { return spread(batch_size_ * stride_); }
  int64_t product_step() const { return spread(batch_size_ * kPanelWidth); }
  int64_t task_bytes() const {
    return kPoints * (data_step() + product_step()) * int64_t{sizeof(float)};
  }

  void run_batch(const KernelArguments& arguments, Range tiles, Range panels, float* data) const {
    float* const products = data + kPoints * data_step();
    const TileCursor start(problem_.output, F::kOutputs, tiles.first);
    transform_data(arguments.input<float>(0), start, tiles.size(), data);
    const Finisher finisher(problem_.epilogue, arguments);
    const Range next{tiles.last, tiles.last + batch_size_};
    const int64_t calls = panels.size() * kPoints * ceil_div(tiles.size(), kRows);
    std::array fetchers = {TileFetcher(arguments.input<float>(0), problem_.input, problem_.output,
                                       F::kOutputs, next, calls),
                           TileFetcher(shares_ == 1 ? finisher.output : nullptr, problem_.output,
                                       problem_.output, F::kOutputs, tiles, calls)};
    for (int64_t panel = panels.first; panel < panels.last; ++panel) {
      multiply(data, arguments.input<float>(1), panel, tiles.size(), products, fetchers);
      transform_products(products, start, tiles.size(), panel, finisher);
    }
  }

  void transform_data(const float* input, TileCursor tile, int64_t count, float* data) const {
    const int64_t depth = depth_;
    const int64_t step = data_step();
    for (int64_t i = 0; i < count; ++i, tile.advance(), data += stride_) {
      const Square<F::kPoints> square(input, problem_.input, tile.image, tile.y - problem_.pad_top,
                                      tile.x - problem_.pad_left, zeros_.data());
      for (int64_t next = 0; next < depth; next += kLanes) {
        // A last, partial vector overlaps the one before.
        const int64_t c = std::min(next, depth - kLanes);
        transform_square<F::kPoints, F::kPoints, F::data>(
            [&](int y, int x) HWY_ATTR { return hn::LoadU(Floats(), square.pixels[y][x] + c); },
            [&](int y, int x, Vector t)
                HWY_ATTR { hn::StoreU(t, Floats(), data + (y * F::kPoints + x) * step + c); });
      }
    }
  }

  void multiply(const float* data, const float* weights, int64_t panel, int64_t tiles,
                float* products, std::array<TileFetcher, 2>& fetchers) const {
    const int64_t width = panels_.width(panel);
    const int64_t groups = ceil_div(tiles, kRows);
    const int64_t size = depth_ * width;
    weights += panel * kPanelWidth * depth_ * kPoints;
    // Groups are as even as can be: a small one could not keep the multipliers busy.
    const int64_t small = tiles / groups;
    const int64_t large_groups = tiles % groups;
    const auto of_small = block_function<PlainBlock>(small, width / kLanes);
    const auto of_large =
        block_function<PlainBlock>(large_groups > 0 ? small + 1 : small, width / kLanes);
    const int64_t step =
        Lookahead::over(weights, size * int64_t{sizeof(float)}, groups * depth_).step;
    for (int point = 0; point < kPoints; ++point, weights += size) {
      Lookahead ahead{reinterpret_cast<const char*>(weights + size), step};
      for (int64_t group = 0, row = 0; group < groups; row += small + (group++ < large_groups)) {
        for (TileFetcher& fetcher : fetchers) fetcher.fetch();
        (group < large_groups ? of_large : of_small)(
            data + point * data_step() + row * stride_, stride_, depth_, weights,
            products + point * product_step() + row * kPanelWidth, kPanelWidth, ahead);
      }
    }
  }

  void transform_products(const float* products, TileCursor tile, int64_t count, int64_t panel,
                          const Finisher& finisher) const {
    constexpr int kSide = F::kOutputs;
    const int64_t channels = panels_.channels;
    const int64_t line = tile.width * channels;
    const int64_t step = product_step();
    const int64_t first = panel * kPanelWidth;
    const int64_t last = first + panels_.width(panel);
    for (int64_t i = 0; i < count; ++i, tile.advance(), products += kPanelWidth) {
      const int64_t corner = (tile.image * tile.height + tile.y) * line + tile.x * channels;
      const int64_t rows = std::min<int64_t>(kSide, tile.height - tile.y);
      const int64_t columns = std::min<int64_t>(kSide, tile.width - tile.x);
      for (int64_t k = first; k < last; k += kLanes) {
        const Vector bias = finisher.bias_at(k, channels - k);
        Vector sums[kSide][kSide];
        transform_square<F::kPoints, kSide, F::template collect<kSide>>(
            [&](int y, int x) HWY_ATTR {
              return hn::LoadU(Floats(), products + (y * F::kPoints + x) * step + k - first);
            },
            [&](int y, int x, Vector sum) HWY_ATTR { sums[y][x] = hn::Add(sum, bias); });
        for (int64_t y = 0; y < rows; ++y) {
          const int64_t at = corner + y * line + k;
          if (columns < kSide || channels - k < kLanes) {
            finisher.finish_ragged(sums[y], 1, columns, std::min(kLanes, channels - k), at,
                                   channels);
            continue;
          }
          finisher.finish([&](const auto& visit) HWY_ATTR {
#pragma GCC unroll 4
            for (int x = 0; x < kSide; ++x) visit(sums[y][x], at + x * channels, kLanes);
          });
        }
      }
    }
  }

  Problem problem_;
  int64_t depth_;
  int64_t stride_;  // between tiles in the transformed data
  Panels panels_;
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
  if (given.window.kernel[0] == 5) return plan_with<Filtering<SixPoints, 5>>(problem, plan);
  if (large_tiles) return plan_with<Filtering<SixPoints, 3>>(problem, plan);
  plan_with<Filtering<FourPoints, 3>>(problem, plan);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_winograd);

bool plan_winograd_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (problem.pass == ConvolutionProblem::Pass::kWeightGradient || !suits_winograd(problem)) {
    return false;
  }
  const Shape& output = plan.outputs[0].shape;
  const int64_t pixels = output.count() / output[1];
  // The tiles of a data gradient cover the data, so without padding they mostly multiply zeros.
  if (2 * pixels > 3 * (problem.output.count() / problem.output[1]) ||
      (!plan.is_stable[1] && pixels < kPixelsThatRepayTransforming)) {
    return false;
  }
  // Large tiles quadruple the weights, which a small image does not repay unless they are few. The
  // batch size has no say, so that all batch sizes share one packed copy.
  constexpr int64_t kFewFilterPairs = 128 * 128;
  const bool has_few_weights = problem.weights[0] * problem.weights[1] <= kFewFilterPairs;
  const bool large_tiles = std::min(output[2], output[3]) >= (has_few_weights ? 7 : 12);
  HWY_DYNAMIC_DISPATCH(plan_winograd)(problem, large_tiles, plan);
  return true;
}

}  // namespace moxie::cpu
#endif
