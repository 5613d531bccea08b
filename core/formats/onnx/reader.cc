// From ONNX's messages to an Outline, with a list of all that Moxie lacks for them.
#include <fmt/ranges.h>

#include <set>
#include <unordered_set>

#include "base/limits.h"
#include "base/text.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/outline.h"
#include "graph/building.h"

namespace moxie::onnx_format {
namespace {

using onnx::AttributeProto;
using onnx_ops::kNewestOpset;
using onnx_ops::kOldestOpset;

constexpr size_t kMostNamesInMessage = 200;

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

// The attributes that are its subgraphs, if it is an operator that has some.
Names subgraph_attributes(std::string_view type) {
  if (type == "If") return {"then_branch", "else_branch"};
  return type == "Loop" || type == "Scan" ? Names{"body"} : Names{};
}

template <class List>
std::string listed(const List& items) {
  return fmt::format("({})", fmt::join(items, ", "));
}

template <class T>
Array array_of(const std::vector<T>& elements, bool is_scalar) {
  const Array array({is_scalar ? Shape() : Shape{std::ssize(elements)},
                     std::is_integral_v<T> ? DType::kInt64 : DType::kFloat32});
  if (!elements.empty()) array.copy_from_host(elements.data(), std::ssize(elements));
  return array;
}

TensorType declared_type(const onnx::TypeProto& type) {
  MOXIE_REQUIRE(
      type.has_tensor_type(), ErrorKind::kNotImplemented,
      "values that are not dense tensors, such as sequences and maps, are not implemented");
  const auto& tensor = type.tensor_type();
  TensorType result{tensor.has_shape() ? Shape() : Shape::unknown(),
                    onnx_ops::dtype_from_onnx(tensor.elem_type())};
  for (const auto& axis : tensor.shape().dim()) {
    result.shape.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? axis.dim_value()
                                                                         : kUnknownExtent);
  }
  return result;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(path) {
    for (const auto& entry : file_.model().opset_import()) {
      if (is_standard(entry.domain())) opset_ = entry.version();
    }
  }

  Outline read() {
    onnx::GraphProto& graph = *file_.model().mutable_graph();
    survey(graph);
    MOXIE_REQUIRE(missing_.empty(), ErrorKind::kNotImplemented,
                  "the model needs what is not implemented: {}{}", fmt::join(missing_, ", "),
                  missing_.size() >= kMostNamesInMessage ? " and perhaps more" : "");
    MOXIE_REQUIRE(opset_ >= kOldestOpset && opset_ <= kNewestOpset, ErrorKind::kNotImplemented,
                  "opset {} is not implemented; those from {} to {} are", opset_, kOldestOpset,
                  kNewestOpset);
    return read(graph, true);
  }

 private:
  void lack(std::string what) {
    if (missing_.size() < kMostNamesInMessage) missing_.insert(std::move(what));
  }

  void survey(const onnx::GraphProto& graph) {
    require_within(Limit::kGraphNodes, node_count_ += graph.node_size() + graph.initializer_size());
    if (graph.sparse_initializer_size() > 0) lack("sparse initializers");
    for (const onnx::NodeProto& node : graph.node()) {
      const std::string& type = node.op_type();
      const onnx_ops::Definition* definition =
          is_standard(node.domain()) ? onnx_ops::find_definition(type) : nullptr;
      if (!definition && (!is_standard(node.domain()) || subgraph_attributes(type).empty() ||
                          (type == "Scan" && opset_ < 9))) {
        lack("operator " +
             moxie::quoted(is_standard(node.domain()) ? type : node.domain() + "." + type));
      }
      for (const AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) survey(attribute.g());
        const std::string& name = attribute.name();
        const bool is_known = type == "Constant"
                                  ? name.starts_with("value") && !name.starts_with("value_string")
                                  : !definition || definition->understands(name);
        if (!is_known) lack(fmt::format("attribute {} of {}", moxie::quoted(name), type));
      }
    }
  }

  Outline read(onnx::GraphProto& graph, bool is_main) {
    Outline outline;
    std::unordered_set<std::string> defined;
    const auto define = [&](const std::string& name) {
      MOXIE_REQUIRE(name.empty() || defined.insert(name).second,
                    "the model is damaged: it defines {} twice, or after reading it",
                    moxie::quoted(name));
    };
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
      define(tensor.name());
      const Array array = in_context([&] { return "initializer " + moxie::quoted(tensor.name()); },
                                     [&] { return file_.take(tensor); });
      outline.tensors[tensor.name()] = {
          array, is_main && is_floating(array.dtype()) && array.shape().rank() > 0};
    }
    for (const onnx::ValueInfoProto& input : graph.input()) {
      if (outline.tensor(input.name())) continue;
      define(input.name());
      outline.inputs.push_back({input.name()});
      if (!is_main) continue;
      outline.inputs.back().type =
          in_context([&] { return "input " + moxie::quoted(input.name()); },
                     [&] { return declared_type(input.type()); });
    }
    for (const onnx::ValueInfoProto& output : graph.output())
      outline.outputs.push_back(output.name());
    MOXIE_REQUIRE(!outline.outputs.empty(), "expected a graph with an output, found none");
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      in_context([&] { return fmt::format("{} {}", node.op_type(), moxie::quoted(node.name())); },
                 [&] {
                   // What has been read cannot be defined later, which keeps every walk free of
                   // cycles.
                   for (const std::string& name : node.input()) {
                     if (!name.empty()) defined.insert(name);
                   }
                   std::ranges::for_each(node.output(), define);
                   add(node, outline);
                 });
    }
    return outline;
  }

  void add(onnx::NodeProto& node, Outline& outline) {
    Step step{node.op_type(),
              {node.input().begin(), node.input().end()},
              {node.output().begin(), node.output().end()},
              {},
              static_cast<int>(opset_),
              node.name()};
    for (Names* names : {&step.inputs, &step.outputs}) {
      while (!names->empty() && names->back().empty()) names->pop_back();
    }
    if (step.outputs.empty()) return;
    if (step.is("Constant")) {
      MOXIE_REQUIRE(node.attribute_size() == 1, "expected one attribute, found {}",
                    node.attribute_size());
      outline.tensors[step.outputs[0]] = {constant_of(*node.mutable_attribute(0))};
      return;
    }
    // Exporters store equal weights once. They are separate weights all the same.
    if (const Tensor* same = step.is("Identity") && step.inputs.size() == 1
                                 ? outline.tensor(step.inputs[0])
                                 : nullptr) {
      outline.tensors[step.outputs[0]] = {same->array.clone({}), same->is_weight};
      return;
    }
    for (const std::string& name : subgraph_attributes(step.type)) {
      const auto found = std::ranges::find(*node.mutable_attribute(), name, &AttributeProto::name);
      MOXIE_REQUIRE(found != node.mutable_attribute()->end(),
                    "the required attribute '{}' is missing", name);
      step.subgraphs.push_back(read(*found->mutable_g(), false));
    }
    for (AttributeProto& attribute : *node.mutable_attribute()) add(attribute, step.attributes);
    outline.steps.push_back(std::move(step));
  }

  Array constant_of(AttributeProto& value) const {
    switch (value.type()) {
      case AttributeProto::FLOAT:
        return array_of<float>({value.f()}, true);
      case AttributeProto::INT:
        return array_of<int64_t>({value.i()}, true);
      case AttributeProto::FLOATS:
        return array_of<float>({value.floats().begin(), value.floats().end()}, false);
      case AttributeProto::INTS:
        return array_of<int64_t>({value.ints().begin(), value.ints().end()}, false);
      default:
        return file_.take(*value.mutable_t());
    }
  }

  void add(AttributeProto& attribute, AttributeMap& text) const {
    const std::string& name = attribute.name();
    switch (attribute.type()) {
      case AttributeProto::FLOAT:
        text[name] = fmt::to_string(double{attribute.f()});
        return;
      case AttributeProto::INT:
        text[name] = std::to_string(attribute.i());
        return;
      case AttributeProto::STRING:
        text[name] = attribute.s();
        return;
      case AttributeProto::FLOATS:
        text[name] = listed(attribute.floats());
        return;
      case AttributeProto::INTS:
        text[name] = listed(attribute.ints());
        return;
      case AttributeProto::STRINGS:
        text[name] = listed(attribute.strings());
        return;
      case AttributeProto::TENSOR:
        text.merge(spelled_out(file_.take(*attribute.mutable_t())));
        return;
      case AttributeProto::GRAPH:
        return;
      default:
        fail(ErrorKind::kNotImplemented, "attribute {} is of a kind that is not implemented",
             moxie::quoted(name));
    }
  }

  ModelFile file_;
  int64_t opset_ = 0;
  int64_t node_count_ = 0;
  std::set<std::string> missing_;
};

}  // namespace

Outline read_outline(const std::string& path) { return Reader(path).read(); }

}  // namespace moxie::onnx_format
