#include "graph/inference.h"

#include <utility>

#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "graph/known_values.h"

namespace moxie {
namespace {

constexpr size_t kMostNamesInMessage = 12;

// Runs the body on nothing but shapes and dtypes.
Values evaluate_abstractly(const Operation& operation, Inputs& in, AbstractTracer& tracer) {
  const Tracer::Scope scope(tracer);
  return operation.evaluate(in);
}

// These return whether the elements of the node's outputs have just become known.
bool apply_rules(const Node& node, TypeFacts& types, KnownValues& /*known*/) {
  node.operation->infer_types(types);
  return false;
}

bool apply_rules(const Node& node, ShapeFacts& shapes, KnownValues& known) {
  const Operation& operation = *node.operation;
  operation.infer_shapes(shapes);
  if (operation.needs_arrays() || !operation.subgraphs().empty() || !known.can_serve(node)) {
    return false;
  }
  Inputs in;
  for (size_t i = 0; i < shapes.input_count(); ++i) {
    if (!shapes.input(i).is_complete()) return false;
    // As for the outputs of a primitive, so that bodies can multiply extents without care.
    in.emplace_back(Value::abstract({shapes.input(i)})).type().bytes();
  }
  if (in.empty() && operation.predictability() == Predictability::kNone) return false;
  for (size_t i = 0; i < shapes.output_count(); ++i) in.expected.push_back({shapes.output(i)});
  in.known = known.of_inputs(node);
  AbstractTracer tracer(false);
  const Values outputs = evaluate_abstractly(operation, in, tracer);
  for (size_t i = 0; i < outputs.size(); ++i) shapes.set_output(i, outputs[i].shape());
  return known.work_out(node, in, outputs);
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
      : graph_(graph),
        facts_(std::move(known)),
        last_touch_(graph.entry_count(), kNone),
        is_pending_(graph.nodes().size()),
        known_(graph) {
    graph.require_composed();
    size_t first_output = 0;
    for (size_t id = 0; id < graph.nodes().size(); ++id) {
      const Node& node = *graph.nodes()[id];
      const size_t end = first_output + node.output_count();
      if (node.is_variable()) {
        in_context([&] { return node.describe(); },
                   [&] { read_annotation(node, facts_[first_output]); });
      } else {
        is_pending_[id] = true;
        for (const Entry& input : node.inputs) add_touch(id, graph.entry_id(input));
        for (size_t entry = first_output; entry < end; ++entry) add_touch(id, entry);
      }
      first_touch_.push_back(touches_.size());
      first_output = end;
    }
  }

  // Always visits the first node that is pending.
  std::vector<Fact> solve() && {
    while (!reopened_.empty() || next_ < is_pending_.size()) {
      const size_t id = reopened_.empty() ? next_++ : reopened_.extract(reopened_.begin()).value();
      if (!is_pending_[id]) continue;
      const Node& node = *graph_.nodes()[id];
      const bool needs_turn = in_context([&] { return describe(node); }, [&] { return visit(id); });
      is_pending_[id] = false;
      if (needs_turn) reopen(id);
    }
    return std::move(facts_);
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  // A node's use of an entry. They lie in one list, since a large graph's time is its cache misses.
  struct Touch {
    size_t node;
    size_t entry;
    size_t previous;  // of the same entry
  };

  void add_touch(size_t node, size_t entry) {
    touches_.push_back({node, entry, std::exchange(last_touch_[entry], touches_.size())});
  }

  void reopen(size_t id) {
    if (is_pending_[id]) return;
    is_pending_[id] = true;
    reopened_.insert(id);
  }

  // Returns whether the rule needs another turn, to use what it has just learned.
  bool visit(size_t id) {
    const Node& node = *graph_.nodes()[id];
    const auto entries =
        std::span(touches_).subspan(first_touch_[id], first_touch_[id + 1] - first_touch_[id]);
    const size_t input_count = node.inputs.size();
    std::vector<Fact> inputs;
    std::vector<Fact> outputs;
    for (size_t i = 0; i < entries.size(); ++i) {
      (i < input_count ? inputs : outputs).push_back(facts_[entries[i].entry]);
    }
    Facts<Fact> facts(node.operation->signature(), std::move(inputs), std::move(outputs));
    const bool has_elements = apply_rules(node, facts, known_);

    bool has_learned = false;
    for (size_t i = 0; i < entries.size(); ++i) {
      Fact& known = facts_[entries[i].entry];
      // One entry can be several inputs, about which the rule may have learned different things.
      if (i < input_count) facts.set_input(i, known);
      const Fact& found = i < input_count ? facts.input(i) : facts.output(i - input_count);
      if (found == known && !(has_elements && i >= input_count)) continue;
      known = found;
      has_learned = true;
      for (size_t at = last_touch_[entries[i].entry]; at != kNone; at = touches_[at].previous) {
        reopen(touches_[at].node);
      }
    }
    return has_learned && !is_settled(facts);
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
  std::vector<Touch> touches_;
  std::vector<size_t> first_touch_{0};  // of each node
  std::vector<size_t> last_touch_;      // of each entry
  std::vector<bool> is_pending_;
  KnownValues known_;
  size_t next_ = 0;            // the first node that has never been visited
  std::set<size_t> reopened_;  // the pending nodes before that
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
  if (!std::ranges::all_of(shapes, &Shape::is_complete)) {
    const auto is_known = [&](const Node* node) {
      return shapes[graph.entry_id(*node)].is_complete();
    };
    if (!needs_arrays(graph) || !std::ranges::all_of(graph.variables(), is_known)) {
      fail_incomplete(graph, shapes);
    }
  }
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

bool needs_arrays(const Graph& graph) {
  const auto needs_them = [](const NodePtr& node) {
    return node->operation && node->operation->needs_arrays();
  };
  return std::ranges::any_of(graph.nodes(), needs_them) || !KnownValues(graph).will_suffice();
}

double node_flops(const Graph& graph, const Node& node, const std::vector<TensorType>& types) {
  if (node.is_variable() || node.operation->needs_arrays()) return 0;
  if (node.operation->signature().reads_known_inputs()) return 0;
  Inputs in;
  for (const Entry& input : node.inputs) {
    if (!types[graph.entry_id(input)].shape.is_complete()) return 0;
    in.push_back(Value::abstract(types[graph.entry_id(input)]));
  }
  for (size_t i = 0; i < node.output_count(); ++i)
    in.expected.push_back(types[graph.entry_id(node, i)]);
  AbstractTracer tracer(false);
  evaluate_abstractly(*node.operation, in, tracer);
  return tracer.flops();
}

}  // namespace moxie
