#include "formats/onnx/fragment.h"

#include "formats/onnx/model_file.h"
#include "ops/eager.h"

namespace moxie::onnx_format {
namespace {

using onnx::AttributeProto;

struct Setter {
  AttributeProto& to;

  void operator()(int64_t value) const { to.set_type(AttributeProto::INT), to.set_i(value); }
  void operator()(double value) const {
    to.set_type(AttributeProto::FLOAT), to.set_f(static_cast<float>(value));
  }
  void operator()(const std::string& value) const {
    to.set_type(AttributeProto::STRING), to.set_s(value);
  }
  void operator()(const Array& value) const {
    to.set_type(AttributeProto::TENSOR), store(value, *to.mutable_t());
  }
  void operator()(const Integers& values) const {
    list(AttributeProto::INTS, *to.mutable_ints(), values);
  }
  void operator()(const std::vector<double>& values) const {
    list(AttributeProto::FLOATS, *to.mutable_floats(), values);
  }
  void operator()(const std::vector<std::string>& values) const {
    list(AttributeProto::STRINGS, *to.mutable_strings(), values);
  }

  void list(AttributeProto::AttributeType type, auto& field, const auto& values) const {
    to.set_type(type);
    field.Add(values.begin(), values.end());
  }
};

}  // namespace

std::string Fragment::fresh_name() { return fmt::format("{}/{}", prefix_, count_++); }

std::string Fragment::add(std::string_view type, const std::vector<std::string>& inputs,
                          const std::vector<NodeAttribute>& attributes, size_t results) {
  onnx::NodeProto& node = nodes.emplace_back();
  node.set_op_type(std::string(type));
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  for (size_t i = 0; i < results; ++i) node.add_output(fresh_name());
  node.set_name(node.output(0));
  for (const auto& [name, value] : attributes) {
    AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit(Setter{attribute}, value);
  }
  return node.output(0);
}

std::string Fragment::scalar(double value, DType dtype) {
  const Array wide({{}, DType::kFloat64});
  wide.copy_from_host(&value, 1);
  return add("Constant", {}, {{"value", as_dtype(wide, dtype)}});
}

std::string Fragment::integers(const Integers& values) {
  return add("Constant", {}, {{"value_ints", values}});
}

std::string Fragment::extents(const Dims& values, bool is_reshape) {
  return sizes.emplace_back(Extents{fresh_name(), integers_of(values), is_reshape}).name;
}

std::string Fragment::cast(const std::string& x, DType from, DType to) {
  return from == to ? x : add("Cast", {x}, {{"to", int64_t{onnx_ops::onnx_code_of(to)}}});
}

std::string Fragment::reshape(const std::string& x, const Shape& shape) {
  return add("Reshape", {x, extents(shape, true)});
}

std::string Fragment::slice(const std::string& x, int64_t axis, int64_t begin, int64_t end) {
  return add("Slice", {x, integers({begin}), integers({end}), integers({axis})});
}

std::string Fragment::reduce(std::string_view type, const std::string& x, const Integers& axes) {
  constexpr int kAxesAreOperands = 18;
  if (type == "ReduceSum" || opset >= kAxesAreOperands) return add(type, {x, integers(axes)});
  return add(type, {x}, {{"axes", axes}});
}

std::string Fragment::refuse(std::string_view what) {
  std::string name = add("", {});
  nodes.back().set_doc_string(std::string(what));
  return name;
}

}  // namespace moxie::onnx_format
