// The direct convolution on bytes and on bfloat16. One instruction multiplies four bytes, or two
// bfloat16, in each word of 32 bits. So on words, the layouts and loops are those of float32.
//
// The instructions are written out, so that they need no targets of their own.
#include "backend/cpu/copy.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "backend/quantization.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/narrow_direct.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/direct-inl.h"
#include "backend/cpu/simd/narrow_epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

struct WidenedBytes {
  static constexpr const char* kName = "int8 ";

  static HWY_INLINE void add(Vector& sums, Vector data, Vector weights) {
    const hn::Repartition<uint16_t, Floats> plain;
    const hn::Repartition<int16_t, Floats> halves;
    const auto x = hn::BitCast(plain, data);
    const auto w = hn::BitCast(halves, weights);
    auto rest = hn::Zero(Words());
    auto sum = hn::ReorderWidenMulAccumulate(
        Words(), hn::BitCast(halves, hn::And(x, hn::Set(plain, UINT8_MAX))),
        hn::ShiftRight<8>(hn::ShiftLeft<8>(w)), hn::Zero(Words()), rest);
    sum = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(halves, hn::ShiftRight<8>(x)),
                                        hn::ShiftRight<8>(w), sum, rest);
    sums = hn::BitCast(Floats(),
                       hn::Add(hn::BitCast(Words(), sums), hn::RearrangeToOddPlusEven(sum, rest)));
  }
};

#if HWY_TARGET == HWY_AVX3
struct VnniBytes {
  static constexpr const char* kName = "int8 VNNI ";
  static bool is_supported() { return __builtin_cpu_supports("avx512vnni"); }
  static HWY_INLINE void add(Vector& sums, Vector data, Vector weights) {
    auto raw = sums.raw;
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(data.raw), "v"(weights.raw));
    sums = Vector{raw};
  }
};
#elif HWY_TARGET == HWY_AVX2
struct VnniBytes {
  static constexpr const char* kName = "int8 VNNI ";
  static bool is_supported() { return __builtin_cpu_supports("avxvnni"); }
  static HWY_INLINE void add(Vector& sums, Vector data, Vector weights) {
    auto raw = sums.raw;
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(data.raw), "x"(weights.raw));
    sums = Vector{raw};
  }
};
#endif

template <class Dot>
struct NarrowBlocks {
  using Settings = NarrowEpilogue;
  static constexpr const char* kPrecision = Dot::kName;

  template <int R, int V>
  struct Block {
    static void run(const Runs& runs, const float* const* windows, const float* panel, Vector* sums,
                    Lookahead& lookahead) {
      const float* rows[R];
      for (int r = 0; r < R; ++r) rows[r] = windows[r];
      Lookahead ahead = lookahead;
      Accumulators<R, V, Dot> block;
      block.clear();
      for (const int64_t start : runs.starts) block.add(rows, start, runs.length, panel, ahead);
      block.for_each([&](Vector sum, int r, int v) HWY_ATTR { sums[r * kVectors + v] = sum; });
      lookahead = ahead;
    }
  };

  void multiply(int64_t rows, int64_t vectors, const float* const* windows, const float* panel,
                int64_t pixel, Range panels, Lookahead& ahead) const {
    const auto sum_up = block_function<Block>(rows, vectors);
    const int64_t panel_size = std::ssize(runs.starts) * runs.length * kPanelWidth;
    Vector sums[kRows * kVectors];
    for (int64_t i = panels.first; i < panels.last; ++i, panel += panel_size) {
      const NarrowFinisher::Tile tile{
          sums, rows, vectors, pixel * channels + i * kPanelWidth, i * kPanelWidth, channels};
      finisher.prefetch(tile);
      sum_up(runs, windows, panel, sums, ahead);
      finisher.finish(tile);
    }
  }

  const Runs& runs;
  int64_t channels;
  NarrowFinisher finisher;
};

// The geometry counts the data's channels in words.
void plan_narrow(const Geometry& geometry, const NarrowEpilogue& epilogue, KernelPlan& plan) {
  const int64_t depth = geometry.input_channels * geometry.taps();
  plan.packings.emplace_back(1, panel_packing(depth, geometry.output_channels, 1, depth));
#if HWY_TARGET == HWY_AVX3
  if (epilogue.output == DType::kBFloat16) {
    plan.kernel = std::make_shared<DirectKernel<NarrowBlocks<BFloat16Pairs>>>(geometry, epilogue);
    return;
  }
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if (VnniBytes::is_supported()) {
    plan.kernel = std::make_shared<DirectKernel<NarrowBlocks<VnniBytes>>>(geometry, epilogue);
    return;
  }
#endif
  plan.kernel = std::make_shared<DirectKernel<NarrowBlocks<WidenedBytes>>>(geometry, epilogue);
}

bool has_bfloat16() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(plan_narrow);
HWY_EXPORT(has_bfloat16);

namespace {

using Pass = ConvolutionProblem::Pass;

// Input 1 must hold the filters, as `filters` says.
void plan_in_words(const ConvolutionProblem& problem, const Layout& filters, double padding,
                   KernelPlan& plan, int scales_input = -1, int output_zero_point = 0) {
  const int64_t per_word = int64_t{sizeof(float)} / size_of(filters.dtype);
  Shape data = pad_data(problem, plan, per_word, padding);
  if (data[1] != problem.data[1]) {
    Shape shape = filters.shape;
    shape[1] = data[1];
    const Layout whole = Layout::channels_last({shape, filters.dtype});
    const prim::Region start{Dims::filled(shape.rank(), 0), Dims::filled(shape.rank(), 1)};
    plan.packings.push_back(
        {1, {make_embedding(filters, start, whole), whole.bytes(), "padded " + format_as(whole)}});
  }
  data[1] /= per_word;

  const prim::Epilogue& steps = problem.epilogue;
  const DType residual =
      steps.residual ? plan.inputs[steps.residual_input()].dtype : DType::kUnknown;
  Layout& output = plan.outputs[0] = Layout::channels_last(plan.outputs[0]);
  if (steps.bias) plan.inputs[2] = Layout::row_major({plan.inputs[2].shape});
  if (steps.residual)
    plan.inputs[steps.residual_input()] = Layout::channels_last({output.shape, residual});
  if (residual == output.dtype) plan.in_place.emplace_back(steps.residual_input(), 0);
  HWY_DYNAMIC_DISPATCH(plan_narrow)(
      {problem.window, data, problem.output},
      {steps, residual, output.dtype, scales_input, output_zero_point}, plan);
}

void plan_integers(const prim::IntegerConvolution& p, KernelPlan& plan) {
  plan.inputs[1] = Layout::channels_last(plan.inputs[1]);
  plan.inputs[p.scales_input()] = Layout::row_major(plan.inputs[p.scales_input()]);
  plan_in_words({Pass::kForward, p.window, 1, plan.inputs[0].shape, plan.inputs[1].shape,
                 plan.outputs[0].shape, p.epilogue},
                plan.inputs[1], p.padding_value, plan, p.scales_input(), p.output_zero_point);
}

const Implement<prim::IntegerConvolution> integers(plan_integers);

}  // namespace

bool multiplies_bfloat16() { return HWY_DYNAMIC_DISPATCH(has_bfloat16)(); }

bool plan_bfloat16_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (problem.pass != Pass::kForward || problem.groups != 1) return false;
  plan.inputs[1] = Layout::channels_last(plan.inputs[1]);
  plan_in_words(problem, plan.inputs[1], 0, plan);
  return true;
}

bool plan_bfloat16_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  Layout& right = plan.inputs[1];
  if (right.shape.rank() != 2 || !plan.is_stable[1]) return false;
  right = Layout::dense(right, {1, 0});
  const Layout filters = Layout::row_major({{right.shape[1], right.shape[0]}, right.dtype});
  plan_in_words({Pass::kForward,
                 {},
                 1,
                 plan.inputs[0].shape,
                 filters.shape,
                 plan.outputs[0].shape,
                 matmul.epilogue},
                filters, 0, plan);
  return true;
}

}  // namespace moxie::cpu
#endif
