// Direct convolution on channels-last data, as a matrix product whose rows are read in place: the
// taps of one kernel row are one contiguous run of the input.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/direct.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/direct-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// What stays the same from one block of a convolution to the next.
struct Blocks {
  using Settings = prim::Epilogue;
  static constexpr const char* kPrecision = "";

  void multiply(int64_t rows, int64_t vectors, const float* const* windows, const float* panel,
                int64_t pixel, Range panels, Lookahead& ahead) const;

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

void Blocks::multiply(int64_t rows, int64_t vectors, const float* const* windows,
                      const float* panel, int64_t pixel, Range panels, Lookahead& ahead) const {
  block_function<Block>(rows, vectors)(*this, windows, panel, pixel, panels, ahead);
}

// Input 1 is a matrix with a row for each element of a window, and these strides.
void plan_direct(const Geometry& geometry, int64_t row_stride, int64_t column_stride,
                 const prim::Epilogue& epilogue, KernelPlan& plan) {
  plan.packings.emplace_back(1, panel_packing(geometry.input_channels * geometry.taps(),
                                              geometry.output_channels, row_stride, column_stride));
  plan.kernel = std::make_shared<DirectKernel<Blocks>>(geometry, epilogue);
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
