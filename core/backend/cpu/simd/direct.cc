// Direct convolution on channels-last data, as a matrix product whose rows are read in place: the
// taps of one kernel row are one contiguous run of the input.
#include "backend/cpu/geometry.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/direct.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// What stays the same from one block of a convolution to the next.
struct Blocks {
  const Runs& runs;
  int64_t channels;
  Finisher finisher;
};

// A group of windows times some panels of one width.
template <int R, int V>
struct Block {
  static void run(const Blocks& blocks, const float* const* windows, const float* panel,
                  int64_t pixel, Range panels, Lookahead& lookahead) {
    const float* rows[R];
    for (int r = 0; r < R; ++r) rows[r] = windows[r];
    Lookahead ahead = lookahead;
    for (int64_t i = panels.first; i < panels.last; ++i) {
      Accumulators<R, V> block;
      blocks.finisher.start(block, pixel, i * kPanelWidth, blocks.channels);
      for (const int64_t start : blocks.runs.starts) {
        block.add(rows, start, blocks.runs.length, panel, ahead);
      }
      blocks.finisher.finish(block, pixel, i * kPanelWidth, blocks.channels);
    }
    lookahead = ahead;
  }
};

// The data must need no padding.
class DirectKernel final : public Kernel {
 public:
  DirectKernel(const Geometry& geometry, const prim::Epilogue& epilogue)
      : geometry_(geometry),
        epilogue_(epilogue),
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
      shares_ = std::min<int64_t>(tasks_, panels_.count());
      bands_ = std::min(ceil_div(tasks_, shares_), groups_);
    }
  }

  void run(const KernelArguments& arguments) const override {
    const Blocks blocks{runs_, panels_.channels, {epilogue_, arguments}};
    parallel_items(bands_ * shares_, tasks_, [&](int64_t item, int) {
      const int64_t band = item / shares_;
      const int64_t share = item % shares_;
      const int64_t end = panels_.count() * (share + 1) / shares_;
      for (int64_t panel = panels_.count() * share / shares_; panel < end; panel += chunk_) {
        run_chunk(arguments, blocks, groups_ * band / bands_, groups_ * (band + 1) / bands_, panel,
                  std::min(panel + chunk_, end));
      }
    });
  }
  std::string name() const override {
    return geometry_.input_pixels() > 1 ? "convolution (direct)" : "packed product";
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
      block_function<Block>(rows, kVectors)(blocks, windows, weights + first_panel * panel_size,
                                            pixel, whole, ahead);
      if (whole.last < last_panel) {
        block_function<Block>(rows, last_width / kLanes)(blocks, windows,
                                                         weights + whole.last * panel_size, pixel,
                                                         {whole.last, last_panel}, ahead);
      }
      pixel += rows;
    }
  }

  Geometry geometry_;
  prim::Epilogue epilogue_;
  Panels panels_;
  int64_t depth_;
  int64_t pixels_;
  int64_t groups_;  // of up to kRows pixels
  int64_t chunk_;   // in panels
  Runs runs_;
  int64_t bands_;   // the parts that the groups are cut into
  int64_t shares_;  // the parts that the panels are cut into
  int tasks_;
};

// Input 1 is a matrix with a row for each element of a window, and these strides.
void plan_direct(const Geometry& geometry, int64_t row_stride, int64_t column_stride,
                 const prim::Epilogue& epilogue, KernelPlan& plan) {
  plan.packings.emplace_back(1, panel_packing(geometry.input_channels * geometry.taps(),
                                              geometry.output_channels, row_stride, column_stride));
  plan.kernel = std::make_shared<DirectKernel>(geometry, epilogue);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_direct);

bool plan_direct_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  // oneDNN is slow on the few channels of an image, with any instruction set.
  constexpr int64_t kImageChannels = 4;
  using Pass = ConvolutionProblem::Pass;
  if (problem.groups != 1 || (problem.data[1] > kImageChannels && !prefers_own_products())) {
    return false;
  }
  const int64_t depth = problem.weights.from(1).product();
  if (problem.pass == Pass::kDataGradient && problem.window.kernel.product() == 1 &&
      problem.window.stride.product() == 1) {
    use_channels_last({}, plan);
    HWY_DYNAMIC_DISPATCH(plan_direct)({problem.window, problem.output, problem.data}, depth, 1, {},
                                      plan);
    return true;
  }
  if (problem.pass != Pass::kForward) return false;
  const Shape padded = pad_data(problem, plan);
  plan.inputs[1] = Layout::channels_last(plan.inputs[1]);
  plan.outputs[0] = Layout::channels_last(plan.outputs[0]);
  lay_out_epilogue(problem.epilogue, plan);
  HWY_DYNAMIC_DISPATCH(plan_direct)({problem.window, padded, problem.output}, 1, depth,
                                    problem.epilogue, plan);
  return true;
}

void plan_prepacked_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  const Layout& right = plan.inputs[1];
  const int64_t rows = plan.outputs[0].shape[0];
  plan.inputs[0] = Layout::row_major(plan.inputs[0]);
  HWY_DYNAMIC_DISPATCH(plan_direct)({{}, {rows, right.shape[0]}, {rows, right.shape[1]}},
                                    right.strides[0], right.strides[1], matmul.epilogue, plan);
}

}  // namespace moxie::cpu
#endif
