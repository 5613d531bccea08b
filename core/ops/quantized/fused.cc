// The layers that MXNet's MKLDNN back end fuses, and perhaps quantizes. Each holds what it computes
// as a subgraph, which runs here between the conversions that the quantized forms imply.
#include "ops/primitives/quantization.h"
#include "ops/quantized/range.h"
#include "ops/subgraph.h"

namespace moxie {
namespace {

using enum DType;

// Its inputs are the data, the weights and so on, and what is added to the result. Then, if it is
// quantized, comes the range of each that is bytes.
struct FusedLayer : Operation {
  bool quantized = false;
  bool with_sum = false;
  bool with_act = false;
  bool with_postsum_act = false;
  bool with_eltwise = false;
  bool with_relu = false;
  bool with_postsum_relu = false;
  bool enable_float_output = false;
  std::optional<bool> channel_wise_quantize;
  Calibration calibration;

  FusedLayer(const char* name, bool is_dense) : name_(name), is_dense_(is_dense) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc("A layer that MXNet has fused with those after it. Only saved graphs have one.");
    op.subgraph("layers", "What it computes.");
    op.input_list("data", "The subgraph's inputs, and then the ranges of those that are bytes.");
    op.attribute("quantized", quantized, "It works on bytes.");
    op.attribute("with_sum", with_sum, "The last of the subgraph's inputs is added.");
    op.attribute("with_act", with_act, "An activation follows the layer.");
    op.attribute("with_eltwise", with_eltwise, "Likewise.");
    op.attribute("with_relu", with_relu, "Likewise.");
    op.attribute("with_postsum_act", with_postsum_act, "An activation follows the sum.");
    op.attribute("with_postsum_relu", with_postsum_relu, "Likewise.");
    op.attribute("enable_float_output", enable_float_output, "Give real numbers, and no range.");
    op.attribute("channel_wise_quantize", channel_wise_quantize,
                 "A dense layer's weights are real.");
    calibration.declare(op);
    op.ignore_other_attributes();
  }

  void configure(Signature& signature) override {
    const Signature& inner = subgraphs()[0]->signature();
    MOXIE_REQUIRE(
        inner.inputs.size() >= 2 && inner.outputs.size() == 1,
        "expected a subgraph with data, weights and one output, found {} inputs and {} outputs",
        inner.inputs.size(), inner.outputs.size());
    sum_comes_first_ = with_sum && !inner.inputs[1].is_stored();
    signature.inputs = inner.inputs;
    if (sum_comes_first_) std::ranges::rotate(signature.inputs, signature.inputs.begin() + 1);
    for (size_t i = 0; quantized && i < own_inputs(); ++i) {
      const bool holds_bytes = is_dense_ && !channel_wise_quantize.value_or(false);
      if (signature.inputs[i].is_stored() && !holds_bytes) continue;
      bytes_.push_back(i);
      for (const char* end : {"min_", "max_"})
        signature.inputs.push_back({end + signature.inputs[i].name, signature.inputs[i].role});
    }
    if (gives_integers()) signature.outputs = {"output", "min_output", "max_output"};
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    infer_shapes_as(shapes, own_inputs(), signature(), [this](ShapeFacts& own) {
      ShapeFacts inner(subgraphs()[0]->signature(), for_subgraph(own.inputs()), {own.output()});
      subgraphs()[0]->infer(inner);
      for (size_t i = 0; i < own_inputs(); ++i)
        own.set_input(i, inner.input((i + sum_comes_first_) % own_inputs()));
      own.set_output(0, inner.output());
    });
  }

  void infer_types(TypeFacts& types) const override {
    for (size_t i = 0; i < own_inputs(); ++i) {
      const bool is_bytes = std::ranges::count(bytes_, i) > 0;
      if (is_bytes && !signature().inputs[i].is_stored()) {
        byte_dtype(types, i);
      } else {
        types.set_input(i, is_bytes ? kInt8 : kFloat32);
      }
    }
    infer_ranges(types, own_inputs());
    types.set_output(0, output_type());
  }

  Values compute(Inputs& in) const override {
    Values operands(in.begin(), in.begin() + own_inputs());
    for (size_t k = 0; k < bytes_.size(); ++k) {
      Value& x = operands[bytes_[k]];
      x = dequantize(
          x, Range(in[own_inputs() + 2 * k], in[own_inputs() + 2 * k + 1]).step(x.dtype()), 0);
    }
    if (quantized && in[1].dtype() == kFloat32) operands[1] = rounded_by_channel(in[1]);
    operands = for_subgraph(operands);
    const Value y = subgraphs()[0]->run(operands)[0];
    if (!gives_integers()) return {y};
    if (calibration.is_given())
      return calibration.range().with(
          quantize(y, calibration.range().step(output_type()), 0, output_type()));
    const Range range = Range::around_zero(Range::of(y).reach());
    return range.with(rounded_to(y * range.scale(kInt32), kInt32));
  }

 private:
  size_t own_inputs() const { return subgraphs()[0]->signature().inputs.size(); }
  bool gives_integers() const { return quantized && !enable_float_output; }

  DType output_type() const {
    if (!gives_integers()) return kFloat32;
    if (!calibration.is_given()) return kInt32;
    const bool ends_in_activation =
        with_sum ? with_postsum_act || with_postsum_relu : with_act || with_eltwise || with_relu;
    return ends_in_activation && calibration.min_calib_range >= 0 ? kUInt8 : kInt8;
  }

  template <class T>
  std::vector<T> for_subgraph(std::vector<T> inputs) const {
    if (sum_comes_first_) std::ranges::rotate(inputs, inputs.end() - 1);
    return inputs;
  }

  // MXNet counts half a step more.
  static Value rounded_by_channel(const Value& weights) {
    const Value scales = channel_scales(weights) * (INT8_MAX / (INT8_MAX + 0.5));
    return dequantize(quantize(weights, scales, 0, kInt8), scales, 0);
  }

  const char* name_;
  bool is_dense_;
  bool sum_comes_first_ = false;  // in the subgraph
  std::vector<size_t> bytes_;
};

const Register<FusedLayer> fused{FusedLayer("_sg_mkldnn_conv", false),
                                 FusedLayer("_sg_mkldnn_fully_connected", true)};

}  // namespace
}  // namespace moxie
