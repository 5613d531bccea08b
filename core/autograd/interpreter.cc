#include "autograd/interpreter.h"

#include <ranges>

#include "array/rows.h"
#include "autograd/operators.h"
#include "ops/sparse/form.h"

namespace moxie::autograd {
namespace {

// Work on the rows of a table that only a lookup reads, such as dot(csr, square(table)), waits for
// that lookup, and is then done on just the rows that it needs.
class Interpreter {
 public:
  Interpreter(const Graph& graph, const Monitor& monitor, const Placement& placement)
      : graph_(graph),
        monitor_(monitor),
        placement_(placement),
        entries_(graph.entry_count()),
        uses_(graph.entry_count()),
        waits_(graph.entry_count()) {
    for (const Entry& output : graph.symbol().outputs()) ++uses_[graph.entry_id(output)];
    for (const NodePtr& node : graph.nodes()) {
      for (const Entry& input : node->inputs) ++uses_[graph.entry_id(input)];
    }
    if (monitor.scope != Monitor::Scope::kNothing) return;
    for (const NodePtr& node : graph.nodes()) {
      if (!lookup_of(*node)) continue;
      for (const moxie::Node* step = node->inputs[1].node.get(); can_wait(*step);
           step = step->inputs[0].node.get()) {
        waits_[graph.entry_id(*step)] = true;
      }
    }
  }

  std::vector<Tracked> run(std::span<const Tracked> inputs) && {
    for (size_t i = 0; i < inputs.size(); ++i) {
      entries_[graph_.entry_id(*graph_.variables()[i])] = inputs[i];
    }
    for (const NodePtr& node : graph_.nodes()) {
      if (node->is_variable() || (node->output_count() > 0 && waits_[graph_.entry_id(*node)]))
        continue;
      if (lookup_of(*node)) prepare_table(*node);
      run_node(*node);
    }
    std::vector<Tracked> results;
    for (const Entry& output : graph_.symbol().outputs()) {
      const auto& [array, origin] = results.emplace_back(take(output));
      if (output.node->is_variable()) results.back().array = array.clone(array.device());
    }
    return results;
  }

 private:
  static const SparseForm* lookup_of(const moxie::Node& node) {
    const SparseForm* form = node.op ? sparse_form_of(*node.op) : nullptr;
    return form && form->looks_up_rows() ? form : nullptr;
  }

  bool can_wait(const moxie::Node& node) const {
    return !node.is_variable() && uses_[graph_.entry_id(node)] == 1 &&
           works_by_rows(*node.operation);
  }

  // Lets go of an entry at its last use.
  Tracked take(const Entry& entry) {
    const size_t id = graph_.entry_id(entry);
    return --uses_[id] == 0 ? std::move(entries_[id]) : entries_[id];
  }

  void prepare_table(const moxie::Node& lookup) {
    std::vector<const moxie::Node*> steps;
    const Entry* source = &lookup.inputs[1];
    for (; waits_[graph_.entry_id(*source)]; source = source->node->inputs.data()) {
      steps.push_back(source->node.get());
    }
    if (steps.empty()) return;
    const Array& keys = entries_[graph_.entry_id(lookup.inputs[0])].array;
    Tracked table = take(*source);
    const bool can_choose = keys.device().is_host() && table.array.device().is_host() &&
                            table.array.storage_type() != StorageType::kCsr;
    if (const PatternPtr rows =
            can_choose ? lookup_of(lookup)->rows_read(*lookup.operation, keys) : nullptr) {
      std::vector<Tracked> kept;
      const Tracked operands[] = {table, {index_array(rows->indices)}};
      invoke(operator_named("_sparse_retain").configure({}), operands, kept);
      table = kept[0];
    }
    run_node(*steps.back(), {table});
    for (const moxie::Node* step : std::views::reverse(steps) | std::views::drop(1))
      run_node(*step);
  }

  void run_node(const moxie::Node& node) {
    std::vector<Tracked> operands;
    for (const Entry& input : node.inputs) operands.push_back(take(input));
    run_node(node, std::move(operands));
  }

  void run_node(const moxie::Node& node, std::vector<Tracked> operands) {
    const size_t first = graph_.entry_id(node);
    std::vector<Tracked> outputs(node.output_count());
    for (size_t i = 0; operands.empty() && !placement_.types.empty() && i < outputs.size(); ++i) {
      const TensorType& type = placement_.types[first + i];
      if (type.shape.is_complete()) outputs[i].array = Array(type, placement_.device);
    }
    in_context([&] { return node.describe(); }, [&] { invoke(node.operation, operands, outputs); });
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (uses_[first + i] > 0) entries_[first + i] = outputs[i];
      operands.push_back(outputs[i]);
    }
    for (const Monitor::Subject& subject : subjects_of(node, monitor_.scope)) {
      monitor_.show(subject, operands[subject.operand].array);
    }
  }

  const Graph& graph_;
  const Monitor& monitor_;
  const Placement& placement_;
  std::vector<Tracked> entries_;
  std::vector<int> uses_;
  std::vector<bool> waits_;
};

}  // namespace

std::vector<Tracked> interpret(const Graph& graph, std::span<const Tracked> inputs,
                               const Monitor& monitor, const Placement& placement) {
  return Interpreter(graph, monitor, placement).run(inputs);
}

}  // namespace moxie::autograd
