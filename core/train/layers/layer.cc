#include "train/layers/layer.h"

#include <fmt/ranges.h>

#include "base/dismantle.h"
#include "base/text.h"
#include "train/layers/tracing.h"

namespace moxie::nn {
namespace {

constexpr int kMostDepth = 100;
constexpr int kMostLayers = 100'000;

void require_depth(int depth) {
  MOXIE_REQUIRE(depth <= kMostDepth, ErrorKind::kValue,
                "expected layers that lie at most {} deep in each other", kMostDepth);
}

// Counts the forward passes that this thread is in, since a user's layer may call itself.
class Descent {
 public:
  Descent() {
    require_depth(depth + 1);
    ++depth;
  }
  Descent(const Descent&) = delete;
  ~Descent() { --depth; }

 private:
  static inline thread_local int depth = 0;
};

void require_plain(const std::string& name) {
  MOXIE_REQUIRE(!name.empty() && name.find('.') == std::string::npos, ErrorKind::kValue,
                "expected a name without dots, found {}", quoted(name));
}

}  // namespace

Layer::~Layer() {
  const auto last_link = [](const LayerPtr& layer) {
    return is_sole_owner(layer) && !layer->children_.empty() ? &layer->children_.back().layer
                                                             : nullptr;
  };
  const auto drop_last = [](const LayerPtr& layer) { layer->children_.pop_back(); };
  for (Child& child : children_) dismantle(std::move(child.layer), last_link, drop_last);
}

void Layer::add_child(std::string name, LayerPtr child) {
  MOXIE_REQUIRE(takes_children(), ErrorKind::kValue,
                "expected a sequential, concurrent or custom layer: no other has children");
  child->walk([&](const Layer& below, const std::string& /*path*/) {
    MOXIE_REQUIRE(&below != this, ErrorKind::kValue, "a layer cannot lie within itself");
  });
  const std::lock_guard lock(mutex_);
  if (name.empty()) name = std::to_string(children_.size());
  require_plain(name);
  MOXIE_REQUIRE(std::ranges::find(children_, name, &Child::name) == children_.end(),
                ErrorKind::kValue, "the layer already has a child named {}", quoted(name));
  children_.push_back({std::move(name), std::move(child)});
  last_change_ = next_change();
}

void Layer::set_parameter(const std::string& name, ParameterPtr parameter) {
  for (const NamedParameter& own : own_parameters()) {
    if (own.name != name) continue;
    const ParameterOptions needed = own.parameter->options();
    own.in_context([&](Parameter&) { parameter->settle({needed.shape, needed.dtype}); });
  }
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(parameters_, name, &NamedParameter::name);
  if (known != parameters_.end()) {
    known->parameter.swap(parameter);
  } else {
    std::vector<std::string> names;
    for (const NamedParameter& own : parameters_) names.push_back(own.name);
    MOXIE_REQUIRE(takes_parameters(), ErrorKind::kValue,
                  "expected one of the layer's own parameters ({}), found {}",
                  fmt::join(names, ", "), quoted(name));
    require_plain(name);
    parameters_.push_back({name, name, std::move(parameter)});
  }
  last_change_ = next_change();
}

void Layer::add_parameter(std::string name, ParameterOptions options, std::string saved_name) {
  if (saved_name.empty()) saved_name = name;
  parameters_.push_back(
      {std::move(name), std::move(saved_name), std::make_shared<Parameter>(std::move(options))});
}

NamedParameters Layer::own_parameters() const {
  const std::lock_guard lock(mutex_);
  return parameters_;
}

std::vector<Layer::Child> Layer::children() const {
  const std::lock_guard lock(mutex_);
  return children_;
}

void Layer::walk(FunctionRef<void(const Layer&, const std::string&)> visit) const {
  int count = 0;
  const auto descend = [&](auto& self, const Layer& layer, const std::string& path,
                           int depth) -> void {
    require_depth(depth);
    MOXIE_REQUIRE(++count <= kMostLayers, ErrorKind::kValue, "expected at most {} layers in one",
                  kMostLayers);
    visit(layer, path);
    for (const Child& child : layer.children()) {
      self(self, *child.layer, path + child.name + ".", depth + 1);
    }
  };
  descend(descend, *this, "", 1);
}

NamedParameters Layer::parameters() const {
  NamedParameters all;
  walk([&](const Layer& layer, const std::string& path) {
    for (const auto& [name, saved_name, parameter] : layer.own_parameters()) {
      all.push_back({path + name, path + saved_name, parameter});
    }
  });
  return all;
}

void Layer::initialize(const InitializerPtr& initializer, const Device& device, bool again) const {
  for (const auto& [name, saved_name, parameter] : distinct(parameters())) {
    parameter->initialize(initializer, name, device, again);
  }
}

void Layer::cast(DType dtype) const {
  walk([&](const Layer& layer, const std::string& /*path*/) {
    const AttributeMap change{{"dtype", std::string(format_as(layer.parameter_type(dtype)))}};
    for (const NamedParameter& own : layer.own_parameters()) {
      own.in_context([&](Parameter& each) { each.configure(change); });
    }
  });
}

std::shared_ptr<TracedLayer> Layer::traced(size_t input_count) {
  uint64_t change = 0;
  walk([&](const Layer& layer, const std::string& /*path*/) {
    const std::lock_guard lock(layer.mutex_);
    change = std::max(change, layer.last_change_);
    for (const NamedParameter& own : layer.parameters_) {
      change = std::max(change, own.parameter->last_cast());
    }
  });
  // A user's layer may ask for the mode.
  const std::pair key(input_count, autograd::mode().is_training);
  decltype(traces_) outdated;
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(traced_change_, change) != change) outdated.swap(traces_);
    if (const auto known = traces_.find(key); known != traces_.end()) return known->second;
  }
  const auto trace = std::make_shared<TracedLayer>(*this, input_count);
  const std::lock_guard lock(mutex_);
  return traced_change_ == change ? traces_.emplace(key, trace).first->second : trace;
}

Tensors Layer::forward(const Tensors& inputs) {
  const Descent descent;
  for (const autograd::Tracked& input : inputs) {
    MOXIE_REQUIRE(!input.array.is_none(), ErrorKind::kValue, "expected inputs with contents");
  }
  return is_compiled_ ? traced(inputs.size())->run_compiled(inputs) : run(inputs);
}

Tensors Layer::run(const Tensors& inputs) { return traced(inputs.size())->run_eagerly(inputs); }

Symbols Layer::forward(const Symbols& inputs) {
  const Descent descent;
  std::optional<Tracing> outermost;
  if (!Tracing::current()) outermost.emplace(*this, Tracing::Variables::kLasting);
  Tracing& tracing = *Tracing::current();
  Symbols variables;
  for (const NamedParameter& own : own_parameters()) variables.push_back(tracing.variable(own));
  return tracing.inside(*this, [&] { return express(inputs, variables); });
}

Symbols Layer::compose(const std::string& name, const Symbols& inputs, const Symbols& variables) {
  const std::string prefix = name.empty() ? "" : name + "_";
  Tracing tracing(*this, prefix, variables);
  Symbols outputs = forward(inputs);
  if (name.empty() || outputs.empty()) return outputs;
  // An input that passes through keeps its name.
  Node& first = *outputs[0].outputs()[0].node;
  if (!first.is_variable() && first.name.starts_with(prefix)) first.name = name;
  return outputs;
}

Symbols outputs_of(const Symbol& symbol) {
  Symbols outputs;
  for (const Entry& entry : symbol.outputs()) outputs.push_back(Symbol({entry}));
  return outputs;
}

}  // namespace moxie::nn
