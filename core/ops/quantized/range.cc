#include "ops/quantized/range.h"

#include "ops/primitives/movement.h"
#include "ops/primitives/quantization.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

double largest(DType dtype) {
  return dtype == DType::kInt8 ? INT8_MAX : dtype == DType::kUInt8 ? UINT8_MAX : INT32_MAX;
}

double step_count(DType dtype, Steps steps) {
  return largest(dtype) + (steps == Steps::kHalfMore ? 0.5 : 0);
}

}  // namespace

Range::Range(const Value& first, const Value& second)
    : least(reshape(stop_gradient(first), {})), most(reshape(stop_gradient(second), {})) {}

Range Range::of(const Value& data) {
  MOXIE_REQUIRE(data.shape().count() > 0, "expected data to take a range from, found shape {}",
                data.shape());
  const Dims axes = Dims::range(data.rank());
  return {reduce(Reduction::kMinimum, data, axes), reduce(Reduction::kMaximum, data, axes)};
}

Value Range::step(DType dtype, Steps steps) const { return reach() / step_count(dtype, steps); }

Value Range::scale(DType dtype, Steps steps) const {
  return select(reach(), step_count(dtype, steps) / reach(), 0);
}

Values Range::with(const Value& integers) const {
  return {integers, reshape(least, {1}), reshape(most, {1})};
}

Range range_of_products(const Range& a, DType a_dtype, const Range& b, DType b_dtype) {
  return Range::around_zero(a.step(a_dtype, Steps::kWhole) * b.step(b_dtype, Steps::kWhole) *
                            INT32_MAX);
}

Value rounded_to(const Value& x, DType dtype) {
  const Value wide = stop_gradient(dtype == DType::kInt32 ? cast(x, DType::kFloat64) : x);
  const Value nearest = fuse_one([&] {
    return clip(round_to_even(wide), dtype == DType::kUInt8 ? 0 : -1 - largest(dtype),
                largest(dtype));
  });
  return cast(nearest, dtype);
}

void Calibration::declare(Declaration& op) const {
  op.attribute("min_calib_range", min_calib_range, "The least number that the output is to hold.");
  op.attribute("max_calib_range", max_calib_range, "The greatest. Give both or neither.");
}

bool Calibration::is_given() const {
  MOXIE_REQUIRE(!min_calib_range == !max_calib_range,
                "expected both min_calib_range and max_calib_range or neither, found one");
  return min_calib_range.has_value();
}

Range Calibration::range() const {
  MOXIE_REQUIRE(min_calib_range && max_calib_range,
                "expected the attributes min_calib_range and max_calib_range");
  const TensorType scalar{{}, DType::kFloat32};
  return {full(scalar, *min_calib_range), full(scalar, *max_calib_range)};
}

void declare_range(Declaration& op, const std::string& least, const std::string& most) {
  op.input(least, "The lower end of a range.");
  op.input(most, "Its upper end.");
}

void declare_quantized_outputs(Declaration& op) {
  op.outputs({"output", "min_output", "max_output"});
}

void infer_ranges(ShapeFacts& shapes, size_t first) {
  for (size_t i = first; i < shapes.input_count(); ++i) shapes.set_input(i, {1});
  for (size_t i = 1; i < shapes.output_count(); ++i) shapes.set_output(i, {1});
}

void infer_ranges(TypeFacts& types, size_t first) {
  for (size_t i = first; i < types.input_count(); ++i) types.set_input(i, DType::kFloat32);
  for (size_t i = 1; i < types.output_count(); ++i) types.set_output(i, DType::kFloat32);
}

void infer_shapes_as(ShapeFacts& shapes, size_t first, const Signature& signature,
                     FunctionRef<void(ShapeFacts&)> rule) {
  ShapeFacts own(signature, shapes.inputs(first), {shapes.output()});
  rule(own);
  for (size_t i = 0; i < first; ++i) shapes.set_input(i, own.input(i));
  shapes.set_output(0, own.output());
  infer_ranges(shapes, first);
}

DType byte_dtype(const TypeFacts& types, size_t input) {
  const DType dtype = types.input(input);
  MOXIE_REQUIRE(dtype == DType::kInt8 || dtype == DType::kUInt8 || dtype == DType::kUnknown,
                "expected quantized data of int8 or uint8, found {}", dtype);
  return dtype;
}

}  // namespace moxie
