// Quantized graphs say what they compute in real numbers, between conversions. These two passes
// make their products work on the bytes themselves.
#include "backend/quantization.h"
#include "graph/passes/passes.h"
#include "graph/passes/rewriter.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

template <class P>
bool has_step(const Trace& trace) {
  return std::ranges::any_of(trace.steps,
                             [](const Trace::Step& step) { return step.primitive->as<P>(); });
}

// A real tensor as (integers - zero_point) * scale. The scale is a scalar, or has its rank.
struct Bytes {
  Value integers;
  Value scale;
  int zero_point = 0;

  bool has_one_scale() const { return integers && scale.rank() == 0; }
};

Value aligned(const Value& scale, int rank) {
  if (scale.shape().count() == 1) return reshape(scale, {});
  Shape shape = Dims::filled(rank - scale.rank(), 1);
  shape.append(scale.shape());
  return reshape(scale, shape);
}

// Multiply or Divide, if the step is one of its first input by its second.
std::optional<Function> scaling_of(const Trace::Step& step) {
  const auto* map = step.primitive->as<prim::Map>();
  if (!map || step.inputs.size() != 2 || step.outputs.size() != 1) return {};
  for (const Function function : {Function::kMultiply, Function::kDivide}) {
    Expression scaling;
    scaling.results = {scaling.add({function, {scaling.input(0), scaling.input(1)}})};
    if (map->expression == scaling) return function;
  }
  return {};
}

class IntegerRewriter final : public Rewriter {
 public:
  explicit IntegerRewriter(const Trace& trace) : Rewriter(trace), bytes_(trace.types.size()) {}

 private:
  bool rewrite(const Trace::Step& step) override {
    recorder_.set_label(step.label);
    if (const auto* linear = step.primitive->as<prim::Linear>()) return multiply(step, *linear);
    if (!step.inputs.empty() && !step.outputs.empty()) bytes_[step.outputs[0]] = follow(step);
    return false;
  }

  // The step's result as bytes, if it can be seen so. What this records is dead unless it is used.
  Bytes follow(const Trace::Step& step) {
    const TensorType& type = trace_.types[step.outputs[0]];
    const int rank = type.shape.rank();
    if (const auto* dequantize = step.primitive->as<prim::Dequantize>()) {
      return {value(step.inputs[0]), aligned(value(step.inputs[1]), rank), dequantize->zero_point};
    }
    Bytes bytes = bytes_[step.inputs[0]];
    if (!bytes.integers) return {};
    if (const auto function = scaling_of(step); function && type == trace_.types[step.inputs[0]]) {
      bytes.scale = map(*function, {bytes.scale, aligned(value(step.inputs[1]), rank)});
      return bytes;
    }
    const auto* transposition = step.primitive->as<prim::Transpose>();
    if (!step.primitive->as<prim::View>() || (!bytes.has_one_scale() && !transposition)) return {};
    bytes.integers =
        apply(step.primitive, {bytes.integers}, {{type.shape, bytes.integers.dtype()}})[0];
    if (!bytes.has_one_scale()) bytes.scale = transpose(bytes.scale, transposition->axes);
    return bytes;
  }

  // With the outputs along axis 0, and a scale for each; nothing if the kernel cannot take them.
  static Bytes as_filters(const Bytes& weights, int axis) {
    if (!weights.integers || weights.integers.dtype() != DType::kInt8 || weights.zero_point != 0)
      return {};
    const int64_t count = weights.scale.shape().count();
    if (count > 1 && weights.scale.extent(axis) != count) return {};
    const Value filters = move_axis(weights.integers, axis, 0);
    if (filters.shape().from(1).product() > prim::IntegerConvolution::kMostTerms) return {};
    return {filters, broadcast_to(reshape(weights.scale, {count}), {filters.extent(0)})};
  }

  bool multiply(const Trace::Step& step, const prim::Linear& linear) {
    const auto* convolution = linear.as<prim::Convolution>();
    const auto axis = linear.output_channel_axis(trace_.types[step.inputs[1]].shape);
    Bytes data = bytes_[step.inputs[0]];
    if (!axis || !data.has_one_scale() || (convolution && convolution->groups > 1)) return false;
    const Bytes weights = as_filters(bytes_[step.inputs[1]], *axis);
    if (!weights.integers) return false;
    if (data.integers.dtype() == DType::kInt8) {
      data.integers = fuse_one(
          [&] { return cast(cast(data.integers, DType::kFloat32) - INT8_MIN, DType::kUInt8); });
      data.zero_point -= INT8_MIN;
    }

    const Value scales = weights.scale * data.scale;
    Value bias = linear.epilogue.bias ? value(step.inputs[2]) : full(scales.type(), 0);
    if (data.zero_point != 0) {
      const Value sums =
          sum(cast(weights.integers, DType::kFloat32), other_axes({0}, weights.integers.rank()));
      bias = bias - reshape(sums, scales.shape()) * scales * data.zero_point;
    }
    Values after_bias{scales};
    if (linear.epilogue.residual) {
      const Bytes& residual = bytes_[step.inputs.back()];
      const bool stays_bytes = residual.has_one_scale();
      after_bias.insert(after_bias.begin(),
                        stays_bytes ? residual.integers : value(step.inputs.back()));
      if (stays_bytes) after_bias.push_back(residual.scale);
      if (stays_bytes && residual.zero_point != 0)
        bias = bias - residual.scale * residual.zero_point;
    }

    prim::IntegerConvolution product;
    product.epilogue = linear.epilogue;
    product.epilogue.bias = true;
    product.padding_value = data.zero_point;
    if (convolution) product.window = convolution->window;
    Values inputs{data.integers, weights.integers, bias};
    inputs.insert(inputs.end(), after_bias.begin(), after_bias.end());
    values_[step.outputs[0]] = apply(share(product), inputs, {trace_.types[step.outputs[0]]})[0];
    return true;
  }

  std::vector<Bytes> bytes_;  // of each value
};

}  // namespace

void use_integer_products(Trace& trace) {
  if (has_step<prim::Dequantize>(trace)) trace = IntegerRewriter(trace).run();
}

void fuse_quantizing(Trace& trace) {
  if (!has_step<prim::Requantization>(trace)) return;
  const std::vector<int> uses = trace.use_counts();
  std::vector<const Trace::Step*> product_of(trace.types.size());
  for (Trace::Step& step : trace.steps) {
    if (step.primitive->as<prim::IntegerConvolution>()) product_of[step.outputs[0]] = &step;
    const auto* conversion = step.primitive->as<prim::Requantization>();
    if (!conversion) continue;
    const Trace::Step* maker = product_of[step.inputs[0]];
    if (!maker || uses[step.inputs[0]] != 1) {
      step.primitive = share(conversion->as_map(trace.types[step.outputs[0]].dtype));
      continue;
    }
    prim::IntegerConvolution product = *maker->primitive->as<prim::IntegerConvolution>();
    product.output_zero_point = conversion->zero_point;
    std::vector<int> inputs = maker->inputs;
    inputs.push_back(step.inputs[1]);
    step = {share(product), std::move(inputs), step.outputs, maker->label};
  }
  remove_dead_steps(trace);
  fuse_elementwise(trace);
  remove_dead_steps(trace);
}

}  // namespace moxie
