// A convolution's weight gradient in bfloat16. Its sums run over pixels, so the words that the
// instruction multiplies are made of two pixels each.
#include "backend/cpu/geometry.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"
#include "storage/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/bfloat16_gradient.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// A last store may spill. The pixel after the last is null, and counts as zeros.
HWY_INLINE void interleave(const uint16_t* even, const uint16_t* odd, int64_t count, float* words) {
  const hn::Rebind<uint16_t, Floats> halves;
  const hn::RebindToUnsigned<Floats> wide;
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto load = [&](const uint16_t* from) HWY_ATTR {
      return hn::PromoteTo(wide, count - i >= kLanes ? hn::LoadU(halves, from + i)
                                                     : hn::LoadN(halves, from + i, count - i));
    };
    const auto pairs = odd ? hn::Or(load(even), hn::ShiftLeft<16>(load(odd))) : load(even);
    hn::StoreU(hn::BitCast(Floats(), pairs), Floats(), words + i);
  }
}

// The data must need no padding. The result is float32, with channels last.
class WeightGradientKernel final : public Kernel {
 public:
  explicit WeightGradientKernel(const Geometry& geometry)
      : geometry_(geometry),
        runs_(geometry),
        pixels_(geometry.batch * geometry.output_pixels()),
        pairs_(ceil_div(pixels_, 2)),
        stride_(round_up(geometry.output_channels, kLanes)),
        product_(geometry.output_channels, geometry.input_channels * geometry.taps(), pairs_, false,
                 Product::Elements::kPairs) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t channels = geometry_.output_channels;
    auto* const words = reinterpret_cast<float*>(arguments.scratch);
    parallel_for(pairs_, task_count(pixels_ * channels, 1 << 15),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t pair = first; pair < last; ++pair) {
                     const uint16_t* const even =
                         arguments.input<uint16_t>(1) + 2 * pair * channels;
                     interleave(even, 2 * pair + 1 < pixels_ ? even + channels : nullptr, channels,
                                words + pair * stride_);
                   }
                 });
    const auto pack = [&](int64_t pair, int64_t column, const PackedBlock& block) HWY_ATTR {
      pack_windows(arguments.input<uint16_t>(0), 2 * pair, column, block);
    };
    product_.run({words, 1, stride_}, pack, Finisher(arguments.output<float>()),
                 arguments.scratch + word_bytes());
  }
  std::string name() const override { return "bfloat16 convolution weight gradient (direct)"; }
  int64_t scratch_bytes() const override { return word_bytes() + product_.scratch_bytes(); }

 private:
  int64_t word_bytes() const {
    return round_up(pairs_ * stride_ * int64_t{sizeof(float)}, kBufferAlignment);
  }

  void pack_windows(const uint16_t* data, int64_t pixel, int64_t column,
                    const PackedBlock& block) const {
    constexpr int64_t kGathered = 16;
    constexpr int64_t kStride = Product::kMostColumns + kLanes;
    float gathered[kGathered * kStride];
    WindowCursor cursor(geometry_, pixel);
    for (int64_t first = 0; first < block.steps; first += kGathered) {
      const int64_t rows = std::min(kGathered, block.steps - first);
      for (int64_t row = 0; row < rows; ++row, pixel += 2) {
        const uint16_t* const even = data + cursor.next();
        const uint16_t* const odd = pixel + 1 < pixels_ ? data + cursor.next() : nullptr;
        int64_t within = column % runs_.length;
        for (int64_t done = 0, run = column / runs_.length; done < block.columns; ++run) {
          const int64_t count = std::min(runs_.length - within, block.columns - done);
          const int64_t start = runs_.starts[run] + std::exchange(within, 0);
          interleave(even + start, odd ? odd + start : nullptr, count,
                     gathered + row * kStride + done);
          done += count;
        }
      }
      block.fill({first, first + rows}, {gathered, kStride, 1});
    }
  }

  Geometry geometry_;
  Runs runs_;
  int64_t pixels_;
  int64_t pairs_;
  int64_t stride_;  // of the output's gradient, in words
  Product product_;
};

KernelPtr make_gradient(const Geometry& geometry) {
  return std::make_shared<WeightGradientKernel>(geometry);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_gradient);

bool plan_bfloat16_weight_gradient(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (problem.pass != ConvolutionProblem::Pass::kWeightGradient || problem.groups != 1)
    return false;
  const Shape padded = pad_data(problem, plan);
  plan.inputs[1] = Layout::channels_last(plan.inputs[1]);
  plan.outputs[0] = Layout::channels_last({problem.weights});
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_gradient)({problem.window, padded, problem.output});
  return true;
}

}  // namespace moxie::cpu
#endif
