// Making nodes, for code that writes or rewrites graphs.
#pragma once

#include "graph/symbol.h"

namespace moxie {

// A node of any operator. The first of `inputs` may be its subgraphs.
Symbol make_node(std::string_view op, const std::string& name, const AttributeMap& attributes,
                 std::span<const Symbol> inputs);

// Its first output, for an operator of one input.
Entry apply_operator(std::string_view op, const std::string& name, const AttributeMap& attributes,
                     const Entry& input);

// One of ONNX's operators. `kinds` has a word for each operand, as the attribute `operands` does.
Symbol make_onnx_node(std::string_view type, int opset, const std::string& name,
                      AttributeMap attributes, std::span<const Symbol> inputs,
                      std::span<const std::string_view> kinds, size_t results = 1);

// The attributes of ONNX's Constant for these elements.
AttributeMap spelled_out(const Array& array);

// A variable that declares as much of its type as is known.
Symbol make_variable(const std::string& name, const TensorType& type);

}  // namespace moxie
