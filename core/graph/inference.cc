#include "graph/inference.h"

#include <fmt/ranges.h>

#include <set>

#include "base/text.h"

namespace moxie {
namespace {

constexpr size_t kMostNamesInMessage = 12;

// Runs the body on nothing but shapes and dtypes.
Values evaluate_abstractly(const Operation& operation, Inputs& in, AbstractTracer& tracer) {
  const Tracer::Scope scope(tracer);
  return operation.evaluate(in);
}

void apply_rules(const Operation& operation, TypeFacts& types) { operation.infer_types(types); }

void apply_rules(const Operation& operation, ShapeFacts& shapes) {
  operation.infer_shapes(shapes);
  if (operation.op().reads_elements()) return;
  Inputs in;
  for (size_t i = 0; i < shapes.input_count(); ++i) {
    if (!shapes.input(i).is_complete()) return;
    in.push_back(Value::abstract({shapes.input(i)}));
  }
  if (in.empty()) return;
  for (size_t i = 0; i < shapes.output_count(); ++i) in.expected.push_back({shapes.output(i)});
  AbstractTracer tracer(false);
  const Values outputs = evaluate_abstractly(operation, in, tracer);
  for (size_t i = 0; i < outputs.size(); ++i) shapes.set_output(i, outputs[i].shape());
}

void read_annotation(const Node& variable, Shape& shape) {
  const auto found = variable.attributes.find("__shape__");
  if (shape.is_complete() || found == variable.attributes.end()) return;
  // What the caller gave counts for more than an annotation that contradicts it.
  std::ignore = shape.merge(parse_shape(found->second));
}

void read_annotation(const Node& variable, DType& dtype) {
  const auto found = variable.attributes.find("__dtype__");
  if (dtype != DType::kUnknown || found == variable.attributes.end()) return;
  const auto code = parse_integer(found->second);
  if (code != -1) dtype = code ? dtype_from_code(*code) : dtype_from_name(found->second);
}

// Visits a node again only when one of its entries has changed, earliest node first.
template <class Fact>
class Solver {
 public:
  Solver(const Graph& graph, std::vector<Fact> known)
      : graph_(graph), facts_(std::move(known)), neighbours_(graph.entry_count()) {
    graph.require_composed();
    for (size_t id = 0; id < graph.nodes().size(); ++id) {
      const Node& node = *graph.nodes()[id];
      if (node.is_variable()) {
        in_context([&] { return node.describe(); },
                   [&] { read_annotation(node, facts_[graph.entry_id(node)]); });
        continue;
      }
      pending_.insert(pending_.end(), id);
      for (const size_t entry : entries_around(node)) neighbours_[entry].push_back(id);
    }
  }

  std::vector<Fact> solve() && {
    while (!pending_.empty()) {
      const size_t id = *pending_.begin();
      const Node& node = *graph_.nodes()[id];
      in_context([&] { return describe(node); }, [&] { visit(node); });
      if (!revisit_) pending_.erase(id);
    }
    return std::move(facts_);
  }

 private:
  std::vector<size_t> entries_around(const Node& node) const {
    std::vector<size_t> entries;
    for (const Entry& input : node.inputs) entries.push_back(graph_.entry_id(input));
    for (size_t i = 0; i < node.output_count(); ++i) entries.push_back(graph_.entry_id(node, i));
    return entries;
  }

  void visit(const Node& node) {
    const std::vector<size_t> entries = entries_around(node);
    const size_t input_count = node.inputs.size();
    std::vector<Fact> inputs;
    std::vector<Fact> outputs;
    for (size_t i = 0; i < entries.size(); ++i) {
      (i < input_count ? inputs : outputs).push_back(facts_[entries[i]]);
    }
    Facts<Fact> facts(node.operation->signature(), std::move(inputs), std::move(outputs));
    apply_rules(*node.operation, facts);

    // A rule may need a second turn to use what it has just learned.
    revisit_ = false;
    for (size_t i = 0; i < entries.size(); ++i) {
      Fact& known = facts_[entries[i]];
      // One entry can be several inputs, about which the rule may have learned different things.
      if (i < input_count) facts.set_input(i, known);
      const Fact& found = i < input_count ? facts.input(i) : facts.output(i - input_count);
      if (found == known) continue;
      known = found;
      revisit_ = revisit_ || !is_settled(facts);
      pending_.insert(neighbours_[entries[i]].begin(), neighbours_[entries[i]].end());
    }
  }

  static bool is_settled(const Facts<Fact>& facts) {
    const auto is_known = [](const Fact& fact) {
      if constexpr (std::is_same_v<Fact, Shape>) {
        return fact.is_complete();
      } else {
        return fact != DType::kUnknown;
      }
    };
    for (size_t i = 0; i < facts.input_count(); ++i) {
      if (!is_known(facts.input(i))) return false;
    }
    for (size_t i = 0; i < facts.output_count(); ++i) {
      if (!is_known(facts.output(i))) return false;
    }
    return true;
  }

  std::string describe(const Node& node) const {
    std::vector<std::string> inputs;
    for (const Entry& input : node.inputs) {
      if (inputs.size() == kMostNamesInMessage) break;
      inputs.push_back(
          fmt::format("{} {}", quoted(output_name(input)), facts_[graph_.entry_id(input)]));
    }
    return inputs.empty() ? node.describe()
                          : fmt::format("{} on {}", node.describe(), fmt::join(inputs, ", "));
  }

  const Graph& graph_;
  std::vector<Fact> facts_;
  std::vector<std::vector<size_t>> neighbours_;  // for each entry, the nodes that touch it
  std::set<size_t> pending_;
  bool revisit_ = false;
};

[[noreturn]] void fail_incomplete(const Graph& graph, const std::vector<Shape>& shapes) {
  std::vector<std::string> unknown;
  for (const bool variables : {true, false}) {
    if (!unknown.empty()) break;
    for (const NodePtr& node : graph.nodes()) {
      if (node->is_variable() != variables || unknown.size() == kMostNamesInMessage) continue;
      for (uint32_t i = 0; i < node->output_count(); ++i) {
        const Shape& shape = shapes[graph.entry_id(*node, i)];
        if (shape.is_complete()) continue;
        unknown.push_back(fmt::format("{} {}", quoted(output_name({node, i})), shape));
        break;
      }
    }
  }
  fail("expected shapes for enough inputs to infer the rest, but these stay unknown: {}",
       fmt::join(unknown, ", "));
}

}  // namespace

std::vector<Shape> infer_shapes(const Graph& graph, std::vector<Shape> known) {
  return Solver<Shape>(graph, std::move(known)).solve();
}

std::vector<DType> infer_types(const Graph& graph, std::vector<DType> known) {
  return Solver<DType>(graph, std::move(known)).solve();
}

std::vector<TensorType> infer_completely(const Graph& graph, std::vector<Shape> shapes,
                                         std::vector<DType> dtypes) {
  shapes = infer_shapes(graph, std::move(shapes));
  if (!std::ranges::all_of(shapes, &Shape::is_complete)) fail_incomplete(graph, shapes);
  dtypes = infer_types(graph, std::move(dtypes));
  // Variables get the default first, so that what follows from them is inferred and not guessed.
  for (const bool variables : {true, false}) {
    if (std::ranges::find(dtypes, DType::kUnknown) == dtypes.end()) break;
    for (const NodePtr& node : graph.nodes()) {
      DType& dtype = dtypes[graph.entry_id(*node)];
      if (node->inputs.empty() && node->is_variable() == variables && dtype == DType::kUnknown) {
        dtype = DType::kFloat32;
      }
    }
    dtypes = infer_types(graph, std::move(dtypes));
  }
  std::vector<TensorType> types;
  for (size_t i = 0; i < shapes.size(); ++i) {
    types.push_back({shapes[i], dtypes[i] == DType::kUnknown ? DType::kFloat32 : dtypes[i]});
  }
  return types;
}

double node_flops(const Graph& graph, const Node& node, const std::vector<TensorType>& types) {
  if (node.is_variable()) return 0;
  Inputs in;
  for (const Entry& input : node.inputs)
    in.push_back(Value::abstract(types[graph.entry_id(input)]));
  for (size_t i = 0; i < node.output_count(); ++i)
    in.expected.push_back(types[graph.entry_id(node, i)]);
  AbstractTracer tracer(false);
  evaluate_abstractly(*node.operation, in, tracer);
  return tracer.flops();
}

}  // namespace moxie
