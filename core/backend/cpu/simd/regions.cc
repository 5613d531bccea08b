// The kernels that read images at given places, with all channels of a pixel at once.
#include "backend/regions.h"

#include <cmath>
#include <limits>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/image_shares.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/regions.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

using prim::Border;

constexpr int64_t kElementsPerTask = 8192;

enum Operand { kImage = 1, kY, kX, kRows, kColumns, kDownY, kDownX, kAcrossY, kAcrossX };

// The whole number from 0 to `most` that is nearest; 0 for NaN.
HWY_INLINE int64_t bounded(double number, int64_t most) {
  return number > 0 ? static_cast<int64_t>(std::min(number, static_cast<double>(most))) : 0;
}

// The two pixels around a coordinate. One that does not exist is replaced by one that does, with a
// weight of 0.
template <class T>
struct Neighbours {
  int64_t low;
  int64_t high;
  T low_weight;
  T high_weight;
};

class Axis {
 public:
  Axis(int64_t extent, int64_t stride, Border border, bool is_derivative)
      : last_(extent - 1),
        stride_(stride),
        repeats_(border != Border::kZeros),
        is_derivative_(is_derivative) {
    const auto end = static_cast<double>(extent);
    least_ = border == Border::kRepeatHalf ? -0.5 : border == Border::kRepeatBehind ? 0 : -1;
    most_ = border == Border::kRepeatHalf ? end - 0.5 : end;
    if (border == Border::kZeros) least_ = std::nextafter(least_, 0);
    if (border == Border::kZeros || border == Border::kRepeatBehind) most_ = std::nextafter(end, 0);
  }

  bool contains(double at) const { return at >= least_ && at <= most_; }

  // The least and the greatest of (p - origin) * step, for all p that it contains.
  std::pair<double, double> projected(double origin, double step) const {
    return std::minmax({(least_ - origin) * step, (most_ - origin) * step});
  }

  template <class T>
  HWY_INLINE Neighbours<T> around(double at) const {
    const double whole = std::floor(at);
    const auto low = static_cast<int64_t>(whole);
    const T high_weight = is_derivative_ ? 1 : static_cast<T>(at - whole);
    const T total = is_derivative_ ? 0 : 1;
    const T low_weight = total - high_weight;
    if (low >= 0 && low < last_)
      return {low * stride_, (low + 1) * stride_, low_weight, high_weight};
    const int64_t edge = low < 0 ? 0 : last_ * stride_;
    return {edge, edge, repeats_ ? total : low < 0 ? high_weight : low_weight, 0};
  }

 private:
  int64_t last_;
  int64_t stride_;
  bool repeats_;
  bool is_derivative_;
  double least_;
  double most_;
};

// Four pixels, as offsets within their image.
template <class T>
struct Corners {
  std::array<int64_t, 4> at;
  std::array<T, 4> weights;
};

template <class T>
class InterpolateKernel final : public Kernel {
 public:
  InterpolateKernel(const prim::Interpolate& primitive, const Shape& images, const KernelPlan& plan)
      : images_(images[0]),
        pixels_(images[1] * images[2]),
        channels_(images[3]),
        places_(plan.inputs[kImage].shape[0]),
        has_lattices_(plan.inputs.size() > kRows),
        is_adjoint_(primitive.is_adjoint),
        vertical_(images[1], images[2] * channels_, primitive.border, primitive.by_y),
        horizontal_(images[2], channels_, primitive.border, primitive.by_x) {}

  void run(const KernelArguments& arguments) const override {
    const int tasks = task_count(places_, ceil_div(kElementsPerTask, channels_ + 8));
    if (is_adjoint_) {
      share_out_images(images_, channels_, tasks, [&](const ImageShare& share) HWY_ATTR {
        with_count(share.channels, [&](auto count) HWY_ATTR { spread(arguments, share, count); });
      });
    } else {
      parallel_for(places_, tasks, [&](int64_t first, int64_t last, int) HWY_ATTR {
        with_count(channels_, [&](auto count) HWY_ATTR { collect(arguments, first, last, count); });
      });
    }
  }
  std::string name() const override { return is_adjoint_ ? "interpolate adjoint" : "interpolate"; }

 private:
  // With a constant count, the loops over the few channels of a picture vanish.
  template <class Work>
  static void with_count(int64_t channels, const Work& work) {
    if (channels == 1) return work(std::integral_constant<int64_t, 1>());
    if (channels == 3) return work(std::integral_constant<int64_t, 3>());
    work(channels);
  }

  template <class Count>
  void collect(const KernelArguments& arguments, int64_t first, int64_t last,
               Count channels) const {
    for (int64_t place = first; place < last; ++place) {
      T* const out = arguments.output<T>() + place * channels;
      for (int64_t c = 0; c < channels; ++c) out[c] = 0;
      const int64_t index = arguments.input<int64_t>(kImage)[place];
      if (index < 0 || index >= images_) continue;
      const T* const image = arguments.input<T>(0) + index * pixels_ * channels;
      for_each_point(arguments, place, [&](const Corners<T> corners) HWY_ATTR {
        const auto& [at, weights] = corners;
        const int64_t count = channels;
        MOXIE_INDEPENDENT_ITERATIONS
        for (int64_t c = 0; c < count; ++c) {
          out[c] += image[at[0] + c] * weights[0] + image[at[1] + c] * weights[1] +
                    image[at[2] + c] * weights[2] + image[at[3] + c] * weights[3];
        }
      });
    }
  }

  template <class Count>
  void spread(const KernelArguments& arguments, const ImageShare share, Count channels) const {
    share.clear(arguments.output<T>(), pixels_, channels_);
    for (int64_t place = 0; place < places_; ++place) {
      const int64_t index = arguments.input<int64_t>(kImage)[place];
      if (index < share.first_image || index >= share.last_image) continue;
      const T* const in = arguments.input<T>(0) + place * channels_ + share.first_channel;
      T* const image = arguments.output<T>() + index * pixels_ * channels_ + share.first_channel;
      for_each_point(arguments, place, [&](const Corners<T> corners) HWY_ATTR {
        for (int k = 0; k < 4; ++k) {
          T* const pixel = image + corners.at[k];
          const T weight = corners.weights[k];
          if (weight == 0) continue;
          const int64_t count = channels;
          MOXIE_INDEPENDENT_ITERATIONS
          for (int64_t c = 0; c < count; ++c) pixel[c] += in[c] * weight;
        }
      });
    }
  }

  // The indices of a lattice's rows or columns that may meet the image. The work is thus bounded by
  // the image, however large the lattice.
  std::pair<int64_t, int64_t> reach(double count, double y, double x, double step_y,
                                    double step_x) const {
    const int64_t end = bounded(count, std::numeric_limits<int32_t>::max());
    const double square = step_y * step_y + step_x * step_x;
    if (end <= 16 || square == 0) return {0, end};
    const auto [top, bottom] = vertical_.projected(y, step_y);
    const auto [left, right] = horizontal_.projected(x, step_x);
    return {bounded((top + left) / square - 1, end), bounded((bottom + right) / square + 2, end)};
  }

  template <class Visit>
  HWY_INLINE void visit_point(double y, double x, T share, const Visit& visit) const {
    if (!vertical_.contains(y) || !horizontal_.contains(x)) return;
    Neighbours<T> row = vertical_.around<T>(y);
    Neighbours<T> column = horizontal_.around<T>(x);
    // A NaN beside the point must not reach it.
    if (row.high_weight == 0) row.high = row.low;
    if (column.high_weight == 0) column.high = column.low;
    const T upper = row.low_weight * share;
    const T lower = row.high_weight * share;
    visit(Corners<T>{{row.low + column.low, row.low + column.high, row.high + column.low,
                      row.high + column.high},
                     {upper * column.low_weight, upper * column.high_weight,
                      lower * column.low_weight, lower * column.high_weight}});
  }

  template <class Visit>
  HWY_INLINE void for_each_point(const KernelArguments& arguments, int64_t place,
                                 const Visit& visit) const {
    const auto field = [&](Operand i) -> double { return arguments.input<T>(i)[place]; };
    const double y = field(kY);
    const double x = field(kX);
    if (!has_lattices_) return visit_point(y, x, 1, visit);
    const auto [top, bottom] = reach(field(kRows), y, x, field(kDownY), field(kDownX));
    const auto [left, right] = reach(field(kColumns), y, x, field(kAcrossY), field(kAcrossX));
    if (left >= right || top >= bottom) return;
    const auto share = static_cast<T>(1 / (field(kRows) * field(kColumns)));
    for (int64_t row = top; row < bottom; ++row) {
      const double row_y = y + static_cast<double>(row) * field(kDownY);
      const double row_x = x + static_cast<double>(row) * field(kDownX);
      for (int64_t column = left; column < right; ++column) {
        visit_point(row_y + static_cast<double>(column) * field(kAcrossY),
                    row_x + static_cast<double>(column) * field(kAcrossX), share, visit);
      }
    }
  }

  int64_t images_;
  int64_t pixels_;
  int64_t channels_;
  int64_t places_;
  bool has_lattices_;
  bool is_adjoint_;
  Axis vertical_;
  Axis horizontal_;
};

template <class T>
class BoxMaximumKernel final : public Kernel {
 public:
  explicit BoxMaximumKernel(const KernelPlan& plan)
      : shape_(plan.inputs[0].shape), boxes_(plan.inputs[kImage].shape[0]) {}

  void run(const KernelArguments& arguments) const override {
    parallel_for(boxes_, task_count(boxes_, ceil_div(kElementsPerTask, shape_[3])),
                 [&](int64_t first, int64_t last, int) HWY_ATTR {
                   for (int64_t box = first; box < last; ++box) search(arguments, box);
                 });
  }
  std::string name() const override { return "box maximum"; }

 private:
  void search(const KernelArguments& arguments, int64_t box) const {
    const int64_t channels = shape_[3];
    const auto edge = [&](int i) {
      return bounded(arguments.input<T>(kY + i)[box], shape_[1 + i % 2]);
    };
    const auto [top, left, bottom, right] = std::array{edge(0), edge(1), edge(2), edge(3)};
    const int64_t image = arguments.input<int64_t>(kImage)[box];
    const bool is_empty = image < 0 || image >= shape_[0] || top >= bottom || left >= right;
    T* const largest = arguments.output<T>(0) + box * channels;
    int32_t* const where = arguments.output<int32_t>(1) + box * channels;
    std::fill_n(largest, channels, is_empty ? 0 : std::numeric_limits<T>::lowest());
    std::fill_n(where, channels, -1);
    for (int64_t y = top; !is_empty && y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        const auto index = static_cast<int32_t>((image * shape_[1] + y) * shape_[2] + x);
        const T* const pixel = arguments.input<T>(0) + index * channels;
        MOXIE_INDEPENDENT_ITERATIONS
        for (int64_t c = 0; c < channels; ++c) {
          // Written with a mask, since a conditional store is slow on some CPUs.
          const int32_t is_larger = -static_cast<int32_t>(pixel[c] > largest[c]);
          where[c] += (index - where[c]) & is_larger;
          largest[c] = std::max(largest[c], pixel[c]);
        }
      }
    }
  }

  Shape shape_;
  int64_t boxes_;
};

KernelPtr make_interpolate(const prim::Interpolate& primitive, const KernelPlan& plan) {
  const Layout& images = primitive.is_adjoint ? plan.outputs[0] : plan.inputs[0];
  return make_floating_kernel<InterpolateKernel>(images.dtype, primitive, images.shape, plan);
}

KernelPtr make_box_maximum(const KernelPlan& plan) {
  return make_floating_kernel<BoxMaximumKernel>(plan.inputs[0].dtype, plan);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {
namespace {

HWY_EXPORT(make_interpolate);
HWY_EXPORT(make_box_maximum);

void plan_interpolate(const prim::Interpolate& primitive, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_interpolate)(primitive, plan);
}

void plan_box_maximum(const prim::BoxMaximum& /*primitive*/, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_box_maximum)(plan);
}

const Implement<prim::Interpolate> interpolate(plan_interpolate);
const Implement<prim::BoxMaximum> box_maximum(plan_box_maximum);

}  // namespace
}  // namespace moxie::cpu
#endif
