// The products that quantized operators have in common with real ones.
#pragma once

#include "ops/onnx/call.h"

namespace moxie::onnx_ops {

// As NumPy's matmul.
Value matrix_product(const Value& a, const Value& b);
// With the window that the node's attributes describe.
Value convolution(const Attributes& node, const Value& data, const Value& weights);

}  // namespace moxie::onnx_ops
