#include "autograd/interpreter.h"

#include "autograd/operators.h"

namespace moxie::autograd {

std::vector<Tracked> interpret(const Graph& graph, std::span<const Tracked> inputs,
                               const Monitor& monitor) {
  std::vector<Tracked> entries(graph.entry_count());
  for (size_t i = 0; i < inputs.size(); ++i) {
    entries[graph.entry_id(*graph.variables()[i])] = inputs[i];
  }
  std::vector<int> uses(graph.entry_count());
  for (const Entry& output : graph.symbol().outputs()) ++uses[graph.entry_id(output)];
  for (const NodePtr& node : graph.nodes()) {
    for (const Entry& input : node->inputs) ++uses[graph.entry_id(input)];
  }
  // Lets go of an entry at its last use.
  const auto take = [&](const Entry& entry) {
    const size_t id = graph.entry_id(entry);
    return --uses[id] == 0 ? std::move(entries[id]) : entries[id];
  };

  for (const NodePtr& node : graph.nodes()) {
    if (node->is_variable()) continue;
    std::vector<Tracked> operands;
    for (const Entry& input : node->inputs) operands.push_back(take(input));
    std::vector<Tracked> outputs(node->output_count());
    in_context([&] { return node->describe(); },
               [&] { invoke(node->operation, operands, outputs); });
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (uses[graph.entry_id(*node, i)] > 0) entries[graph.entry_id(*node, i)] = outputs[i];
      operands.push_back(outputs[i]);
    }
    for (const Monitor::Subject& subject : subjects_of(*node, monitor.scope)) {
      monitor.show(subject, operands[subject.operand].array);
    }
  }

  std::vector<Tracked> results;
  for (const Entry& output : graph.symbol().outputs()) {
    const auto& [array, origin] = results.emplace_back(take(output));
    if (output.node->is_variable()) results.back().array = array.clone(array.device());
  }
  return results;
}

}  // namespace moxie::autograd
