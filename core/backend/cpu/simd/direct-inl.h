// How a direct convolution's work is divided among threads and caches. Highway includes this once
// for each target.
#if defined(MOXIE_DIRECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_DIRECT_INL_H
#undef MOXIE_DIRECT_INL_H
#else
#define MOXIE_DIRECT_INL_H
#endif

#include "backend/cpu/geometry.h"
#include "backend/cpu/simd/product-inl.h"
#include "base/parallel.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

// The data must need no padding. `Blocks` multiplies a group of windows by some panels of one
// width. Whatever it takes the elements for, they are as large as floats.
template <class Blocks>
class DirectKernel final : public Kernel {
 public:
  DirectKernel(const Geometry& geometry, const typename Blocks::Settings& settings)
      : geometry_(geometry),
        settings_(settings),
        panels_{geometry.output_channels},
        depth_(geometry.input_channels * geometry.taps()),
        pixels_(geometry.batch * geometry.output_pixels()),
        groups_(ceil_div(pixels_, kRows)),
        chunk_(panels_in_cache(depth_)),
        runs_(geometry) {
    // Items split whichever is larger, the pixels or the weights, and so read the other repeatedly.
    tasks_ = task_count(groups_ * panels_.count(),
                        ceil_div(kProductsPerTask, depth_ * kRows * kPanelWidth));
    // Weights that fit in the cache are not split, which keeps each pixel on one core.
    if (pixels_ >= panels_.channels ||
        (panels_.count() <= 2 * chunk_ && pixels_ >= 48 * int64_t{tasks_})) {
      const int64_t rows = std::clamp<int64_t>(panels_.channels / 2, 96, 384);
      bands_ = std::min(round_up(ceil_div(pixels_, rows), tasks_), groups_);
      shares_ = std::min(ceil_div(tasks_, bands_), panels_.count());
    } else {
      // Small items let a core that is ahead help one that is behind.
      constexpr int64_t kItemsPerTask = 8;
      const int64_t items = tasks_ == 1 ? 1 : kItemsPerTask * tasks_;
      shares_ = std::min(round_up(ceil_div(panels_.count(), chunk_), tasks_), panels_.count());
      bands_ = std::min(ceil_div(items, shares_), ceil_div(groups_, 4));
      splits_weights_ = true;
    }
  }

  void run(const KernelArguments& arguments) const override {
    const Blocks blocks{runs_, panels_.channels, {settings_, arguments}};
    parallel_items(bands_ * shares_, tasks_, [&](int64_t item, int) {
      const int64_t band = splits_weights_ ? item % bands_ : item / shares_;
      const int64_t share = splits_weights_ ? item / bands_ : item % shares_;
      const int64_t end = panels_.count() * (share + 1) / shares_;
      for (int64_t panel = panels_.count() * share / shares_; panel < end; panel += chunk_) {
        run_chunk(arguments, blocks, groups_ * band / bands_, groups_ * (band + 1) / bands_, panel,
                  std::min(panel + chunk_, end));
      }
    });
  }
  std::string name() const override {
    return fmt::format("{}{}", Blocks::kPrecision,
                       geometry_.input_pixels() > 1 ? "convolution (direct)" : "packed product");
  }

 private:
  // Groups are as even as can be: a small one could not keep the multipliers busy.
  int64_t first_pixel(int64_t group) const {
    return group * (pixels_ / groups_) + std::min(group, pixels_ % groups_);
  }

  void run_chunk(const KernelArguments& arguments, const Blocks& blocks, int64_t first_group,
                 int64_t last_group, int64_t first_panel, int64_t last_panel) const {
    const float* const weights = arguments.input<float>(1);
    const int64_t panel_size = depth_ * kPanelWidth;
    const int64_t panels = last_panel - first_panel;
    Lookahead ahead{reinterpret_cast<const char*>(weights)};
    if (last_panel < panels_.count()) {
      ahead =
          Lookahead::over(weights + last_panel * panel_size, panels * panel_size * sizeof(float),
                          (last_group - first_group) * panels * depth_);
    }
    // Only the very last panel can be narrow.
    const int64_t last_width = panels_.width(last_panel - 1);
    const Range whole{first_panel, last_width < kPanelWidth ? last_panel - 1 : last_panel};
    const int64_t small = pixels_ / groups_;
    const int64_t large_groups = pixels_ % groups_;
    int64_t pixel = first_pixel(first_group);
    WindowCursor cursor(geometry_, pixel);
    for (int64_t group = first_group; group < last_group; ++group) {
      const int64_t rows = small + (group < large_groups);
      const float* windows[kRows];
      for (int64_t r = 0; r < rows; ++r) windows[r] = arguments.input<float>(0) + cursor.next();
      blocks.multiply(rows, kVectors, windows, weights + first_panel * panel_size, pixel, whole,
                      ahead);
      if (whole.last < last_panel) {
        blocks.multiply(rows, last_width / kLanes, windows, weights + whole.last * panel_size,
                        pixel, {whole.last, last_panel}, ahead);
      }
      pixel += rows;
    }
  }

  Geometry geometry_;
  typename Blocks::Settings settings_;
  Panels panels_;
  int64_t depth_;
  int64_t pixels_;
  int64_t groups_;  // of up to kRows pixels
  int64_t chunk_;   // in panels
  Runs runs_;
  int64_t bands_;   // the parts that the groups are cut into
  int64_t shares_;  // the parts that the panels are cut into
  int tasks_;
  bool splits_weights_ = false;  // so that a task starts on all bands of its shares
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
