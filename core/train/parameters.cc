#include "train/parameters.h"

#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "graph/inference.h"
#include "train/inputs.h"

namespace moxie {
namespace {

constexpr size_t kMostNamesInMessage = 5;

// The parameters for which `is_missing` holds, as "'a', 'b' and 3 more"; empty if there are none.
std::string list_missing(const std::vector<Parameter>& parameters,
                         FunctionRef<bool(const Parameter&)> is_missing) {
  std::vector<std::string> names;
  size_t more = 0;
  for (const Parameter& parameter : parameters) {
    if (!is_missing(parameter)) continue;
    if (names.size() < kMostNamesInMessage) {
      names.push_back(quoted(parameter.variable->name));
    } else {
      ++more;
    }
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

void require_distinct_names(const Graph& graph) {
  std::set<std::string_view> names;
  for (const Node* variable : graph.variables()) {
    MOXIE_REQUIRE(names.insert(variable->name).second, ErrorKind::kValue,
                  "expected each variable to have a name of its own, found two called {}",
                  quoted(variable->name));
  }
}

}  // namespace

ParameterSet::ParameterSet(const Graph& graph, const Device& device, std::span<const size_t> inputs,
                           std::span<const std::string> fixed_names)
    : graph_(graph), device_(device) {
  require_distinct_names(graph);
  std::set<const Node*> fixed;
  for (const std::string& name : fixed_names) {
    fixed.insert(graph.variables()[position_of(graph.variables(), name, "fixed parameter")]);
  }
  for (const bool is_auxiliary : {false, true}) {
    const auto& variables = is_auxiliary ? graph.auxiliary_states() : graph.arguments();
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!is_auxiliary && std::ranges::find(inputs, i) != inputs.end()) continue;
      Parameter& parameter = parameters_.emplace_back();
      parameter.variable = variables[i];
      parameter.is_auxiliary = is_auxiliary;
      parameter.position = i;
      parameter.is_fixed = is_auxiliary || fixed.contains(variables[i]);
    }
  }
}

std::vector<TensorType> ParameterSet::infer(std::vector<Shape> shapes,
                                            std::vector<DType> dtypes) const {
  // The inputs speak first, so that a mismatch is laid at a parameter and not at an operator.
  shapes = infer_shapes(graph_, std::move(shapes));
  for (const Parameter& parameter : parameters_) {
    if (parameter.value.is_none()) continue;
    const size_t entry = graph_.entry_id(*parameter.variable);
    MOXIE_REQUIRE(shapes[entry].merge(parameter.value.shape()), ErrorKind::kValue,
                  "parameter {}: expected shape {} for inputs of these shapes, found {}",
                  quoted(parameter.variable->name), shapes[entry], parameter.value.shape());
    dtypes[entry] = parameter.value.dtype();
  }
  return infer_completely(graph_, std::move(shapes), std::move(dtypes));
}

void ParameterSet::settle(const std::vector<TensorType>& types) {
  for (Parameter& parameter : parameters_) {
    parameter.type = types[graph_.entry_id(*parameter.variable)];
  }
}

void ParameterSet::initialize(const Initializer& initializer) {
  std::vector<Parameter> result = parameters_;
  for (Parameter& parameter : result) {
    if (!parameter.value.is_none()) continue;
    const Node& variable = *parameter.variable;
    MOXIE_REQUIRE(parameter.type.shape.has_rank(),
                  "the shape of parameter {} is unknown: bind the module before initializing it",
                  quoted(variable.name));
    parameter.value =
        initializer.initial_value(variable.name, variable.attributes, parameter.type, device_);
  }
  parameters_ = std::move(result);
}

// Some checkpoints hold arrays for the inputs too, which do no harm.
void ParameterSet::refuse_extra(const ArrayMap& values) const {
  for (const auto& entry : values) position_of(graph_.variables(), entry.first, "parameter");
}

void ParameterSet::assign(const ArrayMap& values, Leniency leniency) {
  if (!leniency.allow_extra) refuse_extra(values);
  const std::string missing = list_missing(parameters_, [&](const Parameter& parameter) {
    return !values.contains(parameter.variable->name);
  });
  MOXIE_REQUIRE(leniency.allow_missing || missing.empty(), ErrorKind::kValue,
                "expected a value for every parameter, found none for {}", missing);

  std::vector<std::pair<Parameter*, Array>> copies;
  for (Parameter& parameter : parameters_) {
    const auto found = values.find(parameter.variable->name);
    if (found == values.end()) continue;
    const Array& given = found->second;
    given.wait_to_read();
    MOXIE_REQUIRE(!parameter.type.shape.has_rank() || given.type() == parameter.type,
                  ErrorKind::kValue, "parameter {}: expected {}, found {}", quoted(found->first),
                  parameter.type, given.type());
    copies.emplace_back(&parameter, given);
  }
  for (auto& [parameter, given] : copies) {
    if (parameter->value.type() != given.type()) parameter->value = Array(given.type(), device_);
    parameter->value.copy_from(given);
  }
}

void ParameterSet::require_values() const {
  const std::string missing = list_missing(
      parameters_, [](const Parameter& parameter) { return parameter.value.is_none(); });
  MOXIE_REQUIRE(missing.empty(),
                "expected parameters that have been initialized or set, found no value for {}",
                missing);
}

Parameters ParameterSet::values() const {
  require_values();
  Parameters result;
  for (const Parameter& parameter : parameters_) {
    (parameter.is_auxiliary ? result.auxiliary_states : result.arguments)
        .emplace(parameter.variable->name, parameter.value);
  }
  return result;
}

Bindings ParameterSet::bindings() const {
  require_values();
  Bindings result;
  result.arguments.resize(graph_.arguments().size());
  result.auxiliary_states.resize(graph_.auxiliary_states().size());
  for (const Parameter& parameter : parameters_) {
    (parameter.is_auxiliary ? result.auxiliary_states : result.arguments)[parameter.position] =
        parameter.value;
  }
  return result;
}

std::vector<const Parameter*> ParameterSet::trained() const {
  require_values();
  std::vector<const Parameter*> result;
  for (const Parameter& parameter : parameters_) {
    if (!parameter.is_fixed && is_floating(parameter.value.dtype())) result.push_back(&parameter);
  }
  return result;
}

}  // namespace moxie
