// The primitives: the only computations that have kernels. Operators are composed of them through
// the functions in ops/primitives, which check operands, so kernels can trust what they are given.
// No operand of a primitive is empty.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/expression.h"
#include "backend/layout.h"

namespace moxie {

class Primitive {
 public:
  virtual ~Primitive() = default;
  // Spells out every field: primitives with the same description compute the same thing.
  virtual std::string describe() const = 0;
  // Multiplications and additions in the definition; 0 where moving the data is the cost.
  virtual double flops(std::span<const TensorType> /*inputs*/,
                       std::span<const TensorType> /*outputs*/) const {
    return 0;
  }

  template <class P>
  const P* as() const {
    return dynamic_cast<const P*>(this);
  }
};

using PrimitivePtr = std::shared_ptr<const Primitive>;

template <class P>
PrimitivePtr share(P primitive) {
  return std::make_shared<const P>(std::move(primitive));
}

namespace prim {

// A primitive that needs no kernel, because its output is its input seen differently.
struct View : Primitive {
  struct Result {
    Layout layout;
    int64_t offset = 0;  // in elements
  };
  // Nothing if strides cannot express it; they always can for a row-major input.
  virtual std::optional<Result> of(const Layout& input, const Shape& output) const = 0;
};

struct Reshape final : View {
  std::string describe() const override;
  std::optional<Result> of(const Layout& input, const Shape& output) const override;
};

struct Broadcast final : View {
  std::string describe() const override;
  std::optional<Result> of(const Layout& input, const Shape& output) const override;
};

struct Transpose final : View {
  Dims axes;
  std::string describe() const override;
  std::optional<Result> of(const Layout& input, const Shape& output) const override;
};

// Evenly spaced elements of a tensor. How many there are follows from another shape.
struct Region {
  Dims begin;
  Dims step;

  // The part of `whole` that starts at `begin` and has the given shape.
  View::Result within(const Layout& whole, const Shape& shape) const;
};

struct Slice final : View {
  Region region;
  std::string describe() const override;
  std::optional<Result> of(const Layout& input, const Shape& output) const override;
};

// Writes input i to regions[i] of the output, after filling it with `background` if there is one.
struct Assemble final : Primitive {
  std::vector<Region> regions;
  std::optional<double> background;
  std::string describe() const override;
};

// 0, 1, 2, ... along the only axis.
struct Iota final : Primitive {
  std::string describe() const override;
};

// An expression at every position. Inputs broadcast to the shape that all outputs share.
struct Map final : Primitive {
  Expression expression;
  std::string describe() const override;
};

enum class Reduction { kSum, kProduct, kMaximum, kMinimum };

// What reducing no elements gives.
double identity_of(Reduction reduction);

// Evaluates an expression at every position of `shape`, and reduces each result over the axes where
// the outputs have extent 1.
struct Reduce final : Primitive {
  Reduction reduction = Reduction::kSum;
  Expression expression;
  Shape shape;
  std::string describe() const override;
};

struct Softmax final : Primitive {
  int axis = 0;
  bool logarithm = false;
  std::string describe() const override;
};

// Its input is a RandomKey, as two int64. It uses the stream `stream_offset` after that key's.
struct Random final : Primitive {
  enum class Distribution { kUniform, kNormal };  // on [0, 1), and with mean 0 and variance 1
  Distribution distribution = Distribution::kUniform;
  int64_t stream_offset = 0;
  std::string describe() const override;
};

// What a matrix product or convolution does to its result while that is still in registers. Only
// graph passes fill it in. Its operands follow the primitive's own, in the order of the fields.
struct Epilogue {
  enum class Activation { kNone, kLeakyRelu, kClip };  // max(x, 0) is a leaky ReLU with alpha 0

  bool bias = false;      // add a vector along the output's axis 1
  bool residual = false;  // then add a tensor of the output's type
  Activation activation = Activation::kNone;
  double alpha = 0;  // the slope below zero, or the lower bound
  double beta = 0;   // the upper bound

  int residual_input() const { return bias ? 3 : 2; }
};

// Input 0 is data and input 1 weights; the result is linear in each.
struct Linear : Primitive {
  Epilogue epilogue;
  // The axis of the weights that becomes the output's axis 1, if an epilogue can be used.
  virtual std::optional<int> output_channel_axis(const Shape& weights) const = 0;
  virtual PrimitivePtr with_epilogue(const Epilogue& replacement) const = 0;
};

// (..., M, K) times (..., K, N), with the same leading axes.
struct Matmul final : Linear {
  std::string describe() const override;
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override;
  std::optional<int> output_channel_axis(const Shape& weights) const override;
  PrimitivePtr with_epilogue(const Epilogue& replacement) const override;
};

// A window that slides over one to three spatial axes. Its first position starts `pad` elements
// before the data; how far it goes follows from the output's shape.
struct Window {
  Dims kernel;
  Dims stride;
  Dims dilation;
  Dims pad;

  int rank() const { return kernel.size(); }
  // The distance from the window's first element to its last, plus one.
  int64_t span(int axis) const {
    return checked_add(checked_multiply(kernel[axis] - 1, dilation[axis]), 1);
  }
};

// Data (N, C, ...) and weights (K, C / groups, kernel...) give (N, K, ...).
struct Convolution final : Linear {
  Window window;
  int64_t groups = 1;
  std::string describe() const override;
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override;
  std::optional<int> output_channel_axis(const Shape& weights) const override;
  PrimitivePtr with_epilogue(const Epilogue& replacement) const override;
};

// The gradient of a convolution's output, and its weights, give the gradient of its data. This is
// also the transposed convolution.
struct ConvolutionDataGradient final : Primitive {
  Window window;
  int64_t groups = 1;
  std::string describe() const override;
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override;
};

// A convolution's data, and the gradient of its output, give the gradient of its weights.
struct ConvolutionWeightGradient final : Primitive {
  Window window;
  int64_t groups = 1;
  std::string describe() const override;
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override;
};

enum class PoolKind {
  kMaximum,
  kSum,
  kMeanOfData,    // padding does not count
  kMeanOfPadded,  // `pad` elements on either side count, and what lies beyond them does not
};

struct Pool final : Primitive {
  Window window;
  PoolKind kind = PoolKind::kMaximum;
  std::string describe() const override;
};

// The gradient of a pooling's output gives that of its data. For a maximum, the data and the
// output are inputs too, and the first of equal elements gets the gradient.
struct PoolGradient final : Primitive {
  Window window;
  PoolKind kind = PoolKind::kMaximum;
  std::string describe() const override;
};

}  // namespace prim
}  // namespace moxie
