#include "train/layers/tracing.h"

#include "autograd/cached_op.h"
#include "autograd/interpreter.h"
#include "base/text.h"
#include "graph/inference.h"

namespace moxie::nn {
namespace {

constexpr size_t kMostInputs = 100'000;

thread_local Tracing* current_tracing = nullptr;
std::atomic<uint64_t> lasting_count{0};

std::string input_name(size_t index, size_t count) {
  return count == 1 ? "data" : fmt::format("data{}", index);
}

Symbol trace(Layer& layer, size_t input_count) {
  MOXIE_REQUIRE(input_count <= kMostInputs, ErrorKind::kValue,
                "expected at most {} inputs, found {}", kMostInputs, input_count);
  Symbols inputs;
  for (size_t i = 0; i < input_count; ++i) {
    inputs.push_back(Symbol::variable(input_name(i, input_count)));
  }
  Tracing tracing(layer, Tracing::Variables::kStructural);
  // A copy, since a user's layer may keep the nodes.
  return Symbol::group(layer.forward(inputs)).clone();
}

}  // namespace

Tracing::Tracing(const Layer& root, Variables kind) : outer_(current_tracing) {
  const bool lasts = kind == Variables::kLasting;
  const std::string prefix = lasts ? fmt::format("layer{}.", lasting_count++) : "";
  root.walk(
      [&](const Layer& layer, const std::string& path) { paths_.emplace(&layer, prefix + path); });
  for (const auto& [name, saved_name, parameter] : distinct(root.parameters())) {
    variables_[parameter.get()] =
        lasts ? parameter->lasting_variable(prefix + name) : parameter->variable(name);
  }
  current_tracing = this;
}

Tracing::Tracing(const Layer& root, const std::string& prefix, const Symbols& variables)
    : outer_(current_tracing) {
  root.walk(
      [&](const Layer& layer, const std::string& path) { paths_.emplace(&layer, prefix + path); });
  const NamedParameters parameters = root.parameters();
  MOXIE_REQUIRE(variables.size() == parameters.size(), ErrorKind::kValue,
                "expected a symbol for each of the layer's {} parameters, found {}",
                parameters.size(), variables.size());
  for (size_t i = 0; i < variables.size(); ++i)
    variables_[parameters[i].parameter.get()] = variables[i];
  current_tracing = this;
}

Tracing::~Tracing() { current_tracing = outer_; }

Tracing* Tracing::current() { return current_tracing; }

Symbol Tracing::variable(const NamedParameter& parameter) const {
  const auto found = variables_.find(parameter.parameter.get());
  MOXIE_REQUIRE(found != variables_.end(), ErrorKind::kValue,
                "a layer with parameter {} is called by one that does not have it as a child",
                quoted(parameter.name));
  return found->second;
}

Symbols Tracing::inside(const Layer& layer, FunctionRef<Symbols()> express) {
  const std::string outer = path_;
  if (const auto known = paths_.find(&layer); known != paths_.end()) path_ = known->second;
  Symbols outputs = express();
  path_ = outer;
  return outputs;
}

std::string Tracing::node_name(const std::string& name) {
  const int earlier = name_counts_[path_ + name]++;
  return earlier == 0 ? path_ + name : fmt::format("{}{}_{}", path_, name, earlier);
}

Symbol call(std::string_view op, const Symbols& inputs, AttributeMap attributes) {
  Symbol symbol = Symbol::atomic(operator_named(op), std::move(attributes));
  symbol.compose(Tracing::current()->node_name(to_lower(op)), inputs);
  return symbol;
}

TracedLayer::TracedLayer(Layer& layer, size_t input_count)
    : parameters_(distinct(layer.parameters())),
      graph_(trace(layer, input_count)),
      compiled_(std::make_shared<autograd::CachedOp>(graph_.symbol())) {
  std::unordered_map<std::string, size_t> places;
  for (size_t i = 0; i < input_count; ++i) places[input_name(i, input_count)] = i;
  for (const NamedParameter& each : parameters_) {
    MOXIE_REQUIRE(places.emplace(each.name, places.size()).second, ErrorKind::kValue,
                  "expected a parameter not to be named like an input, found {}",
                  quoted(each.name));
  }
  for (const Node* variable : graph_.variables()) {
    const auto place = places.find(variable->name);
    MOXIE_REQUIRE(place != places.end(), ErrorKind::kValue,
                  "expected a layer to use only its inputs and parameters, found {}",
                  variable->describe());
    sources_.push_back(place->second);
  }
}

void TracedLayer::settle(const Tensors& inputs) const {
  const auto waits = [](const NamedParameter& each) { return each.parameter->awaits_shape(); };
  const auto is_waiting = [&](size_t source) {
    return source >= inputs.size() && waits(parameters_[source - inputs.size()]);
  };
  if (std::ranges::none_of(sources_, is_waiting)) return;

  std::vector<TensorType> types;
  for (const autograd::Tracked& input : inputs) types.push_back(input.array.type());
  for (const NamedParameter& each : parameters_) {
    const ParameterOptions options = each.parameter->options();
    types.push_back({options.shape, options.dtype});
  }
  std::vector<Shape> shapes(graph_.entry_count(), Shape::unknown());
  std::vector<DType> dtypes(graph_.entry_count(), DType::kUnknown);
  const auto entry = [&](size_t i) { return graph_.entry_id(*graph_.variables()[i]); };
  for (size_t i = 0; i < sources_.size(); ++i) {
    shapes[entry(i)] = types[sources_[i]].shape;
    dtypes[entry(i)] = types[sources_[i]].dtype;
  }
  shapes = infer_shapes(graph_, std::move(shapes));
  dtypes = infer_types(graph_, std::move(dtypes));
  for (size_t i = 0; i < sources_.size(); ++i) {
    types[sources_[i]] = {shapes[entry(i)], dtypes[entry(i)]};
  }
  // In the layers' order and not the graph's, so that a seed gives the same weights either way.
  for (size_t i = 0; i < parameters_.size(); ++i) {
    parameters_[i].in_context([&](Parameter& each) { each.settle(types[inputs.size() + i]); });
  }
}

Tensors TracedLayer::operands(const Tensors& inputs) const {
  settle(inputs);
  Tensors all;
  for (const size_t source : sources_) {
    all.push_back(source < inputs.size() ? inputs[source]
                                         : parameters_[source - inputs.size()].value());
  }
  return all;
}

Tensors TracedLayer::run_eagerly(const Tensors& inputs) const {
  return autograd::interpret(graph_, operands(inputs), {});
}

Tensors TracedLayer::run_compiled(const Tensors& inputs) const {
  Tensors outputs;
  compiled_->invoke(operands(inputs), outputs);
  return outputs;
}

}  // namespace moxie::nn
