// Making the arrays for an Executor from the shapes of a few inputs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "executor/executor.h"

namespace moxie {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

// One fact for each entry of the graph, as inference takes them. Other names are ignored.
template <class Fact>
std::vector<Fact> facts_by_entry(const Graph& graph, const ByName<Fact>& named,
                                 const Fact& unknown) {
  std::vector<Fact> facts(graph.entry_count(), unknown);
  for (const Node* variable : graph.variables()) {
    const auto found = named.find(variable->name);
    if (found != named.end()) facts[graph.entry_id(*variable)] = found->second;
  }
  return facts;
}

// Throws unless every name is that of a variable.
template <class Fact>
void require_variables(const Graph& graph, const ByName<Fact>& named) {
  std::vector<std::string> names = names_of(graph.variables());
  std::ranges::sort(names);
  for (const auto& [name, fact] : named) {
    MOXIE_REQUIRE(std::ranges::binary_search(names, name), "the symbol has no variable {}{}",
                  moxie::quoted(name), suggest(name, names));
  }
}

struct VariableTypes {
  std::vector<TensorType> arguments;
  std::vector<TensorType> auxiliary_states;
  // Of the arguments and of their gradients; empty if all are dense.
  std::vector<StorageType> storage;
  std::vector<StorageType> gradient_storage;
};

// Infers every variable's type, or throws. Callers pass one list of inputs to a network and to its
// parts, so a name that is no variable's is an error only if something stays unknown.
// `fallback_shapes` apply to variables whose shapes do not follow from `shapes`.
VariableTypes infer_variable_types(const Graph& graph, const ByName<Shape>& shapes,
                                   const ByName<DType>& dtypes,
                                   const ByName<Shape>& fallback_shapes = {});

// Adds the storage types that follow from those given and from the variables' annotations.
void infer_variable_storage(const Graph& graph, const ByName<StorageType>& given,
                            VariableTypes& types);

// How the executors of a bucketing model share their arrays.
struct Sharing {
  // These arguments, their gradients and all auxiliary states are those of `owner`, if not null.
  std::set<std::string> parameters;
  const Executor* owner = nullptr;
  // Any other array is a view of the one kept here under its name, or "grad of NAME". One that is
  // absent or too small is made anew, and kept.
  ByName<Array> buffer;
};

// New arrays hold zeros. `requests` has an entry for each argument; `sharing` may be null.
// `devices` has one for each node.
Bindings allocate_bindings(const Graph& graph, const std::vector<Device>& devices,
                           const VariableTypes& types, std::vector<GradientRequest> requests,
                           Sharing* sharing);

struct ReshapeOptions {
  bool partial_shaping = false;  // arrays that were not named may change their shapes too
  bool allow_up_sizing = false;  // an array that is too small is replaced by a new one
};

// Views of the executor's arrays and outputs, in the shapes that follow from `shapes`.
Bindings reshape_bindings(const Executor& executor, const ByName<Shape>& shapes,
                          const ReshapeOptions& options);

}  // namespace moxie
