// Matrix products and convolutions on row-major tensors, through BLAS: the path for float64, and
// for whatever oneDNN has no fast kernel for.
#include "backend/cpu/linear.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/geometry.h"
#include "backend/cpu/plain/blas.h"

namespace moxie::cpu {
namespace {

using Activation = prim::Epilogue::Activation;
using Pass = ConvolutionProblem::Pass;

template <class T>
void apply_epilogue(const prim::Epilogue& epilogue, const Shape& shape,
                    const KernelArguments& arguments) {
  if (!epilogue.bias && !epilogue.residual && epilogue.activation == Activation::kNone) return;
  const auto alpha = static_cast<T>(epilogue.alpha);
  const auto beta = static_cast<T>(epilogue.beta);
  const int64_t run = shape.from(2).product();
  for (int64_t line = 0; line < shape[0] * shape[1]; ++line) {
    const T bias = epilogue.bias ? arguments.input<T>(2)[line % shape[1]] : 0;
    for (int64_t i = line * run; i < (line + 1) * run; ++i) {
      T y = arguments.output<T>()[i] + bias;
      if (epilogue.residual) y += arguments.input<T>(epilogue.residual_input())[i];
      if (epilogue.activation == Activation::kLeakyRelu && y < 0) y = alpha == 0 ? 0 : y * alpha;
      if (epilogue.activation == Activation::kClip) y = std::clamp(y, alpha, beta);
      arguments.output<T>()[i] = y;
    }
  }
}

template <class T>
class PlainMatmul final : public Kernel {
 public:
  PlainMatmul(const prim::Matmul& matmul, const KernelPlan& plan)
      : epilogue_(matmul.epilogue),
        shape_(plan.outputs[0].shape),
        depth_(plan.inputs[0].shape.back()),
        a_is_transposed_(!plan.inputs[0].is_row_major()),
        b_is_transposed_(!plan.inputs[1].is_row_major()) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t rows = shape_[shape_.rank() - 2];
    const int64_t columns = shape_.back();
    for (int64_t i = 0; i < shape_.count() / (rows * columns); ++i) {
      gemm<T>(rows, columns, depth_,
              {arguments.input<T>(0) + i * rows * depth_, a_is_transposed_ ? rows : depth_,
               a_is_transposed_},
              {arguments.input<T>(1) + i * depth_ * columns, b_is_transposed_ ? depth_ : columns,
               b_is_transposed_},
              arguments.output<T>() + i * rows * columns, false);
    }
    apply_epilogue<T>(epilogue_, shape_, arguments);
  }
  std::string name() const override { return "matmul (BLAS)"; }

 private:
  prim::Epilogue epilogue_;
  Shape shape_;
  int64_t depth_;
  bool a_is_transposed_;
  bool b_is_transposed_;
};

// Unfolds one group of one image at a time into a matrix with a row for each channel and tap, and a
// column for each output pixel.
template <class T>
class PlainConvolution final : public Kernel {
 public:
  explicit PlainConvolution(const ConvolutionProblem& problem)
      : problem_(problem), geometry_(problem.window, problem.data, problem.output) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t filters = geometry_.output_channels / problem_.groups;
    const int64_t pixels = geometry_.output_pixels();
    const int64_t depth = channels() * geometry_.taps();
    const int64_t part_size = channels() * geometry_.input_pixels();
    auto* const unfolded = reinterpret_cast<T*>(arguments.scratch);
    T* const result = arguments.output<T>();
    const T* const first = arguments.input<T>(0);
    const T* const second = arguments.input<T>(1);
    for (int64_t part = 0; part < geometry_.batch * problem_.groups; ++part) {
      const int64_t data_at = part * part_size;
      const int64_t weights_at = part % problem_.groups * filters * depth;
      const int64_t output_at = part * filters * pixels;
      if (problem_.pass == Pass::kDataGradient) {
        gemm<T>(depth, pixels, filters, {second + weights_at, depth, true},
                {first + output_at, pixels}, unfolded, false);
        std::fill_n(result + data_at, part_size, T{0});
        for_each_tap(
            [&](int64_t cell, int64_t source) { result[data_at + source] += unfolded[cell]; });
        continue;
      }
      std::fill_n(unfolded, depth * pixels, T{0});
      for_each_tap([&](int64_t cell, int64_t source) { unfolded[cell] = first[data_at + source]; });
      if (problem_.pass == Pass::kForward) {
        gemm<T>(filters, pixels, depth, {second + weights_at, depth}, {unfolded, pixels},
                result + output_at, false);
      } else {
        gemm<T>(filters, depth, pixels, {second + output_at, pixels}, {unfolded, pixels, true},
                result + weights_at, part >= problem_.groups);
      }
    }
    apply_epilogue<T>(problem_.epilogue, problem_.output, arguments);
  }

  std::string name() const override { return "convolution (BLAS)"; }
  int64_t scratch_bytes() const override {
    return Dims{channels(), geometry_.taps(), geometry_.output_pixels(), sizeof(T)}.product();
  }

 private:
  int64_t channels() const { return geometry_.input_channels / problem_.groups; }

  // Pairs each cell of the unfolded matrix that is not padding with its element of the data.
  template <class Visit>
  void for_each_tap(const Visit& visit) const {
    const auto& [depth, height, width] = geometry_.axes;
    int64_t cell = 0;
    for (int64_t row = 0; row < channels() * geometry_.taps(); ++row) {
      const int64_t channel = row / geometry_.taps();
      const int64_t tap = row % geometry_.taps();
      for (int64_t line = 0; line < depth.output * height.output; ++line, cell += width.output) {
        const int64_t z = depth.source(line / height.output, tap / (height.kernel * width.kernel));
        const int64_t y = height.source(line % height.output, tap / width.kernel % height.kernel);
        if (!depth.contains(z) || !height.contains(y)) continue;
        const int64_t start = ((channel * depth.input + z) * height.input + y) * width.input;
        for (int64_t column = 0; column < width.output; ++column) {
          const int64_t x = width.source(column, tap % width.kernel);
          if (width.contains(x)) visit(cell + column, start + x);
        }
      }
    }
  }

  ConvolutionProblem problem_;
  Geometry geometry_;
};

}  // namespace

void plan_plain_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  plan.kernel = make_floating_kernel<PlainMatmul>(plan.outputs[0].dtype, matmul, plan);
}

void plan_plain_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  lay_out_operands(plan, Layout::row_major);
  plan.kernel = make_floating_kernel<PlainConvolution>(plan.outputs[0].dtype, problem);
}

}  // namespace moxie::cpu
