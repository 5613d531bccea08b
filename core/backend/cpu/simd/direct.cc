// Direct convolution on channels-last data, as a matrix product whose rows are read in place: the
// taps of one kernel row are one contiguous run of the input.
#include "backend/cpu/copy.h"
#include "backend/cpu/geometry.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/direct.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// The weights that a task goes through for one group of pixels after another; they stay in L2.
constexpr int64_t kChunkBytes = 128 << 10;
constexpr int64_t kProductsPerTask = 1 << 17;

// Lays out weights as [panel][tap][input channel][width of the panel].
class PackWeights final : public Kernel {
 public:
  explicit PackWeights(const Geometry& geometry)
      : channels_(geometry.input_channels),
        taps_(geometry.taps()),
        panels_{geometry.output_channels} {}

  void run(const KernelArguments& arguments) const override {
    const int64_t depth = channels_ * taps_;
    parallel_items(
        panels_.count(), task_count(panels_.count() * depth, 1024), [&](int64_t panel, int) {
          const int64_t first = panel * kPanelWidth;
          const int64_t width = panels_.width(panel);
          const int64_t filters = std::min(width, panels_.channels - first);
          float* packed = arguments.output<float>() + first * depth;
          for (int64_t tap = 0; tap < taps_; ++tap) {
            for (int64_t c = 0; c < channels_; ++c, packed += width) {
              const float* weights = arguments.input<float>(0) + first * depth + c * taps_ + tap;
              for (int64_t k = 0; k < filters; ++k) packed[k] = weights[k * depth];
              for (int64_t k = filters; k < width; ++k) packed[k] = 0;
            }
          }
        });
  }
  std::string name() const override { return "pack weights"; }

 private:
  int64_t channels_;
  int64_t taps_;
  Panels panels_;
};

// What stays the same from one block of a convolution to the next.
struct Blocks {
  std::span<const int64_t> runs;  // where each run of taps starts, from a window's first element
  int64_t run_length;
  int64_t channels;
  Finisher finisher;
};

template <int R, int V>
struct Block {
  static void run(const Blocks& blocks, const float* const* windows, const float* panel,
                  int64_t pixel, int64_t channel, Lookahead& lookahead) {
    const float* rows[R];
    for (int r = 0; r < R; ++r) rows[r] = windows[r];
    const int64_t channels = blocks.channels;
    const int64_t count = channels - channel;
    Vector bias[V];
    for (int v = 0; v < V; ++v)
      bias[v] = blocks.finisher.bias_at(channel + v * kLanes, count - v * kLanes);
    Accumulators<R, V> block;
    block.for_each([&](Vector& sum, int, int v) HWY_ATTR { sum = bias[v]; });

    Lookahead ahead = lookahead;
    for (const int64_t start : blocks.runs) block.add(rows, start, blocks.run_length, panel, ahead);
    lookahead = ahead;

    const Finisher finisher = blocks.finisher;
    const int64_t corner = pixel * channels + channel;
    if (count >= V * kLanes) {
      block.for_each([&](Vector sum, int r, int v) HWY_ATTR {
        finisher.store(sum, corner + r * channels + v * kLanes, kLanes);
      });
    } else {
      block.for_each([&](Vector sum, int r, int v) HWY_ATTR {
        finisher.store(sum, corner + r * channels + v * kLanes,
                       v + 1 < V ? kLanes : count - v * kLanes);
      });
    }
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
        chunk_(std::max<int64_t>(1, kChunkBytes / (depth_ * kPanelWidth * sizeof(float)))) {
    const auto& [depth, height, width] = geometry.axes;
    const int64_t taps_per_run = width.dilation == 1 ? width.kernel : 1;
    run_length_ = taps_per_run * geometry.input_channels;
    for (int64_t tap = 0; tap < geometry.taps(); tap += taps_per_run) {
      runs_.push_back(offset(0, tap / width.kernel / height.kernel * depth.dilation,
                             tap / width.kernel % height.kernel * height.dilation,
                             tap % width.kernel * width.dilation));
    }
    // Items split whichever is larger, the pixels or the weights, and so read the other repeatedly.
    tasks_ = task_count(groups_ * panels_.count(),
                        ceil_div(kProductsPerTask, depth_ * kRows * kPanelWidth));
    if (pixels_ >= panels_.channels) {
      const int64_t rows = std::clamp<int64_t>(panels_.channels / 2, 96, 384);
      bands_ = std::min(round_up(ceil_div(pixels_, rows), tasks_), groups_);
      shares_ = std::min(ceil_div(tasks_, bands_), panels_.count());
    } else {
      shares_ = std::min<int64_t>(tasks_, panels_.count());
      bands_ = std::min(ceil_div(tasks_, shares_), groups_);
    }
  }

  void run(const KernelArguments& arguments) const override {
    const Blocks blocks{runs_, run_length_, panels_.channels, {epilogue_, arguments}};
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
  std::string name() const override { return "convolution (direct)"; }

 private:
  int64_t offset(int64_t image, int64_t z, int64_t y, int64_t x) const {
    const auto& [depth, height, width] = geometry_.axes;
    return (((image * depth.input + z) * height.input + y) * width.input + x) *
           geometry_.input_channels;
  }

  // Groups are as even as can be: a small one could not keep the multipliers busy.
  int64_t first_pixel(int64_t group) const {
    return group * (pixels_ / groups_) + std::min(group, pixels_ % groups_);
  }

  void run_chunk(const KernelArguments& arguments, const Blocks& blocks, int64_t first_group,
                 int64_t last_group, int64_t first_panel, int64_t last_panel) const {
    const auto& [depth, height, width] = geometry_.axes;
    const float* const weights = arguments.input<float>(1);
    const int64_t panel_size = depth_ * kPanelWidth;
    const int64_t panels = last_panel - first_panel;
    Lookahead ahead{reinterpret_cast<const char*>(weights)};
    if (last_panel < panels_.count()) {
      ahead =
          Lookahead::over(weights + last_panel * panel_size, panels * panel_size * sizeof(float),
                          (last_group - first_group) * panels * depth_);
    }
    int64_t pixel = first_pixel(first_group);
    int64_t line = pixel / width.output;
    int64_t x = pixel % width.output;
    const auto start_of_line = [&] {
      const int64_t plane = line / height.output;
      return offset(plane / depth.output, plane % depth.output * depth.stride,
                    line % height.output * height.stride, 0);
    };
    int64_t line_start = start_of_line();
    for (int64_t group = first_group; group < last_group; ++group) {
      const int64_t rows = first_pixel(group + 1) - pixel;
      const float* windows[kRows];
      for (int64_t r = 0; r < rows; ++r) {
        windows[r] =
            arguments.input<float>(0) + line_start + x * width.stride * geometry_.input_channels;
        if (++x < width.output) continue;
        x = 0;
        ++line;
        line_start = start_of_line();
      }
      for (int64_t panel = first_panel; panel < last_panel; ++panel) {
        block_function<Block>(rows, panels_.width(panel) / kLanes)(
            blocks, windows, weights + panel * panel_size, pixel, panel * kPanelWidth, ahead);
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
  std::vector<int64_t> runs_;
  int64_t run_length_;
  int64_t bands_;   // the parts that the groups are cut into
  int64_t shares_;  // the parts that the panels are cut into
  int tasks_;
};

int64_t target() { return HWY_TARGET; }

void plan_direct(const Geometry& geometry, const prim::Epilogue& epilogue, KernelPlan& plan) {
  const int64_t floats = Panels{geometry.output_channels}.padded_channels() *
                         geometry.input_channels * geometry.taps();
  plan.packings.push_back(
      {1, {std::make_shared<PackWeights>(geometry), floats * int64_t{sizeof(float)}, "panels"}});
  plan.kernel = std::make_shared<DirectKernel>(geometry, epilogue);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_direct);
HWY_EXPORT(target);

bool plan_direct_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  // oneDNN is slow on the few channels of an image. On wider layers it is slower with AVX2, and has
  // not been compared with other instruction sets.
  constexpr int64_t kImageChannels = 4;
  if (problem.pass != ConvolutionProblem::Pass::kForward || problem.groups != 1 ||
      (problem.data[1] > kImageChannels && HWY_DYNAMIC_DISPATCH(target)() != HWY_AVX2)) {
    return false;
  }
  const Layout given = plan.inputs[0];
  use_channels_last(problem.epilogue, plan);
  Shape padded = problem.data;
  prim::Region inside{{0, 0}, Dims::filled(padded.rank(), 1)};
  for (int axis = 0; axis < problem.window.rank(); ++axis) {
    padded[axis + 2] += 2 * problem.window.pad[axis];
    inside.begin.push_back(problem.window.pad[axis]);
  }
  if (padded != problem.data) {
    plan.inputs[0] = given;
    const Layout layout = Layout::channels_last({padded});
    plan.packings.push_back(
        {0,
         {make_embedding(given, inside, layout), layout.bytes(), "padded " + format_as(layout)}});
  }
  HWY_DYNAMIC_DISPATCH(plan_direct)(Geometry(problem.window, padded, problem.output),
                                    problem.epilogue, plan);
  return true;
}

}  // namespace moxie::cpu
#endif
