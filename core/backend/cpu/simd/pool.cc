// Pooling and its gradient on channels-last tensors, a vector of channels at a time.
#include <limits>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/geometry.h"
#include "backend/cpu/simd/targets.h"
#include "backend/pool_selection.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/pool.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using prim::PoolKind;

constexpr int64_t kElementsPerTask = 8192;

// The input indices under a window along one axis, and how many of them a mean divides by.
struct Reach {
  int64_t first;
  int64_t last;
  int64_t counted;

  Reach(const Geometry::Axis& axis, int64_t position, PoolKind kind) {
    const int64_t start = axis.source(position, 0);
    first = std::clamp<int64_t>(start, 0, axis.input);
    last = std::clamp<int64_t>(start + axis.kernel, 0, axis.input);
    counted = kind == PoolKind::kMeanOfData ? last - first
              : kind == PoolKind::kMeanOfPadded
                  ? std::min(axis.kernel, axis.input + axis.pad - start)
                  : 1;
  }
};

// One window of one image.
struct Patch {
  const Reach& depth;
  const Reach& height;
  const Reach& width;
  const Geometry& geometry;

  double weight() const {
    const double count = static_cast<double>(depth.counted) * static_cast<double>(height.counted) *
                         static_cast<double>(width.counted);
    return count > 0 ? 1 / count : 0;
  }

  // Passes the offset of each pixel within the image, in row-major order.
  template <class Visit>
  HWY_INLINE void for_each_pixel(const Visit& visit) const {
    const int64_t channels = geometry.input_channels;
    for (int64_t z = depth.first; z < depth.last; ++z) {
      for (int64_t y = height.first; y < height.last; ++y) {
        const int64_t row = (z * geometry.axes[1].input + y) * geometry.axes[2].input;
        const int64_t end = (row + width.last) * channels;
        for (int64_t at = (row + width.first) * channels; at < end; at += channels) visit(at);
      }
    }
  }
};

// Covers the channels with full vectors and then narrower ones; masked stores are slow on some
// CPUs.
template <class T, class Visit>
HWY_INLINE void for_each_vector(int64_t channels, const Visit& visit) {
  int64_t channel = 0;
  const auto cover = [&](auto d) HWY_ATTR {
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    for (; channel + lanes <= channels; channel += lanes) visit(d, channel);
  };
  cover(hn::ScalableTag<T>());
  cover(hn::CappedTag<T, 4>());
  cover(hn::CappedTag<T, 1>());
}

// Visits the windows of output rows [first, last), counted through the whole batch, with the
// offsets of their image in the input and of their pixel in the output.
template <class Visit>
HWY_INLINE void for_each_patch(const Geometry& geometry, PoolKind kind, int64_t first, int64_t last,
                               const Visit& visit) {
  const auto& [depth, height, width] = geometry.axes;
  const int64_t channels = geometry.input_channels;
  for (int64_t row = first; row < last; ++row) {
    const int64_t image = row / (depth.output * height.output) * geometry.input_pixels() * channels;
    const Reach along_depth(depth, row / height.output % depth.output, kind);
    const Reach along_height(height, row % height.output, kind);
    for (int64_t x = 0; x < width.output; ++x) {
      const Reach along_width(width, x, kind);
      visit(Patch{along_depth, along_height, along_width, geometry}, image,
            (row * width.output + x) * channels);
    }
  }
}

// Divides the output's rows among tasks.
void for_row_ranges(const Geometry& geometry, FunctionRef<void(int64_t, int64_t)> work) {
  const int64_t rows = geometry.batch * geometry.axes[0].output * geometry.axes[1].output;
  const int64_t row_size = geometry.axes[2].output * geometry.input_channels;
  parallel_for(rows, task_count(rows, ceil_div(kElementsPerTask, row_size)),
               [&](int64_t first, int64_t last, int) { work(first, last); });
}

template <class T>
class PoolKernel final : public Kernel {
 public:
  PoolKernel(const Geometry& geometry, PoolKind kind) : geometry_(geometry), kind_(kind) {}

  void run(const KernelArguments& arguments) const override {
    for_row_ranges(geometry_, [&](int64_t first, int64_t last) HWY_ATTR {
      pool_rows(arguments.input<T>(0), arguments.output<T>(), first, last);
    });
  }
  std::string name() const override { return "pool"; }

 private:
  void pool_rows(const T* x, T* y, int64_t first, int64_t last) const {
    const Geometry geometry = geometry_;
    const auto maximum = [&](const Patch& patch, int64_t image, int64_t pixel) HWY_ATTR {
      for_each_vector<T>(geometry.input_channels, [&](auto d, int64_t channel) HWY_ATTR {
        auto largest = hn::Set(d, std::numeric_limits<T>::lowest());
        patch.for_each_pixel([&](int64_t at) HWY_ATTR {
          largest = hn::Max(hn::LoadU(d, x + image + at + channel), largest);
        });
        hn::StoreU(largest, d, y + pixel + channel);
      });
    };
    const auto mean = [&](const Patch& patch, int64_t image, int64_t pixel) HWY_ATTR {
      const auto weight = static_cast<T>(patch.weight());
      for_each_vector<T>(geometry.input_channels, [&](auto d, int64_t channel) HWY_ATTR {
        auto total = hn::Zero(d);
        patch.for_each_pixel([&](int64_t at) HWY_ATTR {
          total = hn::Add(total, hn::LoadU(d, x + image + at + channel));
        });
        hn::StoreU(hn::Mul(total, hn::Set(d, weight)), d, y + pixel + channel);
      });
    };
    if (kind_ == PoolKind::kMaximum) {
      for_each_patch(geometry, PoolKind::kMaximum, first, last, maximum);
    } else {
      for_each_patch(geometry, kind_, first, last, mean);
    }
  }

  Geometry geometry_;
  PoolKind kind_;
};

// Windows overlap, so each image belongs to one task.
template <class T>
class PoolGradientKernel final : public Kernel {
 public:
  PoolGradientKernel(const Geometry& geometry, PoolKind kind) : geometry_(geometry), kind_(kind) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t image_size = geometry_.input_pixels() * geometry_.input_channels;
    parallel_for(geometry_.batch,
                 task_count(geometry_.batch, ceil_div(kElementsPerTask, image_size)),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t image = first; image < last; ++image) {
                     std::fill_n(arguments.output<T>() + image * image_size, image_size, T{0});
                     spread(arguments, image);
                   }
                 });
  }
  std::string name() const override { return "pool gradient"; }

 private:
  void spread(const KernelArguments& arguments, int64_t index) const {
    const Geometry geometry = geometry_;
    const T* const dy = arguments.input<T>(0);
    T* const dx = arguments.output<T>();
    const int64_t rows = geometry.axes[0].output * geometry.axes[1].output;
    const auto add = [dx](auto d, auto part, int64_t at)
                         HWY_ATTR { hn::StoreU(hn::Add(hn::LoadU(d, dx + at), part), d, dx + at); };
    if (kind_ != PoolKind::kMaximum) {
      const auto to_all = [&](const Patch& patch, int64_t image, int64_t pixel) HWY_ATTR {
        const auto weight = static_cast<T>(patch.weight());
        for_each_vector<T>(geometry.input_channels, [&](auto d, int64_t channel) HWY_ATTR {
          const auto share = hn::Mul(hn::LoadU(d, dy + pixel + channel), hn::Set(d, weight));
          patch.for_each_pixel([&](int64_t at) HWY_ATTR { add(d, share, image + at + channel); });
        });
      };
      return for_each_patch(geometry, kind_, index * rows, (index + 1) * rows, to_all);
    }
    const T* const x = arguments.input<T>(1);
    const T* const y = arguments.input<T>(2);
    const auto to_first_maximum = [&](const Patch& patch, int64_t image, int64_t pixel) HWY_ATTR {
      for_each_vector<T>(geometry.input_channels, [&](auto d, int64_t channel) HWY_ATTR {
        const auto largest = hn::LoadU(d, y + pixel + channel);
        auto unspent = hn::LoadU(d, dy + pixel + channel);
        patch.for_each_pixel([&](int64_t at) HWY_ATTR {
          const auto is_largest = hn::Eq(hn::LoadU(d, x + image + at + channel), largest);
          add(d, hn::IfThenElseZero(is_largest, unspent), image + at + channel);
          unspent = hn::IfThenZeroElse(is_largest, unspent);
        });
      });
    };
    for_each_patch(geometry, PoolKind::kMaximum, index * rows, (index + 1) * rows,
                   to_first_maximum);
  }

  Geometry geometry_;
  PoolKind kind_;
};

template <class T>
class PoolSelectionKernel final : public Kernel {
 public:
  explicit PoolSelectionKernel(const Geometry& geometry) : geometry_(geometry) {}

  void run(const KernelArguments& arguments) const override {
    const T* const source = arguments.input<T>(0);
    const T* const x = arguments.input<T>(1);
    const T* const y = arguments.input<T>(2);
    const auto select = [&](const Patch& patch, int64_t image, int64_t pixel) HWY_ATTR {
      for (int64_t channel = 0; channel < geometry_.input_channels; ++channel) {
        int64_t place = -1;
        patch.for_each_pixel([&](int64_t at) HWY_ATTR {
          if (place < 0 && x[image + at + channel] == y[pixel + channel]) place = at;
        });
        arguments.output<T>()[pixel + channel] = place < 0 ? T{0} : source[image + place + channel];
      }
    };
    for_row_ranges(geometry_, [&](int64_t first, int64_t last) HWY_ATTR {
      for_each_patch(geometry_, PoolKind::kMaximum, first, last, select);
    });
  }
  std::string name() const override { return "pool selection"; }

 private:
  Geometry geometry_;
};

KernelPtr make_selection(DType dtype, const Geometry& geometry) {
  return make_floating_kernel<PoolSelectionKernel>(dtype, geometry);
}

KernelPtr make_pool(DType dtype, const Geometry& geometry, PoolKind kind, bool gradient) {
  return gradient ? make_floating_kernel<PoolGradientKernel>(dtype, geometry, kind)
                  : make_floating_kernel<PoolKernel>(dtype, geometry, kind);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {
namespace {

HWY_EXPORT(make_pool);
HWY_EXPORT(make_selection);

template <class P>
void plan_pool(const P& pool, KernelPlan& plan) {
  constexpr bool kIsGradient = std::is_same_v<P, prim::PoolGradient>;
  const DType dtype = compute_in_floating_point(plan);
  lay_out_operands(plan, Layout::channels_last);
  const Shape& given = plan.inputs[0].shape;
  const Shape& made = plan.outputs[0].shape;
  const Geometry geometry(pool.window, kIsGradient ? made : given, kIsGradient ? given : made);
  if constexpr (std::is_same_v<P, prim::PoolSelection>) {
    plan.kernel = HWY_DYNAMIC_DISPATCH(make_selection)(dtype, geometry);
  } else {
    plan.kernel = HWY_DYNAMIC_DISPATCH(make_pool)(dtype, geometry, pool.kind, kIsGradient);
  }
}

const Implement<prim::Pool> pool(plan_pool);
const Implement<prim::PoolGradient> pool_gradient(plan_pool);
const Implement<prim::PoolSelection> pool_selection(plan_pool);

}  // namespace
}  // namespace moxie::cpu
#endif
