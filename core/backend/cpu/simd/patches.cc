// Unfolding windows, and correlating pixels with those under a window.
#include "backend/patches.h"

#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/geometry.h"
#include "backend/cpu/image_shares.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/patches.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kElementsPerTask = 32768;

// On row-major tensors, one channel of one image at a time.
template <class T>
class UnfoldKernel final : public Kernel {
 public:
  UnfoldKernel(const Geometry& geometry, bool folds) : geometry_(geometry), folds_(folds) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t planes = geometry_.batch * geometry_.input_channels;
    const int64_t unfolded = geometry_.taps() * geometry_.output_pixels();
    const int64_t from_size = folds_ ? unfolded : geometry_.input_pixels();
    const int64_t to_size = folds_ ? geometry_.input_pixels() : unfolded;
    parallel_for(planes, task_count(planes, ceil_div(kElementsPerTask, unfolded)),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t plane = first; plane < last; ++plane) {
                     T* const to = arguments.output<T>() + plane * to_size;
                     std::fill_n(to, to_size, 0);
                     for (int64_t tap = 0; tap < geometry_.taps(); ++tap) {
                       move_tap(arguments.input<T>(0) + plane * from_size, tap, to);
                     }
                   }
                 });
  }
  std::string name() const override { return folds_ ? "fold" : "unfold"; }

 private:
  // The positions at which a tap is not in the padding.
  static std::pair<int64_t, int64_t> inside(const Geometry::Axis& axis, int64_t tap) {
    const auto reaching = [&](int64_t index) {
      return std::clamp<int64_t>(ceil_div(index - axis.source(0, tap), axis.stride), 0,
                                 axis.output);
    };
    return {reaching(0), reaching(axis.input)};
  }

  void move_tap(const T* HWY_RESTRICT from, int64_t tap, T* HWY_RESTRICT to) const {
    const auto [depth, height, width] = geometry_.axes;
    const int64_t tap_z = tap / (height.kernel * width.kernel);
    const int64_t tap_y = tap / width.kernel % height.kernel;
    const int64_t tap_x = tap % width.kernel;
    const auto [front, back] = inside(depth, tap_z);
    const auto [top, bottom] = inside(height, tap_y);
    const auto [left, right] = inside(width, tap_x);
    for (int64_t z = front; z < back; ++z) {
      for (int64_t y = top; y < bottom; ++y) {
        const int64_t line = ((tap * depth.output + z) * height.output + y) * width.output;
        const int64_t row = depth.source(z, tap_z) * height.input + height.source(y, tap_y);
        const int64_t start = row * width.input + width.source(0, tap_x);
        if (folds_) {
          for (int64_t x = left; x < right; ++x) to[start + x * width.stride] += from[line + x];
        } else {
          for (int64_t x = left; x < right; ++x) to[line + x] = from[start + x * width.stride];
        }
      }
    }
  }

  Geometry geometry_;
  bool folds_;
};

// On channels-last tensors.
template <class T>
class CorrelateKernel final : public Kernel {
 public:
  CorrelateKernel(const Geometry& geometry, const prim::Correlate& primitive)
      : geometry_(geometry),
        channels_(geometry.input_channels),
        multiplies_(primitive.multiplies),
        is_gradient_(primitive.is_gradient) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t pixels = geometry_.batch * geometry_.output_pixels();
    const int tasks = task_count(pixels, ceil_div(kElementsPerTask, geometry_.taps() * channels_));
    if (is_gradient_) {
      share_out_images(geometry_.batch, channels_, tasks,
                       [&](const ImageShare& share) HWY_ATTR { spread(arguments, share); });
      return;
    }
    parallel_for(pixels, tasks, [&](int64_t first, int64_t last, int) HWY_ATTR {
      for_each_pair(first, last, [&](int64_t a, int64_t b, int64_t result) HWY_ATTR {
        arguments.output<T>()[result] =
            compare(arguments.input<T>(0) + a, arguments.input<T>(1) + b);
      });
    });
  }
  std::string name() const override { return is_gradient_ ? "correlate gradient" : "correlate"; }

 private:
  // Passes offsets in the two inputs and in the result, for some pixels of the whole batch.
  template <class Visit>
  HWY_INLINE void for_each_pair(int64_t first, int64_t last, const Visit& visit) const {
    const auto [depth, height, width] = geometry_.axes;
    for (int64_t pixel = first, result = first * geometry_.taps(); pixel < last; ++pixel) {
      const int64_t image = pixel / geometry_.output_pixels();
      const int64_t y = pixel / width.output % height.output;
      const int64_t x = pixel % width.output;
      for (int64_t i = 0; i < height.kernel; ++i) {
        const int64_t row = (image * height.input + height.source(y, i)) * width.input;
        for (int64_t j = 0; j < width.kernel; ++j) {
          visit(pixel * channels_, (row + width.source(x, j)) * channels_, result++);
        }
      }
    }
  }

  HWY_INLINE T compare(const T* a, const T* b) const {
    int64_t c = 0;
    const auto sum_with = [&](auto d) HWY_ATTR {
      const auto lanes = static_cast<int64_t>(hn::Lanes(d));
      auto total = hn::Zero(d);
      for (; c + lanes <= channels_; c += lanes) {
        const auto x = hn::LoadU(d, a + c);
        const auto y = hn::LoadU(d, b + c);
        total = hn::Add(total, multiplies_ ? hn::Mul(x, y) : hn::Abs(hn::Sub(x, y)));
      }
      return hn::ReduceSum(d, total);
    };
    const T most = sum_with(hn::ScalableTag<T>());
    return most + sum_with(hn::CappedTag<T, 1>());
  }

  void spread(const KernelArguments& arguments, const ImageShare share) const {
    const int64_t pixels = geometry_.output_pixels();
    share.clear(arguments.output<T>(0), pixels, channels_);
    share.clear(arguments.output<T>(1), geometry_.input_pixels(), channels_);
    const auto add = [&](int64_t at_a, int64_t at_b, int64_t result) HWY_ATTR {
      const T g = arguments.input<T>(2)[result];
      const T* const a = arguments.input<T>(0) + at_a + share.first_channel;
      const T* const b = arguments.input<T>(1) + at_b + share.first_channel;
      T* const da = arguments.output<T>(0) + at_a + share.first_channel;
      T* const db = arguments.output<T>(1) + at_b + share.first_channel;
      const bool multiplies = multiplies_;
      MOXIE_INDEPENDENT_ITERATIONS
      for (int64_t c = 0; c < share.channels; ++c) {
        const T slope = a[c] >= b[c] ? g : -g;
        da[c] += multiplies ? g * b[c] : slope;
        db[c] += multiplies ? g * a[c] : -slope;
      }
    };
    for_each_pair(share.first_image * pixels, share.last_image * pixels, add);
  }

  Geometry geometry_;
  int64_t channels_;
  bool multiplies_;
  bool is_gradient_;
};

KernelPtr make_unfold(DType dtype, const Geometry& geometry, bool folds) {
  return make_floating_kernel<UnfoldKernel>(dtype, geometry, folds);
}

KernelPtr make_correlate(DType dtype, const Geometry& geometry, const prim::Correlate& primitive) {
  return make_floating_kernel<CorrelateKernel>(dtype, geometry, primitive);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {
namespace {

HWY_EXPORT(make_unfold);
HWY_EXPORT(make_correlate);

void plan_unfold(const prim::Unfold& primitive, KernelPlan& plan) {
  const DType dtype = compute_in_floating_point(plan);
  lay_out_operands(plan, Layout::row_major);
  Shape data = plan.inputs[0].shape;
  Shape unfolded = plan.outputs[0].shape;
  if (primitive.is_adjoint) std::swap(data, unfolded);
  const Geometry geometry(primitive.window, data, unfolded);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_unfold)(dtype, geometry, primitive.is_adjoint);
}

void plan_correlate(const prim::Correlate& primitive, KernelPlan& plan) {
  const DType dtype = compute_in_floating_point(plan);
  lay_out_operands(plan, Layout::channels_last);
  const Geometry geometry(primitive.window, plan.inputs[1].shape, plan.inputs[0].shape);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_correlate)(dtype, geometry, primitive);
}

const Implement<prim::Unfold> unfold(plan_unfold);
const Implement<prim::Correlate> correlate(plan_correlate);

}  // namespace
}  // namespace moxie::cpu
#endif
