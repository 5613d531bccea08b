// Convolution of each channel with a 3x3 filter of its own, on channels-last data. The filters of
// one vector of channels stay in registers along a row, and each column of data is loaded once.
#include "backend/cpu/geometry.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/depthwise.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

constexpr int kSide = 3;

// The weights lie as [tap][channel], and the channels are whole vectors.
template <int kStride>
class DepthwiseKernel final : public Kernel {
 public:
  DepthwiseKernel(const Geometry& geometry, const prim::Epilogue& epilogue)
      : geometry_(geometry),
        epilogue_(epilogue),
        zeros_(geometry.axes[2].input * geometry.input_channels) {}

  void run(const KernelArguments& arguments) const override {
    const Geometry::Axis& height = geometry_.axes[1];
    const int64_t lines = geometry_.batch * height.output;
    const int64_t products = geometry_.axes[2].output * geometry_.input_channels * geometry_.taps();
    parallel_for(lines, task_count(lines, ceil_div(kProductsPerTask / 4, products)),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t line = first; line < last; ++line) run_line(arguments, line);
                 });
  }
  std::string name() const override { return "convolution (depthwise)"; }

 private:
  void run_line(const KernelArguments& arguments, int64_t line) const {
    const Floats d;
    const auto [depth, height, width] = geometry_.axes;
    const int64_t channels = geometry_.input_channels;
    const Finisher finisher(epilogue_, arguments);
    const float* rows[kSide];
    for (int i = 0; i < kSide; ++i) {
      const int64_t y = height.source(line % height.output, i);
      rows[i] = height.contains(y)
                    ? arguments.input<float>(0) + geometry_.offset(line / height.output, 0, y, 0)
                    : zeros_.data();
    }
    const auto end = static_cast<uint64_t>(width.input * channels);
    // The last of these rows is new, and the ones after it come into the cache meanwhile.
    const float* ahead = rows[kSide - 1] + end;
    for (int64_t channel = 0; channel < channels; channel += kLanes) {
      Vector filter[kSide][kSide];
#pragma GCC unroll 9
      for (int tap = 0; tap < kSide * kSide; ++tap) {
        filter[tap / kSide][tap % kSide] =
            hn::LoadU(d, arguments.input<float>(1) + tap * channels + channel);
      }
      int64_t next = channel - width.pad * channels;
      Vector column[kSide];
      const auto advance = [&]() HWY_ATTR {
        if (HWY_LIKELY(static_cast<uint64_t>(next) < end)) {
          for (int i = 0; i < kSide; ++i) column[i] = hn::LoadU(d, rows[i] + next);
        } else {
          for (int i = 0; i < kSide; ++i) column[i] = hn::Zero(d);
        }
        next += channels;
        __builtin_prefetch(ahead += kLanes);
      };
      const auto plus_tap = [&](Vector sum, int x) HWY_ATTR {
        for (int i = 0; i < kSide; ++i) sum = hn::MulAdd(column[i], filter[i][x], sum);
        return sum;
      };

      const Vector bias = finisher.bias_at(channel, kLanes);
      advance();
      Vector nearest = plus_tap(bias, 0);
      Vector after = bias;
      if constexpr (kStride == 1) {
        advance();
        nearest = plus_tap(nearest, 1);
        after = plus_tap(bias, 0);
      }
      const int64_t first = line * width.output * channels + channel;
      for (int64_t at = first; at < first + width.output * channels; at += channels) {
        if constexpr (kStride == 2) {
          advance();
          nearest = plus_tap(nearest, 1);
        }
        advance();
        Vector sum = plus_tap(nearest, 2);
        nearest = kStride == 1 ? plus_tap(after, 1) : plus_tap(bias, 0);
        after = plus_tap(bias, 0);
        finisher.finish([&](const auto& visit) HWY_ATTR { visit(sum, at, kLanes); });
      }
    }
  }

  Geometry geometry_;
  prim::Epilogue epilogue_;
  std::vector<float> zeros_;  // a row of padding
};

KernelPtr make_depthwise(const Geometry& geometry, const prim::Epilogue& epilogue) {
  if (geometry.input_channels % kLanes != 0) return nullptr;
  if (geometry.axes[2].stride == 1) return std::make_shared<DepthwiseKernel<1>>(geometry, epilogue);
  return std::make_shared<DepthwiseKernel<2>>(geometry, epilogue);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_depthwise);

bool plan_depthwise_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  const auto& [kernel, stride, dilation, pad] = problem.window;
  if (problem.pass != ConvolutionProblem::Pass::kForward || kernel != Dims{3, 3} || stride[1] > 2 ||
      dilation[1] > 1 || problem.groups != problem.data[1] || problem.groups != problem.output[1] ||
      !prefers_own_products()) {
    return false;
  }
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_depthwise)({problem.window, problem.data, problem.output},
                                                     problem.epilogue);
  if (!plan.kernel) return false;
  use_channels_last(problem.epilogue, plan);
  plan.inputs[1] = Layout::dense(plan.inputs[1], {1, 2, 3, 0});
  return true;
}

}  // namespace moxie::cpu
#endif
