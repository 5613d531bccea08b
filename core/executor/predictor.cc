#include "executor/predictor.h"

#include "array/sparse.h"
#include "base/text.h"
#include "graph/lowering.h"

namespace moxie {
namespace {

// Gluon annotates every parameter, and MXNet's initializers know one by the end of its name.
bool is_marked_as_weight(const Node& variable) {
  const std::string& name = variable.name;
  return variable.attributes.contains("__wd_mult__") || name.ends_with("weight") ||
         name.ends_with("bias") || name.ends_with("gamma") || name.ends_with("beta");
}

void require_weights(const Graph& graph, const ByName<Array>& parameters,
                     const ByName<Shape>& input_shapes) {
  const std::vector<bool> is_weight = find_weights(graph);
  std::vector<std::string> missing;
  for (const Node* variable : graph.variables()) {
    const std::string& name = variable->name;
    if (parameters.contains(name) || input_shapes.contains(name)) continue;
    if (is_weight[graph.entry_id(*variable)] || is_marked_as_weight(*variable))
      missing.push_back(name);
  }
  MOXIE_REQUIRE(missing.empty(),
                "the parameters lack {}{}; expected the file that was saved with this symbol",
                quoted(missing[0]),
                missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : "");
}

void add_types(const ByName<Array>& arrays, ByName<Shape>& shapes, ByName<DType>& dtypes) {
  for (const auto& [name, array] : arrays) {
    shapes.emplace(name, array.shape());
    dtypes.emplace(name, array.dtype());
  }
}

}  // namespace

Predictor::Predictor(const Symbol& symbol, const Device& device, const ByName<Array>& parameters,
                     const ByName<Shape>& input_shapes, const ByName<DType>& dtypes) {
  require_available(device);
  const Graph graph(symbol);
  require_weights(graph, parameters, input_shapes);
  ByName<Array> initial_values;
  for (const Node* variable : graph.variables()) {
    const auto found = parameters.find(variable->name);
    if (found == parameters.end()) continue;
    const auto& [name, array] = *found;
    MOXIE_REQUIRE(!array.is_none(), "parameter {} has no contents", quoted(name));
    (input_shapes.contains(name) ? initial_values : parameters_)[name] =
        array.device() == device && !array.is_sparse()
            ? array
            : stored_as(array, StorageType::kDense).clone(device);
  }
  ByName<Shape> known_shapes = input_shapes;
  ByName<DType> known_dtypes;
  add_types(parameters_, known_shapes, known_dtypes);
  known_dtypes.insert(dtypes.begin(), dtypes.end());
  for (const auto& [name, shape] : input_shapes) known_dtypes.emplace(name, DType::kFloat32);
  const VariableTypes types = infer_variable_types(graph, known_shapes, known_dtypes);
  executor_ =
      std::make_unique<Executor>(symbol, device, bind(graph, device, types, initial_values));
}

Predictor::Predictor(const Predictor& sibling, const ByName<Shape>& input_shapes)
    : parameters_(sibling.parameters_) {
  const Executor& executor = *sibling.executor_;
  ByName<Shape> shapes;
  ByName<Shape> old_shapes;
  ByName<DType> dtypes;
  add_types(parameters_, shapes, dtypes);
  add_types(sibling.inputs_, old_shapes, dtypes);
  for (const auto& [name, shape] : input_shapes) {
    MOXIE_REQUIRE(!parameters_.contains(name) || shapes[name] == shape,
                  "cannot reshape {}, which is a parameter, from {} to {}", quoted(name),
                  shapes[name], shape);
    shapes[name] = shape;
  }
  const VariableTypes types = infer_variable_types(executor.graph(), shapes, dtypes, old_shapes);
  executor_ = std::make_unique<Executor>(
      executor, bind(executor.graph(), executor.device(), types, sibling.inputs_));
}

Bindings Predictor::bind(const Graph& graph, const Device& device, const VariableTypes& types,
                         const ByName<Array>& initial_values) {
  const auto array_for = [&](const std::string& name, const TensorType& type) {
    if (const auto found = parameters_.find(name); found != parameters_.end()) return found->second;
    Array& array = inputs_[name];  // variables of one name share it
    if (array.is_none()) {
      const auto initial = initial_values.find(name);
      array = initial != initial_values.end() && initial->second.type() == type
                  ? initial->second.clone(device)
                  : Array::zeros(type, device);
    }
    return array;
  };
  Bindings bindings;
  for (size_t i = 0; i < types.arguments.size(); ++i) {
    bindings.arguments.push_back(array_for(graph.arguments()[i]->name, types.arguments[i]));
  }
  for (size_t i = 0; i < types.auxiliary_states.size(); ++i) {
    bindings.auxiliary_states.push_back(
        array_for(graph.auxiliary_states()[i]->name, types.auxiliary_states[i]));
  }
  return bindings;
}

const Array& Predictor::input(std::string_view name) const {
  for (const ByName<Array>* arrays : {&inputs_, &parameters_}) {
    if (const auto found = arrays->find(name); found != arrays->end()) return found->second;
  }
  fail("the predictor has no input {}{}", quoted(name),
       suggest(name, names_of(executor_->graph().variables())));
}

Symbol select_layers(const Symbol& symbol, std::span<const std::string> names) {
  const Symbol internals = symbol.internals();
  const std::vector<std::string> available = internals.output_names();
  std::vector<Entry> outputs;
  for (const std::string& name : names) {
    auto found = std::ranges::find(available, name + "_output");
    if (found == available.end()) found = std::ranges::find(available, name);
    MOXIE_REQUIRE(found != available.end(), "the symbol has no layer {}{}", quoted(name),
                  suggest(name + "_output", available));
    outputs.push_back(internals.outputs()[found - available.begin()]);
  }
  return Symbol(std::move(outputs));
}

}  // namespace moxie
