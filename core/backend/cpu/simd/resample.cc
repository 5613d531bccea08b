// Resizing, as one pass that blends rows and one that blends the pixels within a row.
#include "backend/cpu/resample.h"

#include <memory>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/resample_filter.h"
#include "backend/cpu/simd/targets.h"
#include "base/error.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/resample.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kElementsPerTask = 32768;
// Pixels are read and written a whole vector at a time, so rows of Reals end with this many spare.
constexpr int64_t kSpare = 16;

template <class T>
using RealFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class D, class T>
HWY_INLINE auto load(D d, const T* from) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, D>(), from);
    return hn::ConvertTo(d, hn::PromoteTo(hn::Rebind<int32_t, D>(), bytes));
  } else {
    return hn::LoadU(d, from);
  }
}

template <class D, class T>
HWY_INLINE void store(hn::Vec<D> numbers, D d, T* to) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    const hn::Rebind<uint8_t, D> bytes;
    const auto rounded =
        hn::ConvertInRangeTo(hn::Rebind<int32_t, D>(), hn::Add(numbers, hn::Set(d, 0.5F)));
    hn::StoreU(hn::DemoteTo(bytes, rounded), bytes, to);
  } else {
    hn::StoreU(numbers, d, to);
  }
}

// The weighted sum of `count` vectors that are `stride` apart. A Count that is a constant unrolls.
template <class D, class T, class Count>
HWY_INLINE auto blend(D d, const T* from, int64_t stride, const hn::TFromD<D>* weights,
                      Count count) {
  if (count == 0) return hn::Zero(d);
  auto total = hn::Mul(load(d, from), hn::Set(d, weights[0]));
  for (int64_t k = 1; k < count; ++k) {
    total = hn::MulAdd(load(d, from + k * stride), hn::Set(d, weights[k]), total);
  }
  return total;
}

template <class Work>
HWY_INLINE void with_count(int64_t count, const Work& work) {
  if (count == 2) return work(std::integral_constant<int64_t, 2>());
  if (count == 4) return work(std::integral_constant<int64_t, 4>());
  work(count);
}

template <class From, class Real, class To>
HWY_NOINLINE void blend_rows(const From* HWY_RESTRICT from, int64_t stride,
                             const Real* HWY_RESTRICT weights, int64_t rows, int64_t size,
                             To* HWY_RESTRICT to) {
  const hn::ScalableTag<Real> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  if (size < lanes) {
    const hn::CappedTag<Real, 1> one;
    for (int64_t i = 0; i < size; ++i) {
      store(blend(one, from + i, stride, weights, rows), one, to + i);
    }
    return;
  }
  with_count(rows, [&](auto count) HWY_ATTR {
    const int64_t last = size - lanes;
    for (int64_t i = 0; i < last; i += lanes) {
      store(blend(d, from + i, stride, weights, count), d, to + i);
    }
    store(blend(d, from + last, stride, weights, count), d, to + last);
  });
}

template <class From, class To>
void convert_row(const From* from, int64_t size, To* to) {
  const RealFor<From> one = 1;
  blend_rows(from, 0, &one, 1, size, to);
}

// What a vector writes beyond its pixel, the next pixel writes over.
template <class Real>
HWY_NOINLINE void blend_pixels(const Real* from, const Filter<Real>& filter, int64_t channels,
                               Real* to) {
  const Real* weights = filter.weights.data();
  const hn::CappedTag<Real, 4> narrow;
  if (std::cmp_less_equal(channels, hn::Lanes(narrow))) {
    for (const auto [first, size] : filter.runs) {
      with_count(size, [&, pixel = from + first * channels](auto count) HWY_ATTR {
        hn::StoreU(blend(narrow, pixel, channels, weights, count), narrow, to);
      });
      weights += size;
      to += channels;
    }
    return;
  }
  const hn::CappedTag<Real, kSpare> d;
  for (const auto [first, size] : filter.runs) {
    for (int64_t c = 0; c < channels; c += static_cast<int64_t>(hn::Lanes(d))) {
      hn::StoreU(blend(d, from + first * channels + c, channels, weights, size), d, to + c);
    }
    weights += size;
    to += channels;
  }
}

// Blending pixels is the slower pass, so it is done on the fewer rows.
template <class T>
class Resampler {
  using Real = RealFor<T>;

 public:
  Resampler(const Filters<Real>& filters, int64_t height, int64_t width, int64_t channels)
      : filters_(filters),
        old_size_(width * channels),
        new_size_(std::ssize(filters.horizontal.runs) * channels),
        grows_(std::ssize(filters.vertical.runs) > height),
        old_row_(old_size_ + kSpare),
        new_rows_(
            std::make_unique_for_overwrite<Real[]>(new_size_ * (grows_ ? height : 1) + kSpare)) {}

  void run(const ImageView<const T>& from, const ImageView<T>& to) {
    Real* const new_rows = new_rows_.get();
    for (int64_t y = 0; grows_ && y < from.height; ++y) {
      convert_row(from.row(y), old_size_, old_row_.data());
      blend_pixels(old_row_.data(), filters_.horizontal, from.channels, new_rows + y * new_size_);
    }
    const Real* weights = filters_.vertical.weights.data();
    for (int64_t y = 0; y < to.height; ++y) {
      const auto [first, count] = filters_.vertical.runs[y];
      if (grows_) {
        blend_rows(new_rows + first * new_size_, new_size_, weights, count, new_size_, to.row(y));
      } else {
        blend_rows(from.row(first), from.row_stride, weights, count, old_size_, old_row_.data());
        blend_pixels(old_row_.data(), filters_.horizontal, from.channels, new_rows);
        convert_row(new_rows, new_size_, to.row(y));
      }
      weights += count;
    }
  }

 private:
  const Filters<Real>& filters_;
  int64_t old_size_;
  int64_t new_size_;
  bool grows_;
  std::vector<Real> old_row_;
  std::unique_ptr<Real[]> new_rows_;  // NOLINT(modernize-avoid-c-arrays): not zeroed
};

void resample_bytes(const Filters<float>& filters, const ImageView<const uint8_t>& from,
                    const ImageView<uint8_t>& to) {
  Resampler<uint8_t>(filters, from.height, from.width, from.channels).run(from, to);
}

// The shapes are (images, channels, height, width), and lie channels-last.
template <class T>
class ResizeKernel final : public Kernel {
 public:
  ResizeKernel(const prim::Resize& resize, const Shape& from, const Shape& to)
      : filters_(resize, from.from(2), to.from(2)), from_(from), to_(to) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t old_size = from_.from(1).product();
    const int64_t new_size = to_.from(1).product();
    parallel_for(from_[0], task_count(from_[0], ceil_div(kElementsPerTask, old_size + new_size)),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   Resampler<T> resampler(filters_, from_[2], from_[3], from_[1]);
                   for (int64_t i = first; i < last; ++i) {
                     resampler.run(
                         {arguments.input<T>(0) + i * old_size, from_[2], from_[3], from_[1]},
                         {arguments.output<T>() + i * new_size, to_[2], to_[3], to_[1]});
                   }
                 });
  }
  std::string name() const override { return "resize"; }

 private:
  Filters<RealFor<T>> filters_;
  Shape from_;
  Shape to_;
};

KernelPtr make_resize(DType dtype, const prim::Resize& resize, const Shape& from, const Shape& to) {
  if (dtype == DType::kUInt8) return std::make_shared<ResizeKernel<uint8_t>>(resize, from, to);
  return make_floating_kernel<ResizeKernel>(dtype, resize, from, to);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {
namespace {

HWY_EXPORT(make_resize);
HWY_EXPORT(resample_bytes);

void plan_resize(const prim::Resize& resize, KernelPlan& plan) {
  const bool is_bytes = plan.outputs[0].dtype == DType::kUInt8;
  const DType dtype = is_bytes ? DType::kUInt8 : compute_in_floating_point(plan);
  Shape from = plan.inputs[0].shape;
  Shape to = plan.outputs[0].shape;
  // Planes are images of one channel.
  const bool has_planes = plan.inputs[0].is_row_major();
  lay_out_operands(plan, has_planes ? Layout::row_major : Layout::channels_last);
  if (has_planes) {
    from[0] = to[0] = from[0] * from[1];
    from[1] = to[1] = 1;
  }
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_resize)(dtype, resize, from, to);
}

const Implement<prim::Resize> resize(plan_resize);

}  // namespace

void resample(Interpolation interpolation, const ImageView<const uint8_t>& from,
              const ImageView<uint8_t>& to) {
  MOXIE_REQUIRE(std::min({from.height, from.width, from.channels, to.height, to.width}) > 0 &&
                    from.channels == to.channels,
                "cannot resize an image of {} to {}", Dims{from.height, from.width, from.channels},
                Dims{to.height, to.width, to.channels});
  prim::Resize how;
  how.vertical = how.horizontal = interpolation;
  const Filters<float> filters(how, {from.height, from.width}, {to.height, to.width});
  HWY_DYNAMIC_DISPATCH(resample_bytes)(filters, from, to);
}

}  // namespace moxie::cpu
#endif
