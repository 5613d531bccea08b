// Integers that stand for real numbers. An array of them comes with a range, whose larger end is
// what the largest integer of its dtype stands for.
#pragma once

#include "ops/primitives/elementwise.h"
#include "ops/registry.h"

namespace moxie {

// That largest integer. Where MXNet rounds to 8 bits, it mostly counts half a step more.
enum class Steps { kWhole, kHalfMore };

struct Range {
  // From two values of one element.
  Range(const Value& first, const Value& second);
  static Range around_zero(const Value& reach) { return {-reach, reach}; }
  static Range of(const Value& data);

  Value reach() const { return maximum(abs(least), abs(most)); }
  // What 1 stands for, and its inverse, or 0 for an empty range.
  Value step(DType dtype, Steps steps = Steps::kHalfMore) const;
  Value scale(DType dtype, Steps steps = Steps::kHalfMore) const;
  // The three outputs of an operator.
  Values with(const Value& integers) const;

  Value least;  // scalars
  Value most;
};

// That of the int32 products of two arrays.
Range range_of_products(const Range& a, DType a_dtype, const Range& b, DType b_dtype);

// The nearest integers that the dtype has. Halves go to even ones.
Value rounded_to(const Value& x, DType dtype);

// The range that was measured for an output.
struct Calibration {
  std::optional<double> min_calib_range;
  std::optional<double> max_calib_range;

  void declare(Declaration& op) const;
  bool is_given() const;
  Range range() const;
};

// For operators whose inputs from `first` on, and whose outputs after the first, are ends of
// ranges.
void declare_range(Declaration& op, const std::string& least, const std::string& most);
void declare_quantized_outputs(Declaration& op);
void infer_ranges(ShapeFacts& shapes, size_t first);
void infer_ranges(TypeFacts& types, size_t first);

// Also applies an ordinary operator's rule to the inputs before `first`, and to the first output.
void infer_shapes_as(ShapeFacts& shapes, size_t first, const Signature& signature,
                     FunctionRef<void(ShapeFacts&)> rule);

// The dtype of an input, which must be int8 or uint8 once it is known.
DType byte_dtype(const TypeFacts& types, size_t input);

}  // namespace moxie
