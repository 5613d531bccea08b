// From an Outline to a Symbol and its parameters.
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "formats/onnx/outline.h"
#include "graph/building.h"
#include "graph/graph.h"

namespace moxie::onnx_format {
namespace {

using NameSet = std::unordered_set<std::string>;

// Constants up to this size are written into the graph, and larger ones among the parameters.
constexpr int64_t kLargestSpelledOut = 64;
// Constant, Cast and Identity have not changed since.
constexpr int kPlainOpset = 13;

// The names whose elements shapes depend on. Such tensors must be part of the graph.
NameSet find_shape_sources(const Outline& graph) {
  NameSet sources;
  for (const Step& step : std::views::reverse(graph.steps)) {
    const onnx_ops::Definition* definition =
        step.opset > 0 ? onnx_ops::find_definition(step.type) : nullptr;
    if (!definition || definition->nature == onnx_ops::Definition::Nature::kReadsShapes) continue;
    const bool is_source = std::ranges::any_of(step.outputs, [&](const std::string& name) {
      return !name.empty() && sources.contains(name);
    });
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (is_source || definition->reads(i)) sources.insert(step.inputs[i]);
    }
  }
  return sources;
}

// What the subgraphs of a step take from outside, in the order of the step's last inputs.
struct Captures {
  Names names;
  std::vector<Symbol> symbols;
};

class Builder {
 public:
  Builder(const Outline& graph, ArrayMap& stored, Builder* outer = nullptr,
          Captures* captures = nullptr)
      : graph_(graph),
        stored_(stored),
        outer_(outer),
        captures_(captures),
        shape_sources_(find_shape_sources(graph)) {}

  Symbol build() {
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const auto& [name, type] = graph_.inputs[i];
      made_[name] = outer_ ? Symbol::variable(fmt::format("input{}", i)) : make_input(name, type);
    }
    const NameSet outputs(graph_.outputs.begin(), graph_.outputs.end());
    for (const Step& step : graph_.steps) {
      const bool is_shown = step.outputs.size() == 1 && outputs.contains(step.outputs[0]);
      const std::string name = unique(is_shown || step.name.empty() ? step.outputs[0] : step.name);
      const Symbol node = in_context([&] { return "node " + moxie::quoted(name); },
                                     [&] { return make(step, name); });
      for (size_t i = 0; i < step.outputs.size(); ++i) made_[step.outputs[i]] = node.output(i);
    }
    std::vector<Symbol> results;
    for (const std::string& name : graph_.outputs) results.push_back(find(name));
    return Symbol::group(results);
  }

 private:
  std::string unique(const std::string& name) {
    const int count = names_[name]++;
    return count == 0 ? name : unique(fmt::format("{}_{}", name, count));
  }

  // Hosts that have only floats can then feed it too.
  Symbol make_input(const std::string& name, const TensorType& type) {
    Symbol variable = make_variable(unique(name), type);
    if (type.dtype == DType::kFloat32) return variable;
    return make_onnx_node("Cast", kPlainOpset, unique(name + "_cast"),
                          {{"to", std::to_string(onnx_ops::onnx_code_of(type.dtype))}},
                          {{variable}}, {{"data"}});
  }

  Symbol spell_out(const std::string& name, const Array& array) {
    return make_onnx_node("Constant", kPlainOpset, unique(name), spelled_out(array), {}, {});
  }

  Symbol make_tensor(const std::string& name, const Tensor& tensor) {
    const int64_t count = tensor.array.shape().count();
    const bool can_be_stored = !outer_ && count > (tensor.is_weight ? 0 : kLargestSpelledOut);
    if (!can_be_stored ||
        (shape_sources_.contains(name) && (!tensor.is_weight || count <= kLargestSpelledOut)))
      return spell_out(name, tensor.array);
    const std::string own = unique(name);
    stored_[own] = tensor.array;
    Symbol variable = make_variable(own, tensor.array.type());
    if (tensor.is_weight) return variable;
    return make_onnx_node("Identity", kPlainOpset, unique(name + "_constant"), {}, {{variable}},
                          {{"constant"}});
  }

  Symbol capture(const std::string& name) {
    const auto place = std::ranges::find(captures_->names, name) - captures_->names.begin();
    if (place == std::ssize(captures_->names)) {
      captures_->symbols.push_back(outer_->find(name));
      captures_->names.push_back(name);
    }
    return Symbol::variable(fmt::format("input{}", graph_.inputs.size() + place));
  }

  Symbol find(const std::string& name) {
    if (const auto found = made_.find(name); found != made_.end() && !name.empty())
      return found->second;
    const Tensor* tensor = graph_.tensor(name);
    MOXIE_REQUIRE(tensor || outer_, "the model is damaged: it reads {} before anything defines it",
                  moxie::quoted(name));
    return made_[name] = tensor ? make_tensor(name, *tensor) : capture(name);
  }

  Symbol make(const Step& step, const std::string& name) {
    if (!step.subgraphs.empty()) return make_control_flow(step, name);
    std::vector<Symbol> inputs;
    std::vector<std::string_view> kinds;
    for (const std::string& input : step.inputs) {
      if (input.empty() && step.opset > 0) {
        kinds.emplace_back("none");
        continue;
      }
      const bool is_variable = inputs.emplace_back(find(input)).head()->is_variable();
      kinds.emplace_back(is_variable && graph_.tensor(input) ? "weight" : "data");
    }
    if (step.opset == 0) return make_node(step.type, name, step.attributes, inputs);
    return make_onnx_node(step.type, step.opset, name, step.attributes, inputs, kinds,
                          step.outputs.size());
  }

  Symbol make_control_flow(const Step& step, const std::string& name) {
    Captures captures;
    std::vector<Symbol> inputs;
    for (const Outline& subgraph : step.subgraphs)
      inputs.push_back(Builder(subgraph, stored_, this, &captures).build());
    Names operands = step.inputs;
    AttributeMap attributes = step.attributes;
    attributes["results"] = std::to_string(step.outputs.size());
    if (step.is("Loop")) {
      operands.resize(std::max<size_t>(operands.size(), 2));
      attributes["states"] = std::to_string(operands.size() - 2);
    } else if (step.is("Scan")) {
      attributes["states"] = std::to_string(
          std::ssize(operands) -
          std::clamp<int64_t>(step.typed().integer("num_scan_inputs"), 0, INT32_MAX));
    }
    const size_t passed = step.is("If") ? 0 : operands.size();
    for (const Outline& subgraph : step.subgraphs) {
      MOXIE_REQUIRE(subgraph.inputs.size() == passed,
                    "expected a subgraph with {} inputs, found {}", passed, subgraph.inputs.size());
    }
    MOXIE_REQUIRE(passed > 0 || operands.size() == 1, "expected one input, found {}",
                  operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!step.is("Loop") || i >= 2 || !operands[i].empty()) {
        inputs.push_back(find(operands[i]));
        continue;
      }
      // A loop without a count or a condition is stopped only by the other.
      const Array endless({{}, i == 0 ? DType::kInt64 : DType::kBool});
      const int64_t value = i == 0 ? INT64_MAX : 1;
      endless.copy_from_host(&value, 1);
      inputs.push_back(spell_out(name + "_limit", endless));
    }
    inputs.insert(inputs.end(), captures.symbols.begin(), captures.symbols.end());
    return make_node("_onnx_" + to_lower(step.type), name, attributes, inputs);
  }

  const Outline& graph_;
  ArrayMap& stored_;
  Builder* outer_;
  Captures* captures_;
  NameSet shape_sources_;
  std::unordered_map<std::string, Symbol> made_;
  std::unordered_map<std::string, int> names_;
};

}  // namespace

Checkpoint build_checkpoint(const Outline& graph) {
  ArrayMap stored;
  Checkpoint checkpoint{Builder(graph, stored).build()};
  const Graph built(checkpoint.symbol);
  for (const Node* state : built.auxiliary_states()) {
    checkpoint.parameters.auxiliary_states.insert(stored.extract(state->name));
  }
  for (const Node* argument : built.arguments()) {
    checkpoint.parameters.arguments.insert(stored.extract(argument->name));
  }
  return checkpoint;
}

}  // namespace moxie::onnx_format
