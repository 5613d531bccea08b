// The gradients of a convolution on channels-last data, as matrix products with its windows.
#include "backend/cpu/copy.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/geometry.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"
#include "base/settings.h"
#include "storage/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/direct_gradients.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// The transposed gradient of the output, times a row for each window. The data needs no padding.
class WeightGradientKernel final : public Kernel {
 public:
  WeightGradientKernel(const Geometry& geometry, const Layout& result)
      : geometry_(geometry),
        runs_(geometry),
        product_(geometry.output_channels, geometry.input_channels * geometry.taps(),
                 geometry.batch * geometry.output_pixels(), false),
        is_pointwise_(geometry.taps() == 1 && geometry.input_pixels() == geometry.output_pixels()) {
    if (Layout::channels_last(result) == result) return;
    unpack_ = make_copy(Layout::channels_last(result), result);
    staged_bytes_ = round_up(result.bytes(), kBufferAlignment);
  }

  void run(const KernelArguments& arguments) const override {
    const float* const data = arguments.input<float>(0);
    std::byte* const staged = unpack_ ? arguments.scratch : arguments.outputs[0];
    const auto pack = [&](int64_t pixel, int64_t column, const PackedBlock& block) HWY_ATTR {
      if (!is_pointwise_) return pack_windows(data, pixel, column, block);
      block.fill({0, block.steps}, Matrix{data, geometry_.input_channels, 1}.from(pixel, column));
    };
    product_.run({arguments.input<float>(1), 1, geometry_.output_channels}, pack,
                 Finisher(reinterpret_cast<float*>(staged)), arguments.scratch + staged_bytes_);
    if (unpack_) unpack_->run({&staged, arguments.outputs, nullptr});
  }
  std::string name() const override { return "convolution weight gradient (direct)"; }
  int64_t scratch_bytes() const override { return staged_bytes_ + product_.scratch_bytes(); }

 private:
  void pack_windows(const float* data, int64_t pixel, int64_t column,
                    const PackedBlock& block) const {
    constexpr int64_t kGathered = 16;
    constexpr int64_t kStride = Product::kMostColumns + kLanes;  // a last store may spill
    float gathered[kGathered * kStride];
    WindowCursor cursor(geometry_, pixel);
    for (int64_t first = 0; first < block.steps; first += kGathered) {
      const int64_t rows = std::min(kGathered, block.steps - first);
      const float* windows[kGathered];
      for (int64_t row = 0; row < rows; ++row) windows[row] = data + cursor.next();
      int64_t within = column % runs_.length;
      for (int64_t done = 0, run = column / runs_.length; done < block.columns; ++run) {
        const int64_t count = std::min(runs_.length - within, block.columns - done);
        const int64_t start = runs_.starts[run] + std::exchange(within, 0);
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t i = 0; i < count; i += kLanes) {
            hn::StoreU(load_up_to(windows[row] + start + i, count - i), Floats(),
                       gathered + row * kStride + done + i);
          }
        }
        done += count;
      }
      block.fill({first, first + rows}, {gathered, kStride, 1});
    }
  }

  Geometry geometry_;
  Runs runs_;
  Product product_;
  bool is_pointwise_;
  KernelPtr unpack_;
  int64_t staged_bytes_ = 0;
};

// Multiplies each pixel of the output's gradient by the weights, and adds the result to its window.
// So no product is spent on padding, or on the gaps that a stride leaves.
class DataGradientKernel final : public Kernel {
 public:
  explicit DataGradientKernel(const Geometry& geometry)
      : geometry_(geometry), runs_(geometry), panels_{runs_.length} {
    // Every item reads all the weights, so small images go several to an item.
    constexpr int64_t kPixelsPerItem = 96;
    const int64_t products = geometry.output_pixels() * geometry.output_channels *
                             geometry.input_channels * geometry.taps();
    tasks_ = task_count(geometry.batch, ceil_div(kProductsPerTask, products));
    const int64_t wanted = ceil_div(geometry.batch * geometry.output_pixels(), kPixelsPerItem);
    items_ = std::min(round_up(wanted, tasks_), geometry.batch);
  }

  void run(const KernelArguments& arguments) const override {
    const int64_t depth = geometry_.output_channels;
    const int64_t image_size = geometry_.input_pixels() * geometry_.input_channels;
    const int64_t chunks = ceil_div(panels_.count(), std::min(panels_in_cache(depth), kMostPanels));
    parallel_items(items_, tasks_, [&](int64_t item, int) HWY_ATTR {
      const Range images = Range{0, geometry_.batch}.part(item, items_);
      std::fill_n(arguments.output<float>() + images.first * image_size, images.size() * image_size,
                  0.0F);
      for (int64_t run = 0; run < std::ssize(runs_.starts); ++run) {
        for (int64_t chunk = 0; chunk < chunks; ++chunk) {
          spread(arguments, images, run, Range{0, panels_.count()}.part(chunk, chunks));
        }
      }
    });
  }
  std::string name() const override { return "convolution data gradient (direct)"; }

 private:
  static constexpr int64_t kMostPanels = 256 / kPanelWidth;
  static constexpr int64_t kStride = kMostPanels * kPanelWidth;

  void spread(const KernelArguments& arguments, Range images, int64_t run, Range panels) const {
    const auto& [depth, height, width] = geometry_.axes;
    const int64_t steps = geometry_.output_channels;
    const int64_t channels = geometry_.input_channels;
    const int64_t tap = run * runs_.length / channels;
    const int64_t tap_z = tap / width.kernel / height.kernel;
    const int64_t tap_y = tap / width.kernel % height.kernel;
    const int64_t tap_x = tap % width.kernel;
    const Range columns{panels.first * kPanelWidth,
                        std::min(panels.last * kPanelWidth, runs_.length)};
    const float* const weights =
        arguments.input<float>(1) + (run * panels_.padded_channels() + columns.first) * steps;
    const Range pixels{images.first * geometry_.output_pixels(),
                       images.last * geometry_.output_pixels()};
    const int64_t size = panels.size() * kPanelWidth * steps;
    Lookahead ahead = Lookahead::over(weights + size, size * int64_t{sizeof(float)},
                                      ceil_div(pixels.size(), kRows) * panels.size() * steps);
    HWY_ALIGN float products[kRows * kStride];
    WindowCursor cursor(geometry_, pixels.first);
    for (int64_t pixel = pixels.first; pixel < pixels.last; pixel += kRows) {
      const int64_t rows = std::min<int64_t>(kRows, pixels.last - pixel);
      for (int64_t i = 0; i < panels.size(); ++i) {
        block_function<PlainBlock>(rows, panels_.width(panels.first + i) / kLanes)(
            arguments.input<float>(0) + pixel * steps, steps, steps,
            weights + i * kPanelWidth * steps, products + i * kPanelWidth, kStride, ahead);
      }
      for (int64_t row = 0; row < rows; ++row, cursor.next()) {
        const int64_t z = depth.source(cursor.z, tap_z);
        const int64_t y = height.source(cursor.y, tap_y);
        if (!depth.contains(z) || !height.contains(y)) continue;
        const int64_t start = width.source(cursor.x, tap_x) * channels;
        const int64_t first = std::max(columns.first, -start);
        const int64_t last = std::min(columns.last, width.input * channels - start);
        if (first >= last) continue;
        add_to(arguments.output<float>() + geometry_.offset(cursor.image, z, y, 0) + start + first,
               products + row * kStride + first - columns.first, last - first);
      }
    }
  }

  Geometry geometry_;
  Runs runs_;
  Panels panels_;  // of one run
  int64_t items_;
  int tasks_;
};

void plan_weight_gradient(const Geometry& geometry, KernelPlan& plan) {
  plan.kernel = std::make_shared<WeightGradientKernel>(geometry, plan.outputs[0]);
}

void plan_data_gradient(const Geometry& geometry, KernelPlan& plan) {
  const Runs runs(geometry);
  plan.packings.emplace_back(
      1, panel_packing(geometry.output_channels, runs.length,
                       geometry.input_channels * geometry.taps(), 1, std::ssize(runs.starts)));
  plan.kernel = std::make_shared<DataGradientKernel>(geometry);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_weight_gradient);
HWY_EXPORT(plan_data_gradient);

bool plan_direct_gradient(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (problem.groups != 1 || !prefers_own_products()) return false;
  if (problem.pass == ConvolutionProblem::Pass::kWeightGradient) {
    const Shape padded = pad_data(problem, plan);
    plan.inputs[1] = Layout::channels_last(plan.inputs[1]);
    HWY_DYNAMIC_DISPATCH(plan_weight_gradient)({problem.window, padded, problem.output}, plan);
    return true;
  }
  // Windows overlap, so tasks can only share out whole images.
  if (problem.pass != ConvolutionProblem::Pass::kDataGradient || problem.data[0] < thread_count()) {
    return false;
  }
  lay_out_operands(plan, Layout::channels_last);
  HWY_DYNAMIC_DISPATCH(plan_data_gradient)({problem.window, problem.data, problem.output}, plan);
  return true;
}

}  // namespace moxie::cpu
#endif
