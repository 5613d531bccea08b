// Quantized forms of layers. They have the layer's attributes, and run its body on real numbers.
#pragma once

#include "ops/primitives/movement.h"
#include "ops/quantized/range.h"

namespace moxie {

template <class Layer>
class Quantized : public Layer {
 public:
  void infer_shapes(ShapeFacts& shapes) const override {
    infer_shapes_as(shapes, own_inputs(), this->signature(),
                    [this](ShapeFacts& own) { Layer::infer_shapes(own); });
  }

 protected:
  // `operands` are the inputs that have a range.
  void declare_layer(Declaration& op, const char* name, const char* doc,
                     std::initializer_list<std::string> operands) {
    Layer::declare(op);
    op.name(name);
    op.doc(doc);
    for (const std::string& each : operands) declare_range(op, "min_" + each, "max_" + each);
    op.list_inputs_first();
    declare_quantized_outputs(op);
  }

  size_t own_inputs() const {
    const std::vector<Input>& inputs = this->signature().inputs;
    return std::ranges::find(inputs, "min_data", &Input::name) - inputs.begin();
  }

  Range range_of(const Inputs& in, size_t operand) const {
    return {in[own_inputs() + 2 * operand], in[own_inputs() + 2 * operand + 1]};
  }

  Value run_layer(Values operands) const {
    Inputs in{std::move(operands)};
    return Layer::compute(in)[0];
  }
};

// For a layer of data, weights and perhaps a bias. Sums of such products are exact in float64.
template <class Layer>
struct QuantizedProduct : Quantized<Layer> {
  explicit QuantizedProduct(const char* name) : name_(name) {}

  void declare(Declaration& op) override {
    this->declare_layer(op, name_,
                        "The layer on 8-bit data, with weights and a bias of int8. It gives int32 "
                        "sums, and their range.",
                        {"data", "weight", "bias"});
  }

  void configure(Signature& signature) override {
    Layer::configure(signature);
    if (this->no_bias) signature.inputs.resize(signature.inputs.size() - 2);
  }

  void infer_types(TypeFacts& types) const override {
    byte_dtype(types, 0);
    for (size_t i = 1; i < this->own_inputs(); ++i) types.set_input(i, DType::kInt8);
    infer_ranges(types, this->own_inputs());
    types.set_output(0, DType::kInt32);
  }

  Values compute(Inputs& in) const override {
    using enum DType;
    const Range data = this->range_of(in, 0);
    const Range weight = this->range_of(in, 1);
    Values operands{cast(in[0], kFloat64), cast(in[1], kFloat64)};
    if (!this->no_bias) {
      const Value rescale =
          data.scale(in[0].dtype()) * weight.scale(kInt8) * this->range_of(in, 2).step(kInt8);
      operands.push_back(cast(trunc(cast(in[2], kFloat32) * rescale), kFloat64));
    }
    return range_of_products(data, in[0].dtype(), weight, kInt8)
        .with(rounded_to(this->run_layer(std::move(operands)), kInt32));
  }

 private:
  const char* name_;
};

template <class Pooling>
struct QuantizedPooling : Quantized<Pooling> {
  void declare(Declaration& op) override {
    this->declare_layer(op, "_contrib_quantized_pooling",
                        "The maximum or average of each window of 8-bit data, in the same range.",
                        {"data"});
  }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(this->pool_type == "max" || this->pool_type == "avg", ErrorKind::kNotImplemented,
                  "pool_type '{}' is not implemented for quantized data", this->pool_type);
    Pooling::configure(signature);
  }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, byte_dtype(types, 0));
    infer_ranges(types, 1);
  }

  Values compute(Inputs& in) const override {
    const Value pooled = this->run_layer({cast(in[0], DType::kFloat32)});
    return this->range_of(in, 0).with(rounded_to(pooled, in[0].dtype()));
  }
};

template <class BatchNorm>
struct QuantizedBatchNorm : Quantized<BatchNorm> {
  void declare(Declaration& op) override {
    this->declare_layer(
        op, "_contrib_quantized_batch_norm",
        "BatchNorm of 8-bit data by the moving statistics, as int8 in the calibrated range.",
        {"data"});
  }

  void configure(Signature& /*signature*/) override { this->use_global_stats = true; }

  void infer_types(TypeFacts& types) const override {
    byte_dtype(types, 0);
    infer_ranges(types, 1);
    types.set_output(0, DType::kInt8);
  }

  Values compute(Inputs& in) const override {
    Values operands(in.begin(), in.begin() + this->own_inputs());
    operands[0] = cast(in[0], DType::kFloat32) * this->range_of(in, 0).step(in[0].dtype());
    const Range range = Calibration{this->min_calib_range, this->max_calib_range}.range();
    return range.with(
        rounded_to(this->run_layer(std::move(operands)) * range.scale(DType::kInt8), DType::kInt8));
  }
};

}  // namespace moxie
