// The gradient of a convolution's weights by Winograd's method: transform the tiles of the data and
// of the output's gradient, sum their products at every point, and transform that back.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"
#include "base/settings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/winograd_gradient.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

template <int R, int V>
struct OuterProducts {
  static void run(const float* left, const float* right, int64_t tiles, float* products) {
    Accumulators<R, V> block;
    block.clear();
    block.add_transposed(left, kPanelWidth, tiles, right);
    block.store(products, kPanelWidth);
  }
};

template <class F>
class GradientKernel final : public Kernel {
 public:
  explicit GradientKernel(const ConvolutionProblem& problem)
      : problem_(problem),
        channels_{problem.data[1]},
        filters_{problem.output[1]},
        tiles_(TileCursor::count(problem.output, F::kOutputs)) {
    // Tasks that share out the tiles need sums of their own. Those that share out the filters each
    // transform the same data.
    parts_ = std::clamp<int64_t>(tiles_ / filters_.channels, 1, thread_count());
    shares_ = std::min(thread_count() / parts_, filters_.count());
    // A batch must repay transforming back, and should stay in the cache.
    batch_size_ = std::min<int64_t>(channels_.count() + filters_.count() > 2 ? 96 : 48,
                                    ceil_div(tiles_, parts_));
    step_ = spread(batch_size_ * kPanelWidth);
  }

  void run(const KernelArguments& arguments) const override {
    auto* const sums = reinterpret_cast<float*>(arguments.scratch);
    parallel_tasks(static_cast<int>(parts_ * shares_), [&](int task) HWY_ATTR {
      const Range tiles = Range{0, tiles_}.part(task / shares_, parts_);
      const Range panels = Range{0, filters_.count()}.part(task % shares_, shares_);
      float* const products = sums + parts_ * sum_floats() + task * task_floats();
      float* const data = products + kPoints * kStep;
      float* const gradients = data + channels_.count() * kPoints * step_;
      const int64_t batches = ceil_div(tiles.size(), batch_size_);
      for (int64_t batch = 0; batch < batches; ++batch) {
        const Range some = tiles.part(batch, batches);
        transform(arguments, some, panels, data, gradients);
        const auto fetcher = [&](int input, const Shape& shape) HWY_ATTR {
          const int64_t calls =
              panels.size() * channels_.count() * kPoints * (kPanelWidth / kRows + 1);
          return TileFetcher(arguments.input<float>(input), shape, problem_.output, F::kOutputs,
                             {some.last, some.last + some.size()}, calls);
        };
        std::array fetchers = {fetcher(0, problem_.data), fetcher(1, problem_.output)};
        for (int64_t panel = panels.first; panel < panels.last; ++panel) {
          multiply(data, gradients + (panel - panels.first) * kPoints * step_, some.size(), panel,
                   batch == 0, products, sums + task / shares_ * sum_floats(), fetchers);
        }
      }
    });
    parallel_for(filters_.channels, task_count(sum_floats(), 1 << 14),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t k = first; k < last; ++k)
                     unpack(sums, k, arguments.output<float>());
                 });
  }

  std::string name() const override { return "convolution weight gradient (Winograd)"; }
  int64_t scratch_bytes() const override {
    return parts_ * (sum_floats() + shares_ * task_floats()) * int64_t{sizeof(float)};
  }

 private:
  static constexpr int kPoints = F::kPoints * F::kPoints;
  static constexpr int kTaps = F::kTaps * F::kTaps;
  static constexpr int64_t kStep = kPanelWidth * kPanelWidth + kLineFloats;  // between products

  // Sums lie as [filter][tap][channel], and transformed tiles as [panel][point][tile][channel].
  int64_t filter_floats() const { return kTaps * channels_.padded_channels(); }
  int64_t sum_floats() const { return round_up(filters_.channels * filter_floats(), kLineFloats); }
  int64_t task_floats() const {
    return kPoints * (kStep + (channels_.count() + ceil_div(filters_.count(), shares_)) * step_);
  }

  template <int kSide, void (*function)(const Vector*, Vector*)>
  HWY_INLINE void transform_vector(const Square<kSide>& square, int64_t first, int64_t count,
                                   float* to) const {
    const int64_t step = step_;
    const auto store = [&](int y, int x, Vector t)
                           HWY_ATTR { hn::StoreU(t, Floats(), to + (y * F::kPoints + x) * step); };
    if (count >= kLanes) {
      transform_square<kSide, F::kPoints, function>(
          [&](int y, int x) HWY_ATTR { return hn::LoadU(Floats(), square.pixels[y][x] + first); },
          store);
    } else {
      transform_square<kSide, F::kPoints, function>(
          [&](int y, int x) HWY_ATTR { return load_up_to(square.pixels[y][x] + first, count); },
          store);
    }
  }

  void transform(const KernelArguments& arguments, Range tiles, Range panels, float* data,
                 float* gradients) const {
    TileCursor tile(problem_.output, F::kOutputs, tiles.first);
    for (int64_t i = 0; i < tiles.size(); ++i, tile.advance()) {
      const Square<F::kPoints> inputs(arguments.input<float>(0), problem_.data, tile.image,
                                      tile.y - problem_.window.pad[0],
                                      tile.x - problem_.window.pad[1], zeros_.data());
      for (int64_t c = 0; c < channels_.channels; c += kLanes) {
        const int64_t panel = c / kPanelWidth;
        transform_vector<F::kPoints, F::data>(
            inputs, c, channels_.channels - c,
            data + panel * kPoints * step_ + i * channels_.width(panel) + c % kPanelWidth);
      }
      const Square<F::kOutputs> outputs(arguments.input<float>(1), problem_.output, tile.image,
                                        tile.y, tile.x, zeros_.data());
      const int64_t end = std::min(panels.last * kPanelWidth, filters_.channels);
      for (int64_t k = panels.first * kPanelWidth; k < end; k += kLanes) {
        transform_vector<F::kOutputs, F::template evaluate<F::kOutputs>>(
            outputs, k, end - k,
            gradients + (k / kPanelWidth - panels.first) * kPoints * step_ + i * kPanelWidth +
                k % kPanelWidth);
      }
    }
  }

  // One panel of filters with every panel of channels.
  void multiply(const float* data, const float* gradients, int64_t tiles, int64_t panel,
                bool is_first, float* products, float* sums,
                std::array<TileFetcher, 2>& fetchers) const {
    const Range filters{0, std::min(kPanelWidth, filters_.channels - panel * kPanelWidth)};
    const int64_t groups = ceil_div(filters.size(), kRows);
    const int64_t stride = channels_.padded_channels();
    for (int64_t other = 0; other < channels_.count(); ++other) {
      const int64_t width = channels_.width(other);
      for (int point = 0; point < kPoints; ++point) {
        for (int64_t group = 0; group < groups; ++group) {
          for (TileFetcher& fetcher : fetchers) fetcher.fetch();
          const Range rows = filters.part(group, groups);
          block_function<OuterProducts>(rows.size(), width / kLanes)(
              gradients + point * step_ + rows.first, data + (other * kPoints + point) * step_,
              tiles, products + point * kStep + rows.first * kPanelWidth);
        }
      }
      for (int64_t k = 0; k < filters.size(); ++k) {
        for (int64_t c = 0; c < width; c += kLanes) {
          const float* const from = products + k * kPanelWidth + c;
          float* const to =
              sums + (panel * kPanelWidth + k) * filter_floats() + other * kPanelWidth + c;
          transform_square<F::kPoints, F::kTaps, F::template collect<F::kTaps>>(
              [&](int y, int x) HWY_ATTR {
                return F::scaled(y, x, hn::LoadU(Floats(), from + (y * F::kPoints + x) * kStep));
              },
              [&](int y, int x, Vector sum) HWY_ATTR {
                float* const place = to + (y * F::kTaps + x) * stride;
                hn::StoreU(is_first ? sum : hn::Add(sum, hn::LoadU(Floats(), place)), Floats(),
                           place);
              });
        }
      }
    }
  }

  void unpack(float* sums, int64_t filter, float* weights) const {
    float* const total = sums + filter * filter_floats();
    for (int64_t part = 1; part < parts_; ++part) {
      add_to(total, total + part * sum_floats(), filter_floats());
    }
    const int64_t stride = channels_.padded_channels();
    weights += filter * channels_.channels * kTaps;
    for (int64_t c = 0; c < channels_.channels; ++c) {
      for (int tap = 0; tap < kTaps; ++tap) weights[c * kTaps + tap] = total[tap * stride + c];
    }
  }

  ConvolutionProblem problem_;
  Panels channels_;
  Panels filters_;
  int64_t tiles_;
  int64_t parts_;   // of the tiles
  int64_t shares_;  // of the filters
  int64_t batch_size_;
  int64_t step_;
  std::vector<float> zeros_ = std::vector<float>(std::max(channels_.channels, filters_.channels));
};

KernelPtr make_gradient(const ConvolutionProblem& problem) {
  if (problem.window.kernel[0] == 3) {
    return std::make_shared<GradientKernel<Filtering<SixPoints, 3>>>(problem);
  }
  return std::make_shared<GradientKernel<Filtering<SixPoints, 5>>>(problem);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_gradient);

bool plan_winograd_weight_gradient(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (problem.pass != ConvolutionProblem::Pass::kWeightGradient || !suits_winograd(problem) ||
      problem.output.count() / problem.output[1] < kPixelsThatRepayTransforming) {
    return false;
  }
  for (Layout& input : plan.inputs) input = Layout::channels_last(input);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_gradient)(problem);
  return true;
}

}  // namespace moxie::cpu
#endif
