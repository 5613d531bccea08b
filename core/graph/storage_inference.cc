#include "graph/storage_inference.h"

#include <ranges>

#include "base/text.h"
#include "graph/inference.h"

namespace moxie {
namespace {

using enum StorageType;

StorageType annotated_storage(const Node& variable) {
  const auto found = variable.attributes.find("__storage_type__");
  if (found == variable.attributes.end()) return kDense;
  const auto code = parse_integer(found->second);
  if (code == -1) return kDense;
  return code ? storage_from_code(*code) : storage_from_name(found->second);
}

StorageTypes inputs_of(const Graph& graph, const Node& node, const StorageTypes& entries) {
  StorageTypes inputs;
  for (const Entry& input : node.inputs) inputs.push_back(entries[graph.entry_id(input)]);
  return inputs;
}

}  // namespace

StorageTypes infer_storage(const Graph& graph, StorageTypes known) {
  graph.require_composed();
  known.resize(graph.entry_count(), kUndefined);
  auto entry = known.begin();
  for (const NodePtr& node : graph.nodes()) {
    StorageTypes outputs;
    if (node->is_variable()) {
      outputs = {*entry != kUndefined ? *entry
                                      : in_context([&] { return node->describe(); },
                                                   [&] { return annotated_storage(*node); })};
    } else if (sparse_form_of(*node->op)) {
      outputs = sparse_storage(*node->operation, inputs_of(graph, *node, known));
    }
    for (size_t i = 0; i < node->output_count(); ++i) {
      *entry++ = i < outputs.size() ? outputs[i] : kDense;
    }
  }
  return known;
}

StorageTypes infer_gradient_storage(const Graph& graph, const StorageTypes& entries) {
  StorageTypes gradients(entries.size(), kUndefined);
  const auto add = [&](const Entry& entry, StorageType part) {
    StorageType& total = gradients[graph.entry_id(entry)];
    total = total == kUndefined || total == part ? part : kDense;
  };
  for (const Entry& output : graph.symbol().outputs()) add(output, entries[graph.entry_id(output)]);
  for (const NodePtr& node : std::views::reverse(graph.nodes())) {
    if (node->is_variable()) continue;
    const SparseForm* form = sparse_form_of(*node->op);
    const StorageTypes inputs = form ? inputs_of(graph, *node, entries) : StorageTypes();
    if (form && sparse_storage(*node->operation, inputs).empty()) form = nullptr;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      add(node->inputs[i], form ? form->gradient_storage(*node->operation, inputs, i,
                                                         gradients[graph.entry_id(*node)])
                                : kDense);
    }
  }
  std::ranges::replace(gradients, kUndefined, kDense);
  return gradients;
}

bool needs_interpreter(const Graph& graph) {
  const auto makes_sparse = [](const NodePtr& node) {
    const SparseForm* form = node->op ? sparse_form_of(*node->op) : nullptr;
    return form && form->takes_dense(*node->operation) &&
           form->storage(*node->operation, StorageTypes(node->inputs.size(), kDense))[0] != kDense;
  };
  return needs_arrays(graph) || std::ranges::any_of(graph.nodes(), makes_sparse);
}

}  // namespace moxie
