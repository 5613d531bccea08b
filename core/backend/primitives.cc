#include "backend/primitives.h"

#include <fmt/ranges.h>

#include <limits>

namespace moxie::prim {
namespace {

constexpr std::string_view kReductionNames[] = {"sum", "product", "maximum", "minimum"};
constexpr std::string_view kPoolNames[] = {"maximum", "sum", "mean of data", "mean of padded"};

std::string text(const Region& region) {
  return fmt::format("from {} by {}", region.begin, region.step);
}

std::string text(const Window& window) {
  return fmt::format("kernel {} stride {} dilation {} pad {}", window.kernel, window.stride,
                     window.dilation, window.pad);
}

std::string text(const Epilogue& epilogue) {
  std::string result = epilogue.bias ? " +bias" : "";
  if (epilogue.residual) result += " +residual";
  if (epilogue.activation == Epilogue::Activation::kLeakyRelu) {
    result += fmt::format(" relu({})", epilogue.alpha);
  } else if (epilogue.activation == Epilogue::Activation::kClip) {
    result += fmt::format(" clip({}, {})", epilogue.alpha, epilogue.beta);
  }
  return result;
}

double convolution_flops(const TensorType& output, const TensorType& weights) {
  return 2.0 * static_cast<double>(output.shape.count()) *
         static_cast<double>(weights.shape.from(1).product());
}

template <class P>
PrimitivePtr replace_epilogue(P primitive, const Epilogue& epilogue) {
  primitive.epilogue = epilogue;
  return share(std::move(primitive));
}

}  // namespace

std::string Reshape::describe() const { return "reshape"; }

std::optional<View::Result> Reshape::of(const Layout& input, const Shape& output) const {
  const auto layout = input.reshaped(output);
  return layout ? std::optional(Result{*layout}) : std::nullopt;
}

std::string Broadcast::describe() const { return "broadcast"; }

std::optional<View::Result> Broadcast::of(const Layout& input, const Shape& output) const {
  return Result{input.broadcast_to(output)};
}

std::string Transpose::describe() const { return fmt::format("transpose {}", axes); }

std::optional<View::Result> Transpose::of(const Layout& input, const Shape& output) const {
  return Result{{{output, input.dtype}, input.strides.permuted(axes)}};
}

View::Result Region::within(const Layout& whole, const Shape& shape) const {
  View::Result part{{{shape, whole.dtype}, whole.strides}};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    part.offset += begin[axis] * whole.strides[axis];
    part.layout.strides[axis] *= shape[axis] == 1 ? 0 : step[axis];
  }
  return part;
}

std::string Slice::describe() const { return "slice " + text(region); }

std::optional<View::Result> Slice::of(const Layout& input, const Shape& output) const {
  return region.within(input, output);
}

std::string Assemble::describe() const {
  std::string result = background ? fmt::format("assemble on {}", *background) : "assemble";
  for (const Region& region : regions) result += ", " + text(region);
  return result;
}

std::string Iota::describe() const { return "iota"; }

std::string Map::describe() const { return fmt::format("map {}", expression); }

double identity_of(Reduction reduction) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::kMaximum) return -kInfinity;
  if (reduction == Reduction::kMinimum) return kInfinity;
  return reduction == Reduction::kProduct ? 1 : 0;
}

std::string Reduce::describe() const {
  return fmt::format("{} over {} of {}", kReductionNames[static_cast<int>(reduction)], shape,
                     expression);
}

std::string Softmax::describe() const {
  return fmt::format("{}softmax along {}", logarithm ? "log " : "", axis);
}

std::string Random::describe() const {
  return fmt::format("{} stream {}", distribution == Distribution::kUniform ? "uniform" : "normal",
                     stream_offset);
}

std::string Matmul::describe() const { return "matmul" + text(epilogue); }

double Matmul::flops(std::span<const TensorType> in, std::span<const TensorType> out) const {
  return 2.0 * static_cast<double>(out[0].shape.count()) * static_cast<double>(in[0].shape.back());
}

std::optional<int> Matmul::output_channel_axis(const Shape& weights) const {
  return weights.rank() == 2 ? std::optional(1) : std::nullopt;
}

PrimitivePtr Matmul::with_epilogue(const Epilogue& replacement) const {
  return replace_epilogue(*this, replacement);
}

std::string Convolution::describe() const {
  return fmt::format("convolution {} groups {}{}", text(window), groups, text(epilogue));
}

double Convolution::flops(std::span<const TensorType> in, std::span<const TensorType> out) const {
  return convolution_flops(out[0], in[1]);
}

std::optional<int> Convolution::output_channel_axis(const Shape&) const { return 0; }

PrimitivePtr Convolution::with_epilogue(const Epilogue& replacement) const {
  return replace_epilogue(*this, replacement);
}

std::string ConvolutionDataGradient::describe() const {
  return fmt::format("convolution data gradient {} groups {}", text(window), groups);
}

double ConvolutionDataGradient::flops(std::span<const TensorType> in,
                                      std::span<const TensorType>) const {
  return convolution_flops(in[0], in[1]);
}

std::string ConvolutionWeightGradient::describe() const {
  return fmt::format("convolution weight gradient {} groups {}", text(window), groups);
}

double ConvolutionWeightGradient::flops(std::span<const TensorType> in,
                                        std::span<const TensorType> out) const {
  return convolution_flops(in[1], out[0]);
}

std::string Pool::describe() const {
  return fmt::format("pool {} {}", kPoolNames[static_cast<int>(kind)], text(window));
}

std::string PoolGradient::describe() const {
  return fmt::format("pool gradient {} {}", kPoolNames[static_cast<int>(kind)], text(window));
}

}  // namespace moxie::prim
