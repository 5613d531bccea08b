// From a Symbol and its parameters to an ONNX model.
#include <fmt/ranges.h>

#include <ranges>
#include <set>
#include <unordered_set>

#include "array/sparse.h"
#include "base/file.h"
#include "base/text.h"
#include "executor/simple_bind.h"
#include "formats/onnx.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/open_axes.h"
#include "graph/inference.h"
#include "graph/lowering.h"

namespace moxie {
namespace onnx_format {
namespace {

using Names = std::vector<std::string>;

// The first that has LayerNormalization.
constexpr int kLeastOpset = 17;

int opset_of(const Graph& graph) {
  int64_t opset = kLeastOpset;
  for (const NodePtr& node : graph.nodes()) {
    if (node->is_variable() || node->op->name() != "_onnx") continue;
    opset = std::max(
        opset, onnx_ops::Attributes(node->attributes).integer("opset", onnx_ops::kNewestOpset));
  }
  return static_cast<int>(opset);
}

// The oldest version of the file format that came with the opset.
int file_version(int opset) {
  constexpr int kFirstOpsets[] = {19, 21, 23, 24, 25};
  constexpr int kVersionBefore = 8;
  return kVersionBefore +
         static_cast<int>(std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets);
}

std::map<std::string, Shape> input_shapes(const Graph& graph, const ArrayMap& parameters,
                                          const ByName<TensorType>& inputs) {
  std::map<std::string, Shape> shapes;
  const std::vector<bool> is_weight = find_weights(graph);
  for (const Node* variable : graph.variables()) {
    const auto annotation = variable->attributes.find("__shape__");
    if (const auto given = inputs.find(variable->name); given != inputs.end()) {
      shapes[variable->name] = given->second.shape;
    } else if (!parameters.contains(variable->name)) {
      MOXIE_REQUIRE(!is_weight[graph.entry_id(*variable)], "the parameters lack {}",
                    moxie::quoted(variable->name));
      if (annotation != variable->attributes.end())
        shapes[variable->name] = parse_shape(annotation->second);
    }
  }
  return shapes;
}

bool are_alike(const Fragment& a, const Fragment& b) {
  const auto bytes = [](const onnx::NodeProto& node) { return node.SerializeAsString(); };
  return a.sizes.size() == b.sizes.size() && std::ranges::equal(a.nodes, b.nodes, {}, bytes, bytes);
}

class ModelWriter {
 public:
  ModelWriter(const Symbol& symbol, const ArrayMap& parameters, const ByName<TensorType>& inputs)
      : graph_(symbol),
        parameters_(parameters),
        shapes_(input_shapes(graph_, parameters, inputs)),
        open_(shapes_),
        opset_(opset_of(graph_)),
        names_(graph_.entry_count()) {
    graph_.require_composed();
    require_variables(graph_, inputs);
    while (std::ssize(probes_) < (open_.empty() ? 1 : OpenAxes::kProbes)) {
      try {
        probes_.push_back(infer(inputs, static_cast<int>(probes_.size())));
      } catch (const Error&) {
        // A model may have a least size of images, or a greatest length.
        if (probes_.empty() && open_.enlarge()) continue;
        if (std::ssize(probes_) + 1 == OpenAxes::kProbes) break;
        if (!open_.empty()) rethrow_in_context("with trial sizes for the inputs' open axes");
        throw;
      }
    }
  }

  onnx::ModelProto write() && {
    for (const Node* variable : graph_.variables())
      taken_.insert(names_[graph_.entry_id(*variable)] = variable->name);
    for (const NodePtr& node : graph_.nodes()) {
      if (!node->is_variable()) in_context([&] { return node->describe(); }, [&] { add(*node); });
    }
    onnx::ModelProto model;
    model.set_ir_version(file_version(opset_));
    model.set_producer_name("Moxie");
    model.add_opset_import()->set_version(opset_);
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name("model");
    std::unordered_set<std::string> needed;
    for (const Entry& output : graph_.symbol().outputs())
      needed.insert(add_output(output, *graph.add_output()));
    keep_needed_nodes(needed, graph);
    for (const Node* variable : graph_.variables()) {
      if (needed.erase(variable->name) > 0) add_variable(*variable, graph);
    }
    return model;
  }

 private:
  std::vector<TensorType> infer(const ByName<TensorType>& inputs, int probe) const {
    ByName<Shape> shapes;
    ByName<DType> dtypes;
    for (const auto& [name, shape] : shapes_) shapes[name] = open_.probed(shape, probe);
    for (const auto& [name, type] : inputs) dtypes[name] = type.dtype;
    for (const auto& [name, array] : parameters_) {
      shapes.emplace(name, array.shape());
      dtypes.emplace(name, array.dtype());
    }
    return infer_completely(graph_, facts_by_entry(graph_, shapes, Shape::unknown()),
                            facts_by_entry(graph_, dtypes, DType::kUnknown));
  }

  // Neither it nor what a fragment adds to it is in use.
  std::string unique(std::string name) {
    const auto is_taken = [&] {
      const auto next = taken_.lower_bound(name + "/");
      return name.empty() || taken_.contains(name) ||
             (next != taken_.end() && next->starts_with(name + "/"));
    };
    for (const std::string base = name; is_taken();) name = fmt::format("{}_{}", base, ++renamed_);
    return *taken_.insert(name).first;
  }

  void append(Fragment& fragment) {
    for (onnx::NodeProto& node : fragment.nodes) {
      taken_.insert(node.output().begin(), node.output().end());
      nodes_.push_back(std::move(node));
    }
  }

  void add(const Node& node) {
    const std::string prefix = unique(node.name + "_node");
    const size_t first = graph_.entry_id(node);
    Names inputs;
    for (const Entry& input : node.inputs) inputs.push_back(names_[graph_.entry_id(input)]);
    std::vector<Fragment> fragments;
    Names outputs;
    for (const std::vector<TensorType>& types : probes_) {
      std::vector<TensorType> given;
      for (const Entry& input : node.inputs) given.push_back(types[graph_.entry_id(input)]);
      Fragment& fragment = fragments.emplace_back(prefix, opset_);
      outputs = write_directly(fragment, node, inputs, given);
      if (outputs.empty())
        outputs = write_by_tracing(fragment, node, inputs, given,
                                   {&types[first], &types[first] + node.output_count()});
    }

    Fragment sizes(unique(node.name + "_sizes"), opset_);
    bool is_general = std::ranges::all_of(
        fragments, [&](const Fragment& each) { return are_alike(each, fragments[0]); });
    for (size_t i = 0; is_general && i < fragments[0].sizes.size(); ++i) {
      std::vector<const Fragment::Extents*> each;
      for (const Fragment& fragment : fragments) each.push_back(&fragment.sizes[i]);
      is_general = open_.compute(sizes, each).has_value();
      if (is_general) sizes.nodes.back().set_output(0, each[0]->name);
    }
    if (!is_general) {
      fragments[0].nodes.clear();
      outputs.assign(outputs.size(), fragments[0].refuse("an open axis; give its size"));
    }
    for (onnx::NodeProto& made : fragments[0].nodes) {
      if (!made.op_type().empty()) continue;
      made.set_doc_string(fmt::format("{} ({})", node.op->name(), made.doc_string()));
      // So that what is refused before it is listed too.
      for (const std::string& input : inputs) made.add_input(input);
    }
    append(sizes);
    append(fragments[0]);
    std::ranges::move(outputs, &names_[first]);
  }

  void describe(size_t entry, onnx::ValueInfoProto& value) const {
    const TensorType& type = probes_[0][entry];
    auto& tensor = *value.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(onnx_ops::onnx_code_of(type.dtype));
    if (!type.shape.has_rank()) return;
    auto& shape = *tensor.mutable_shape();
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      Integers values;
      for (const auto& types : probes_) values.push_back(types[entry].shape[axis]);
      auto& extent = *shape.add_dim();
      if (const std::string name = open_.name_of(values); !name.empty()) {
        extent.set_dim_param(name);
      } else if (values[0] >= 0 && values[0] == values.back()) {
        extent.set_dim_value(values[0]);
      }
    }
  }

  // It is named after its node, so that a model which was imported keeps its names.
  std::string add_output(const Entry& output, onnx::ValueInfoProto& value) {
    const std::string wanted =
        output.node->visible_output_count() == 1 ? output.node->name : output_name(output);
    value.set_name(wanted.empty() || !taken_.insert(wanted).second ? unique(wanted) : wanted);
    describe(graph_.entry_id(output), value);
    onnx::NodeProto& node = nodes_.emplace_back();
    node.set_op_type("Identity");
    node.add_input(names_[graph_.entry_id(output)]);
    node.add_output(value.name());
    return value.name();
  }

  void keep_needed_nodes(std::unordered_set<std::string>& needed, onnx::GraphProto& graph) {
    std::set<std::string> refused;
    for (onnx::NodeProto& node : std::views::reverse(nodes_)) {
      if (std::ranges::none_of(node.output(),
                               [&](const std::string& name) { return needed.contains(name); }))
        continue;
      needed.insert(node.input().begin(), node.input().end());
      if (node.op_type().empty()) refused.insert(node.doc_string());
      *graph.add_node() = std::move(node);
    }
    std::reverse(graph.mutable_node()->pointer_begin(), graph.mutable_node()->pointer_end());
    MOXIE_REQUIRE(refused.empty(), ErrorKind::kNotImplemented,
                  "writing these as ONNX is not implemented: {}", fmt::join(refused, ", "));
  }

  void add_variable(const Node& variable, onnx::GraphProto& graph) const {
    const auto found = parameters_.find(variable.name);
    if (found == parameters_.end() || shapes_.contains(variable.name)) {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(variable.name);
      return describe(graph_.entry_id(variable), input);
    }
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(variable.name);
    store(stored_as(found->second, StorageType::kDense), tensor);
  }

  const Graph graph_;
  const ArrayMap& parameters_;
  const std::map<std::string, Shape> shapes_;  // of the inputs
  OpenAxes open_;
  const int opset_;
  std::vector<std::vector<TensorType>> probes_;  // the types of all entries
  Names names_;                                  // of each entry
  std::set<std::string> taken_;
  int renamed_ = 0;
  std::vector<onnx::NodeProto> nodes_;
};

}  // namespace
}  // namespace onnx_format

void save_onnx(const std::string& path, const Symbol& symbol, const ArrayMap& parameters,
               const ByName<TensorType>& inputs) {
  in_file(path, [&] {
    onnx_format::write_model(path, onnx_format::ModelWriter(symbol, parameters, inputs).write());
  });
}

}  // namespace moxie
