// Between real numbers and the integers q that stand for (q - zero_point) * scale. Compiled graphs
// do the products that lie between these in integers.
#pragma once

#include "ops/value.h"

namespace moxie {

Value round_to_even(const Value& x);

// The scales broadcast to the data. It saturates at the ends of int8 or uint8, and passes no
// gradient.
Value quantize(const Value& x, const Value& scale, int zero_point, DType dtype);
// The result is float32, unless the scales are float64.
Value dequantize(const Value& integers, const Value& scale, int zero_point);

// The same with zero points that broadcast too, in any dtype.
Value quantize(const Value& x, const Value& scale, const Value& zero_points, DType dtype);
Value dequantize(const Value& integers, const Value& scale, const Value& zero_points);

// The scale with which each slice along axis 0 just fits from -127 to 127. It keeps the rank.
Value channel_scales(const Value& weights);

}  // namespace moxie
