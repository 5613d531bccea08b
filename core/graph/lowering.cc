#include "graph/lowering.h"

#include <map>
#include <ranges>

#include "graph/known_values.h"
#include "ops/primitives/movement.h"

namespace moxie {

Lowered lower(const Graph& graph, const std::vector<TensorType>& types, Values values,
              LoweringObserver& observer) {
  std::map<size_t, Lowered::StateUpdate> updates;
  KnownValues known(graph);
  const auto lower_node = [&](const Node& node) {
    const Signature& signature = node.operation->signature();
    const size_t first_output = graph.entry_id(node);
    Inputs in;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      // A state that two nodes share, as in an unrolled network, takes both updates in turn.
      const size_t entry = graph.entry_id(node.inputs[i]);
      const bool was_updated = signature.inputs[i].is_state() && updates.contains(entry);
      in.push_back(was_updated ? updates[entry].value : values[entry]);
    }
    in.expected.assign(&types[first_output], &types[first_output] + node.output_count());
    if (!std::ranges::all_of(in.expected, &Shape::is_complete, &TensorType::shape)) {
      std::vector<TensorType> found;
      for (const Value& input : in) found.push_back(input.type());
      in.expected = expected_outputs(*node.operation, found, in.expected);
    }
    in.known = known.of_inputs(node);
    Values operands = in;
    const Values outputs = node.operation->evaluate(in);
    known.work_out(node, in, outputs);

    for (size_t i = 0; i < outputs.size(); ++i) {
      MOXIE_REQUIRE(outputs[i].dtype() == in.expected[i].dtype,
                    "output '{}': expected dtype {}, found {}", signature.outputs[i],
                    in.expected[i].dtype, outputs[i].dtype());
      // () and (1,) trade places if the shape mode has changed since shapes were inferred.
      const Shape& shape = in.expected[i].shape;
      values[first_output + i] = shape.is_complete() ? reshape(outputs[i], shape) : outputs[i];
      operands.push_back(values[first_output + i]);
    }
    observer.after(node, operands);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Node& source = *node.inputs[i].node;
      if (!signature.inputs[i].is_state() || !source.is_variable()) continue;
      if (in[i].body() == operands[i].body()) continue;
      const bool is_late = signature.inputs[i].role == InputRole::kStateUpdatedInBackward;
      updates[graph.entry_id(source)] = {&source, in[i],
                                         is_late ? Phase::kBackward : Phase::kForward};
    }
  };
  for (const NodePtr& node : graph.nodes()) {
    if (node->is_variable()) continue;
    observer.before(*node);
    in_context([&] { return node->describe(); }, [&] { lower_node(*node); });
  }

  Lowered lowered;
  for (const Entry& output : graph.symbol().outputs()) {
    lowered.outputs.push_back(values[graph.entry_id(output)]);
  }
  for (const auto& update : std::views::values(updates)) lowered.updates.push_back(update);
  return lowered;
}

std::vector<bool> find_weights(const Graph& graph) {
  std::vector<bool> is_weight(graph.entry_count());
  for (const NodePtr& node : std::views::reverse(graph.nodes())) {
    const bool passes_on = node->inputs.size() == 1 && is_weight[graph.entry_id(*node)];
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (passes_on || node->operation->signature().inputs[i].is_stored()) {
        is_weight[graph.entry_id(node->inputs[i])] = true;
      }
    }
  }
  return is_weight;
}

}  // namespace moxie
