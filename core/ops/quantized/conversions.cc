// Between real numbers and quantized ones.
#include "ops/quantized/range.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

using enum DType;

Value real_numbers(const Value& data) {
  require_floating(data);
  return cast(data, kFloat32);
}

// An operator whose inputs are data of any shape, and perhaps its range.
struct Conversion : Operation {
  std::string out_type;
  Calibration calibration;

  static void declare_operands(Declaration& op, const char* doc) {
    op.input("data", doc);
    declare_range(op, "min_range", "max_range");
  }

  void declare_choice(Declaration& op) const {
    op.attribute("out_type", out_type, "auto is uint8 for a calibrated range from 0 up, else int8.")
        .choices({"auto", "int8", "uint8"});
    calibration.declare(op);
  }

  DType chosen() const {
    const bool is_positive = calibration.is_given() && calibration.min_calib_range >= 0;
    return out_type == "uint8" || (out_type == "auto" && is_positive) ? kUInt8 : kInt8;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    infer_ranges(shapes, 1);
  }

  static void number_three_outputs(Declaration& op) {
    op.outputs({"output0", "output1", "output2"});
  }

  Values quantized(const Value& data, const Range& range, Steps steps) const {
    const Range result = chosen() == kInt8 ? Range::around_zero(range.reach()) : range;
    return result.with(rounded_to(data * range.scale(chosen(), steps), chosen()));
  }
};

struct Quantize : Conversion {
  Quantize() { out_type = "uint8"; }

  void declare(Declaration& op) override {
    op.name("_contrib_quantize");
    op.doc("Rounds real numbers to 8 bits within a range. It also gives the range of the result.");
    declare_operands(op, "Real numbers.");
    op.attribute("out_type", out_type, "The dtype of the result.").choices({"int8", "uint8"});
    number_three_outputs(op);
  }

  void infer_types(TypeFacts& types) const override {
    infer_ranges(types, 1);
    types.set_output(0, chosen());
  }

  Values compute(Inputs& in) const override {
    return quantized(real_numbers(in[0]), {in[1], in[2]}, Steps::kWhole);
  }
};

struct QuantizeV2 : Conversion {
  QuantizeV2() { out_type = "int8"; }

  void declare(Declaration& op) override {
    op.name("_contrib_quantize_v2");
    op.doc(
        "Rounds real numbers to 8 bits, within the calibrated range or else its own, and gives the "
        "range too. Data of 8 bits stays as it is.");
    op.input("data", "Real numbers.");
    declare_choice(op);
    number_three_outputs(op);
  }

  static bool is_byte(DType dtype) { return dtype == kInt8 || dtype == kUInt8; }

  void infer_types(TypeFacts& types) const override {
    const DType data = types.input(0);
    infer_ranges(types, 1);
    if (data != kUnknown) types.set_output(0, is_byte(data) ? data : chosen());
  }

  Values compute(Inputs& in) const override {
    const DType dtype = in[0].dtype();
    if (!is_byte(dtype)) {
      const Value real = real_numbers(in[0]);
      return quantized(real, calibration.is_given() ? calibration.range() : Range::of(real),
                       Steps::kHalfMore);
    }
    if (calibration.is_given()) return calibration.range().with(in[0]);
    return (dtype == kInt8 ? Calibration{-127.5, 127.5} : Calibration{0, 255.5})
        .range()
        .with(in[0]);
  }
};

struct Requantize : Conversion {
  Requantize() { out_type = "int8"; }

  void declare(Declaration& op) override {
    op.name("_contrib_requantize");
    op.doc("Rounds quantized int32 data to 8 bits, within the calibrated range or else its own.");
    declare_operands(op, "Quantized numbers of int32.");
    declare_choice(op);
    number_three_outputs(op);
  }

  void infer_types(TypeFacts& types) const override {
    types.set_input(0, kInt32);
    infer_ranges(types, 1);
    types.set_output(0, chosen());
  }

  Values compute(Inputs& in) const override {
    const Value real = cast(in[0], kFloat32) * Range(in[1], in[2]).step(kInt32);
    const Value reach = (calibration.is_given() ? calibration.range() : Range::of(real)).reach();
    return quantized(real, {full(reach.type(), 0), reach}, Steps::kWhole);
  }
};

struct Dequantize : Conversion {
  Dequantize() { out_type = "float32"; }

  void declare(Declaration& op) override {
    op.name("_contrib_dequantize");
    op.doc("The real numbers that quantized ones stand for.");
    declare_operands(op, "Quantized numbers of int8, uint8 or int32.");
    op.attribute("out_type", out_type, "The dtype of the result.").choices({"float32"});
  }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) != kInt32) byte_dtype(types, 0);
    infer_ranges(types, 1);
    types.set_output(0, kFloat32);
  }

  Values compute(Inputs& in) const override {
    return {cast(in[0], kFloat32) * Range(in[1], in[2]).step(in[0].dtype())};
  }
};

const Register<Quantize> quantize;
const Register<QuantizeV2> quantize_v2;
const Register<Requantize> requantize;
const Register<Dequantize> dequantize;

}  // namespace
}  // namespace moxie
