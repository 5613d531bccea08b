// Greedy suppression of overlapping boxes, in memory that is linear in their number.
//
// The boxes are put in order of group and left edge. Those that one box can suppress are then a
// short run of neighbours, which it marks in one vectorized pass.
#include <cmath>

#include "backend/cpu/simd/targets.h"
#include "backend/cpu/typed.h"
#include "backend/detection.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/suppress.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// `table` has six rows of `count` numbers: the four edges, the areas and the marks.
template <class T>
void mark_overlaps(T* table, int64_t count, int64_t box, int64_t first, int64_t last, T threshold,
                   T margin) {
  const T* const lefts = table;
  const T* const tops = table + count;
  const T* const rights = table + 2 * count;
  const T* const bottoms = table + 3 * count;
  const T* const areas = table + 4 * count;
  T* const marks = table + 5 * count;
  const T left = lefts[box];
  const T top = tops[box];
  const T right = rights[box];
  const T bottom = bottoms[box];
  const T area = areas[box];
  const auto shared = [margin](T begin, T end, T other_begin, T other_end) {
    const T length =
        (end < other_end ? end : other_end) - (begin > other_begin ? begin : other_begin) + margin;
    return length > 0 ? length : T{0};
  };
  MOXIE_INDEPENDENT_ITERATIONS
  for (int64_t i = first; i < last; ++i) {
    const T both =
        shared(left, right, lefts[i], rights[i]) * shared(top, bottom, tops[i], bottoms[i]);
    const T mark = marks[i];
    marks[i] = both / (area + areas[i] - both) > threshold ? T{1} : mark;
  }
}

auto float_marker() { return &mark_overlaps<float>; }
auto double_marker() { return &mark_overlaps<double>; }

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {
namespace {

HWY_EXPORT(float_marker);
HWY_EXPORT(double_marker);

constexpr int64_t kBoxesPerTask = 256;

struct Entry {
  int64_t group;
  double left;
  int64_t position;

  bool operator<(const Entry& other) const {
    return group != other.group ? group < other.group : left < other.left;
  }
};

template <class T>
class SuppressKernel final : public Kernel {
 public:
  SuppressKernel(const prim::Suppress& suppress, const Shape& boxes)
      : batch_(boxes[0]),
        boxes_(boxes[1]),
        limit_(suppress.limit),
        threshold_(static_cast<T>(suppress.threshold)),
        margin_(static_cast<T>(suppress.margin)),
        tasks_(task_count(batch_, ceil_div(kBoxesPerTask, boxes_))) {
    if (suppress.at_threshold) threshold_ = std::nextafter(threshold_, static_cast<T>(-HUGE_VAL));
    if constexpr (std::is_same_v<T, float>) {
      mark_ = HWY_DYNAMIC_DISPATCH(float_marker)();
    } else {
      mark_ = HWY_DYNAMIC_DISPATCH(double_marker)();
    }
  }

  void run(const KernelArguments& arguments) const override {
    parallel_items(batch_, tasks_, [&](int64_t item, int task) {
      const int64_t start = item * boxes_;
      suppress(arguments.input<T>(0) + 4 * start, arguments.input<int64_t>(1) + start,
               arguments.input<int64_t>(2) + start, arguments.output<int64_t>() + start,
               arguments.scratch + task * boxes_ * kBytesPerBox);
    });
  }
  std::string name() const override { return "suppress"; }
  int64_t scratch_bytes() const override { return checked_multiply(boxes_, tasks_ * kBytesPerBox); }

 private:
  static constexpr int64_t kBytesPerBox = sizeof(Entry) + sizeof(int64_t) + 6 * sizeof(T);

  T length(T begin, T end) const { return std::max(end - begin + margin_, T{0}); }

  // The least and the greatest left edge of a box that this one can suppress. Two boxes overlap by
  // no more than their horizontal sides do; the extra 1% is for rounding.
  std::pair<double, double> reach(const T* box) const {
    if (threshold_ < 0) return {-HUGE_VAL, HUGE_VAL};
    const double slack = (1.01 - threshold_) * length(box[0], box[2]);
    return {threshold_ > 0 ? box[0] - slack / threshold_ : -HUGE_VAL, box[0] + slack};
  }

  void suppress(const T* boxes, const int64_t* groups, const int64_t* takes_part, int64_t* kept,
                std::byte* scratch) const {
    auto* const entries = reinterpret_cast<Entry*>(scratch);
    auto* const places = reinterpret_cast<int64_t*>(entries + boxes_);
    auto* const table = reinterpret_cast<T*>(places + boxes_);

    int64_t count = 0;
    for (int64_t i = 0; i < boxes_; ++i) {
      const T left = boxes[4 * i];
      if (takes_part[i]) entries[count++] = {groups[i], std::isnan(left) ? HUGE_VAL : left, i};
    }
    std::sort(entries, entries + count);
    T* const marks = table + 5 * count;
    for (int64_t place = 0; place < count; ++place) {
      const T* box = boxes + 4 * entries[place].position;
      places[entries[place].position] = place;
      for (int edge = 0; edge < 4; ++edge) table[edge * count + place] = box[edge];
      table[4 * count + place] = length(box[0], box[2]) * length(box[1], box[3]);
      marks[place] = 0;
    }

    // A box marks better ones too, which does no harm: they have been decided.
    std::fill_n(kept, boxes_, 0);
    for (int64_t i = 0, wanted = limit_; i < boxes_ && wanted > 0; ++i) {
      if (!takes_part[i] || marks[places[i]] != 0) continue;
      kept[i] = 1;
      --wanted;
      const auto [least, greatest] = reach(boxes + 4 * i);
      Entry* const first = std::lower_bound(entries, entries + count, Entry{groups[i], least, i});
      Entry* const last = std::upper_bound(first, entries + count, Entry{groups[i], greatest, i});
      mark_(table, count, places[i], first - entries, last - entries, threshold_, margin_);
    }
  }

  int64_t batch_;
  int64_t boxes_;
  int64_t limit_;
  T threshold_;
  T margin_;
  int tasks_;
  void (*mark_)(T*, int64_t, int64_t, int64_t, int64_t, T, T) = nullptr;
};

void plan_suppress(const prim::Suppress& suppress, KernelPlan& plan) {
  lay_out_operands(plan, in_compute_type);
  const Layout& boxes = plan.inputs[0];
  plan.kernel = make_floating_kernel<SuppressKernel>(boxes.dtype, suppress, boxes.shape);
}

const Implement<prim::Suppress> suppress(plan_suppress);

}  // namespace
}  // namespace moxie::cpu
#endif
