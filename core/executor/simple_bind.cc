#include "executor/simple_bind.h"

#include "base/text.h"
#include "graph/inference.h"
#include "graph/storage_inference.h"

namespace moxie {
namespace {

// The arrays of one kind that an executor is bound to.
ByName<Array> by_name(const std::vector<const Node*>& variables, const std::vector<Array>& arrays) {
  ByName<Array> named;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!arrays[i].is_none()) named.emplace(variables[i]->name, arrays[i]);
  }
  return named;
}

Array borrow(const ByName<Array>& owned, const std::string& name, const TensorType& type) {
  const auto found = owned.find(name);
  MOXIE_REQUIRE(found != owned.end(), "cannot share {}: the shared executor does not have it",
                quoted(name));
  MOXIE_REQUIRE(found->second.type() == type,
                "cannot share {}: expected {}, found {} in the shared executor", quoted(name), type,
                found->second.type());
  return found->second;
}

Array view_in_buffer(ByName<Array>& buffer, const std::string& name, const TensorType& type,
                     const Device& device) {
  Array& kept = buffer[name];
  if (kept.is_none() || kept.dtype() != type.dtype || kept.device() != device ||
      kept.shape().count() < type.shape.count()) {
    kept = Array::zeros(type, device);
  }
  return kept.reshaped(type.shape);
}

StorageType storage_at(const StorageTypes& storage, size_t i) {
  return storage.empty() ? StorageType::kDense : storage[i];
}

void allocate_shared(const Graph& graph, const std::vector<Device>& devices,
                     const VariableTypes& types, Sharing& sharing, Bindings& bindings) {
  const Executor* const owner = sharing.owner;
  ByName<Array> arguments;
  ByName<Array> gradients;
  if (owner) {
    arguments = by_name(owner->graph().arguments(), owner->bindings().arguments);
    gradients = by_name(owner->graph().arguments(), owner->bindings().gradients);
    const ByName<Array> states =
        by_name(owner->graph().auxiliary_states(), owner->bindings().auxiliary_states);
    for (size_t i = 0; i < types.auxiliary_states.size(); ++i) {
      bindings.auxiliary_states[i] =
          borrow(states, graph.auxiliary_states()[i]->name, types.auxiliary_states[i]);
    }
  }
  for (size_t i = 0; i < types.arguments.size(); ++i) {
    const std::string& name = graph.arguments()[i]->name;
    const TensorType& type = types.arguments[i];
    const Device& device = devices[graph.node_id(*graph.arguments()[i])];
    const bool has_gradient = bindings.requests[i] != GradientRequest::kNone;
    if (!sharing.parameters.contains(name)) {
      if (storage_at(types.storage, i) == StorageType::kDense) {
        bindings.arguments[i] = view_in_buffer(sharing.buffer, name, type, device);
      }
      if (has_gradient && storage_at(types.gradient_storage, i) == StorageType::kDense) {
        bindings.gradients[i] = view_in_buffer(sharing.buffer, "grad of " + name, type, device);
      }
    } else if (owner) {
      bindings.arguments[i] = borrow(arguments, name, type);
      if (has_gradient && gradients.contains(name)) bindings.gradients[i] = gradients[name];
    }
  }
}

Array resized(const Array& array, const std::string& name, const Shape& shape, bool was_named,
              const ReshapeOptions& options) {
  if (array.is_none() || array.shape() == shape) return array;
  MOXIE_REQUIRE(was_named || options.partial_shaping,
                "the shape of {} would change from {} to {}; name it or set partial_shaping",
                quoted(name), array.shape(), shape);
  if (array.is_sparse()) {
    return zeros_stored_as(array.storage_type(), {shape, array.dtype()}, array.device());
  }
  if (shape.count() <= array.shape().count()) return array.reshaped(shape);
  MOXIE_REQUIRE(options.allow_up_sizing,
                "{} would grow from {} to {}; set allow_up_sizing to get a new array", quoted(name),
                array.shape(), shape);
  return Array::zeros({shape, array.dtype()}, array.device());
}

}  // namespace

VariableTypes infer_variable_types(const Graph& graph, const ByName<Shape>& shapes,
                                   const ByName<DType>& dtypes,
                                   const ByName<Shape>& fallback_shapes) {
  std::vector<Shape> known = infer_shapes(graph, facts_by_entry(graph, shapes, Shape::unknown()));
  if (!std::ranges::all_of(known, &Shape::is_complete)) {
    require_variables(graph, shapes);
    const std::vector<Shape> fallback = facts_by_entry(graph, fallback_shapes, Shape::unknown());
    for (size_t i = 0; i < known.size(); ++i) {
      // A fallback that contradicts what is partly known is of no use, and changes nothing.
      if (!known[i].is_complete()) std::ignore = known[i].merge(fallback[i]);
    }
  }
  const std::vector<TensorType> entries =
      infer_completely(graph, std::move(known), facts_by_entry(graph, dtypes, DType::kUnknown));
  const auto types_of = [&](const std::vector<const Node*>& variables) {
    std::vector<TensorType> types;
    for (const Node* variable : variables) types.push_back(entries[graph.entry_id(*variable)]);
    return types;
  };
  return {types_of(graph.arguments()), types_of(graph.auxiliary_states())};
}

void infer_variable_storage(const Graph& graph, const ByName<StorageType>& given,
                            VariableTypes& types) {
  const StorageTypes entries =
      infer_storage(graph, facts_by_entry(graph, given, StorageType::kUndefined));
  const StorageTypes gradients = infer_gradient_storage(graph, entries);
  for (const Node* argument : graph.arguments()) {
    types.storage.push_back(entries[graph.entry_id(*argument)]);
    types.gradient_storage.push_back(gradients[graph.entry_id(*argument)]);
  }
}

Bindings allocate_bindings(const Graph& graph, const std::vector<Device>& devices,
                           const VariableTypes& types, std::vector<GradientRequest> requests,
                           Sharing* sharing) {
  Bindings bindings{std::vector<Array>(types.arguments.size()),
                    std::vector<Array>(types.auxiliary_states.size()),
                    std::vector<Array>(types.arguments.size()), std::move(requests)};
  if (sharing) allocate_shared(graph, devices, types, *sharing, bindings);
  const auto allocate = [&](Array& array, const Node& variable, const TensorType& type,
                            StorageType storage = StorageType::kDense) {
    if (!array.is_none()) return;
    const Device& device = devices[graph.node_id(variable)];
    if (!device.is_host()) storage = StorageType::kDense;
    array = in_context([&] { return variable.describe(); },
                       [&] { return zeros_stored_as(storage, type, device); });
  };
  for (size_t i = 0; i < types.arguments.size(); ++i) {
    const Node& variable = *graph.arguments()[i];
    allocate(bindings.arguments[i], variable, types.arguments[i], storage_at(types.storage, i));
    if (bindings.requests[i] == GradientRequest::kNone) continue;
    allocate(bindings.gradients[i], variable, types.arguments[i],
             storage_at(types.gradient_storage, i));
  }
  for (size_t i = 0; i < types.auxiliary_states.size(); ++i) {
    allocate(bindings.auxiliary_states[i], *graph.auxiliary_states()[i], types.auxiliary_states[i]);
  }
  return bindings;
}

Bindings reshape_bindings(const Executor& executor, const ByName<Shape>& shapes,
                          const ReshapeOptions& options) {
  const Graph& graph = executor.graph();
  Bindings bindings = executor.bindings();
  bindings.spare_outputs = executor.outputs();
  ByName<Array> bound = by_name(graph.arguments(), bindings.arguments);
  bound.merge(by_name(graph.auxiliary_states(), bindings.auxiliary_states));
  ByName<Shape> old_shapes;
  ByName<DType> dtypes;
  for (const auto& [name, array] : bound) {
    old_shapes[name] = array.shape();
    dtypes[name] = array.dtype();
  }
  const VariableTypes types = infer_variable_types(graph, shapes, dtypes, old_shapes);
  const auto resize = [&](std::vector<Array>& arrays, const std::vector<const Node*>& variables,
                          const std::vector<TensorType>& new_types) {
    for (size_t i = 0; i < arrays.size(); ++i) {
      const std::string& name = variables[i]->name;
      arrays[i] = resized(arrays[i], name, new_types[i].shape, shapes.contains(name), options);
    }
  };
  resize(bindings.arguments, graph.arguments(), types.arguments);
  resize(bindings.gradients, graph.arguments(), types.arguments);
  resize(bindings.auxiliary_states, graph.auxiliary_states(), types.auxiliary_states);
  return bindings;
}

}  // namespace moxie
