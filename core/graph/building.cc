#include "graph/building.h"

#include <fmt/ranges.h>

#include "ops/eager.h"
#include "ops/onnx/call.h"

namespace moxie {
namespace {

template <class T>
std::string listed(const Array& array, DType held) {
  std::vector<T> elements(onnx_ops::table_size(array.shape().count()));
  if (!elements.empty()) as_dtype(array, held).copy_to_host(elements.data(), std::ssize(elements));
  return fmt::format("({})", fmt::join(elements, ", "));
}

}  // namespace

AttributeMap spelled_out(const Array& array) {
  return {{"value", is_floating(array.dtype()) ? listed<double>(array, DType::kFloat64)
                                               : listed<int64_t>(array, DType::kInt64)},
          {"dtype", std::to_string(onnx_ops::onnx_code_of(array.dtype()))},
          {"shape", format_as(array.shape())}};
}

Symbol make_node(std::string_view op, const std::string& name, const AttributeMap& attributes,
                 std::span<const Symbol> inputs) {
  Symbol node = Symbol::atomic(operator_named(op), attributes);
  node.compose(name, inputs);
  return node;
}

Entry apply_operator(std::string_view op, const std::string& name, const AttributeMap& attributes,
                     const Entry& input) {
  return make_node(op, name, attributes, {{Symbol({input})}}).outputs()[0];
}

Symbol make_onnx_node(std::string_view type, int opset, const std::string& name,
                      AttributeMap attributes, std::span<const Symbol> inputs,
                      std::span<const std::string_view> kinds, size_t results) {
  attributes["type"] = type;
  attributes["opset"] = std::to_string(opset);
  attributes["operands"] = fmt::format("({})", fmt::join(kinds, ", "));
  if (results > 1) attributes["results"] = std::to_string(results);
  return make_node("_onnx", name, attributes, inputs);
}

Symbol make_variable(const std::string& name, const TensorType& type) {
  Symbol variable = Symbol::variable(name);
  if (type.shape.has_rank())
    variable.set_attribute(
        "__shape__", fmt::format("({})", fmt::join(type.shape.begin(), type.shape.end(), ", ")));
  if (type.dtype != DType::kUnknown)
    variable.set_attribute("__dtype__", std::to_string(static_cast<int>(type.dtype)));
  return variable;
}

}  // namespace moxie
