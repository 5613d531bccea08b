#include "graph/reduced_precision.h"

#include "graph/building.h"
#include "graph/inference.h"

namespace moxie {
namespace {

constexpr DType kWide = DType::kFloat32;

class Converter {
 public:
  Converter(const Symbol& symbol, const PrecisionRequest& request)
      : graph_(symbol),
        request_(request),
        types_(graph_.entry_count(), DType::kUnknown),
        is_used_as_it_is_(graph_.entry_count()) {
    for (const Node* variable : graph_.variables()) {
      const auto given = request.inputs.find(variable->name);
      if (given != request.inputs.end()) types_[graph_.entry_id(*variable)] = given->second;
    }
    types_ = infer_types(graph_, types_);
    std::ranges::replace(types_, DType::kUnknown, kWide);
    original_ = types_;
  }

  Symbol run() && {
    for (const NodePtr& node : graph_.nodes()) {
      if (!node->is_variable()) convert(*node);
    }
    std::vector<Entry> outputs;
    for (const Entry& output : graph_.symbol().outputs()) outputs.push_back(as(kWide, output));
    for (const NodePtr& node : graph_.nodes()) {
      // MXNet's Python package takes whatever declares a dtype for a parameter.
      if (!node->is_variable() || request_.inputs.contains(node->name)) continue;
      const size_t id = graph_.entry_id(*node);
      const bool is_narrowed =
          request_.narrowed_parameters.contains(node->name) && !is_used_as_it_is_[id];
      node->attributes["__dtype__"] =
          std::to_string(static_cast<int>(is_narrowed ? request_.narrow : types_[id]));
    }
    return Symbol(std::move(outputs));
  }

 private:
  // Only what was float32 ever changes.
  DType type_as(DType wanted, const Entry& entry) const {
    const size_t id = graph_.entry_id(entry);
    return wanted != DType::kUnknown && original_[id] == kWide ? wanted : types_[id];
  }

  Entry as(DType wanted, const Entry& entry) {
    const size_t id = graph_.entry_id(entry);
    const DType dtype = type_as(wanted, entry);
    if (dtype == types_[id]) {
      is_used_as_it_is_[id] = true;
      return entry;
    }
    Entry& cast = casts_[id];
    if (!cast.node)
      cast = apply_operator("amp_cast", fmt::format("{}_amp_cast_{}", output_name(entry), dtype),
                            {{"dtype", fmt::to_string(dtype)}}, entry);
    return cast;
  }

  // Unknown if the node takes what comes.
  DType wanted_by(const Node& node) const {
    const auto holds = [&](const PrecisionRequest::Condition& condition) {
      const auto value = node.attributes.find(condition.attribute);
      return condition.op == node.op->name() && value != node.attributes.end() &&
             condition.values.contains(value->second);
    };
    if (request_.excluded_nodes.contains(node.name) ||
        request_.wide_operators.contains(node.op->name()) ||
        std::ranges::any_of(request_.conditions, holds)) {
      return kWide;
    }
    return request_.narrow_operators.contains(node.op->name()) ? request_.narrow : DType::kUnknown;
  }

  // Returns false if the operator refuses such operands.
  bool infer(const Node& node, DType wanted) {
    std::vector<DType> inputs;
    for (const Entry& input : node.inputs) inputs.push_back(type_as(wanted, input));
    TypeFacts facts(node.operation->signature(), inputs,
                    std::vector(node.output_count(), DType::kUnknown));
    try {
      node.operation->infer_types(facts);
    } catch (const Error&) {
      return false;
    }
    for (size_t i = 0; i < facts.output_count(); ++i) {
      if (facts.output(i) != DType::kUnknown) types_[graph_.entry_id(node, i)] = facts.output(i);
    }
    return true;
  }

  void convert(Node& node) {
    DType wanted = wanted_by(node);
    if (!infer(node, wanted)) wanted = kWide;
    for (Entry& input : node.inputs) input = as(wanted, input);
  }

  const Graph graph_;
  const PrecisionRequest& request_;
  // Of each entry.
  std::vector<DType> types_;
  std::vector<DType> original_;
  std::vector<bool> is_used_as_it_is_;
  std::map<size_t, Entry> casts_;  // to the other of the two types
};

}  // namespace

Symbol reduce_precision(const Symbol& symbol, const PrecisionRequest& request) {
  MOXIE_REQUIRE(request.narrow == DType::kFloat16 || request.narrow == DType::kBFloat16,
                "expected float16 or bfloat16 as the target, found {}", request.narrow);
  return Converter(symbol, request).run();
}

}  // namespace moxie
