// Operators that move or combine the elements of quantized arrays.
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/quantized/range.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

using enum DType;

struct SameRange : Operation {
  static void declare_operands(Declaration& op) {
    op.input("data", "Quantized numbers of int8 or uint8.");
    declare_range(op, "min_data", "max_data");
    declare_quantized_outputs(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override { infer_ranges(shapes, 1); }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, byte_dtype(types, 0));
    infer_ranges(types, 1);
  }
};

struct Rectifier : SameRange {
  std::string act_type;

  void declare(Declaration& op) override {
    op.name("_contrib_quantized_act");
    op.doc("ReLU of quantized data, in the same range.");
    declare_operands(op);
    op.attribute("act_type", act_type, "Only relu is implemented, as in MXNet.")
        .required()
        .choices({"relu", "sigmoid", "softrelu", "softsign", "tanh"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    SameRange::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(act_type == "relu", ErrorKind::kNotImplemented,
                  "act_type '{}' is not implemented for quantized data", act_type);
    return Range(in[1], in[2]).with(relu(in[0]));
  }
};

struct Flatten : SameRange {
  void declare(Declaration& op) override {
    op.name("_contrib_quantized_flatten");
    op.doc("Joins all axes of quantized data after the first.");
    declare_operands(op);
  }

  Values compute(Inputs& in) const override {
    const Shape& shape = in[0].shape();
    require_rank(shape, 1);
    return Range(in[1], in[2]).with(reshape(in[0], {shape[0], Shape(shape.from(1)).count()}));
  }
};

struct Lookup : Operation {
  int64_t input_dim = 0;
  int64_t output_dim = 0;
  DType dtype = kFloat32;
  bool sparse_grad = false;

  void declare(Declaration& op) override {
    op.name("_contrib_quantized_embedding");
    op.doc("Replaces each index by a row of quantized numbers, in the same range.");
    op.input("data", "Indices. One that is out of range gets the nearest row.");
    op.input("weight", "One row of int8 for each index.", InputRole::kWeight);
    declare_range(op, "min_weight", "max_weight");
    op.attribute("input_dim", input_dim, "The number of rows.").required().at_least(1);
    op.attribute("output_dim", output_dim, "The length of a row.").required().at_least(1);
    op.attribute("dtype", dtype, "Has no effect.");
    op.attribute("sparse_grad", sparse_grad, "Has no effect.");
    declare_quantized_outputs(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(1, {input_dim, output_dim});
    infer_ranges(shapes, 2);
    Shape output = shapes.input(0);
    if (!output.has_rank()) return;
    output.push_back(output_dim);
    shapes.set_output(0, output);
  }

  void infer_types(TypeFacts& types) const override {
    types.set_input(1, kInt8);
    types.set_output(0, kInt8);
    infer_ranges(types, 2);
  }

  Values compute(Inputs& in) const override {
    return Range(in[2], in[3]).with(take(in[1], clipped_indices(in[0], input_dim), 0));
  }
};

// Its first inputs are quantized arrays, and the others are their ranges, in the same order.
struct Combination : Operation {
  static size_t count_in(size_t inputs) { return inputs / 3; }

  static Range range_of(const Inputs& in, size_t operand) {
    const size_t first = count_in(in.size()) + 2 * operand;
    return {in[first], in[first + 1]};
  }

  // The operand in the steps of another range.
  static Value rescaled(const Inputs& in, size_t operand, const Range& range, DType dtype) {
    const Value factor = range.scale(dtype) / range_of(in, operand).scale(in[operand].dtype());
    return cast(in[operand], kFloat32) * select(range_of(in, operand).reach(), factor, 0);
  }

  // int8 if any operand is. It also settles the dtypes of the ranges.
  static DType common_dtype(TypeFacts& types) {
    const size_t count = count_in(types.input_count());
    infer_ranges(types, count);
    DType common = kUInt8;
    for (size_t i = 0; i < count; ++i) {
      const DType dtype = byte_dtype(types, i);
      if (dtype != kUInt8 && common != kUnknown) common = dtype;
    }
    return common;
  }
};

struct Concat : Combination {
  int num_args = 0;
  int dim = 1;

  void declare(Declaration& op) override {
    op.name("_contrib_quantized_concat");
    op.doc("Joins quantized arrays along an axis, in a range that holds them all.");
    op.input_list("data", "The arrays, and then the two ends of each one's range.");
    op.attribute("num_args", num_args, "The number of arrays.")
        .required()
        .range(1, Declaration::kMaxPorts / 4.0);
    op.attribute("dim", dim, "The axis.");
    declare_quantized_outputs(op);
  }

  void configure(Signature& signature) override {
    plain_ = operator_named("Concat").configure(attributes());
    signature.inputs = plain_->signature().inputs;
    for (int i = 0; i < num_args; ++i) {
      for (const char* end : {"min", "max"}) {
        signature.inputs.push_back({fmt::format("arg{}_{}", i, end)});
      }
    }
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    infer_shapes_as(shapes, num_args, signature(),
                    [&](ShapeFacts& own) { plain_->infer_shapes(own); });
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, common_dtype(types)); }

  Values compute(Inputs& in) const override {
    Range range = Calibration{0, 0}.range();
    DType dtype = in[0].dtype();
    for (int i = 0; i < num_args; ++i) {
      const Range own = range_of(in, i);
      range = {minimum(range.least, own.least), maximum(range.most, own.most)};
      if (in[i].dtype() == kInt8) dtype = kInt8;
    }
    Values parts;
    for (int i = 0; i < num_args; ++i) {
      parts.push_back(rounded_to(rescaled(in, i, range, dtype), dtype));
    }
    return range.with(concatenate(parts, dim));
  }

 private:
  OperationPtr plain_;
};

struct Arithmetic : Combination {
  Calibration calibration;

  static void declare_operands(Declaration& op) {
    op.input("lhs", "Quantized numbers of int8 or uint8.");
    op.input("rhs", "Likewise, of the same shape.");
    declare_range(op, "lhs_min", "lhs_max");
    declare_range(op, "rhs_min", "rhs_max");
    declare_quantized_outputs(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(2, 1);
    infer_ranges(shapes, 2);
  }
};

struct Sum : Arithmetic {
  void declare(Declaration& op) override {
    op.name("_contrib_quantized_elemwise_add");
    op.doc("The sum of two quantized arrays: 8 bits in the calibrated range, or else int32.");
    calibration.declare(op);
    declare_operands(op);
  }

  void infer_types(TypeFacts& types) const override {
    const DType common = common_dtype(types);
    types.set_output(0, calibration.is_given() ? common : kInt32);
  }

  Values compute(Inputs& in) const override {
    const bool is_narrow = calibration.is_given();
    const DType dtype = !is_narrow ? kInt32 : in[0].dtype() == kInt8 ? kInt8 : in[1].dtype();
    const Range range = is_narrow
                            ? calibration.range()
                            : Range::around_zero(range_of(in, 0).reach() + range_of(in, 1).reach());
    return range.with(
        rounded_to(rescaled(in, 0, range, dtype) + rescaled(in, 1, range, dtype), dtype));
  }
};

struct Product : Arithmetic {
  bool enable_float_output = false;

  void declare(Declaration& op) override {
    op.name("_contrib_quantized_elemwise_mul");
    op.doc("The product of two quantized arrays: int8 in the calibrated range, or else int32.");
    declare_operands(op);
    calibration.declare(op);
    op.attribute("enable_float_output", enable_float_output, "Give real numbers, and no range.");
  }

  void configure(Signature& signature) override {
    if (enable_float_output) signature.outputs.resize(1);
  }

  void infer_types(TypeFacts& types) const override {
    common_dtype(types);
    types.set_output(0, enable_float_output ? kFloat32 : calibration.is_given() ? kInt8 : kInt32);
  }

  Values compute(Inputs& in) const override {
    const Range a = range_of(in, 0);
    const Range b = range_of(in, 1);
    const Value product = cast(in[0], kFloat32) * cast(in[1], kFloat32);
    const Value step = a.step(in[0].dtype()) * b.step(in[1].dtype());
    if (enable_float_output) return {product * step};
    if (!calibration.is_given()) {
      return range_of_products(a, in[0].dtype(), b, in[1].dtype()).with(cast(product, kInt32));
    }
    const Range range = calibration.range();
    return range.with(rounded_to(trunc(product * (step * range.scale(kInt8))), kInt8));
  }
};

const Register<Rectifier> rectifier;
const Register<Flatten> flatten;
const Register<Lookup> lookup;
const Register<Concat> concat;
const Register<Sum> sum;
const Register<Product> product;

}  // namespace
}  // namespace moxie
