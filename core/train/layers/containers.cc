// Layers that are made of something else: other layers, a symbol, or the user's code.
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "train/layers/tracing.h"

namespace moxie::nn {
namespace {

// Its children run one after the other, or side by side if there is a layer to join their outputs.
class Container final : public Layer {
 public:
  explicit Container(LayerPtr join) : join_(std::move(join)) {}

 private:
  template <class List>
  List chain(List values) const {
    List branches;
    for (const Child& child : children()) {
      List outputs = in_context([&] { return "layer " + quoted(child.name); },
                                [&] { return child.layer->forward(values); });
      if (join_) {
        std::ranges::move(outputs, std::back_inserter(branches));
      } else {
        values = std::move(outputs);
      }
    }
    return join_ ? join_->forward(branches) : values;
  }

  Symbols express(const Symbols& inputs, const Symbols& /*parameters*/) const override {
    return chain(inputs);
  }
  Tensors run(const Tensors& inputs) override { return chain(inputs); }
  bool takes_children() const override { return true; }

  LayerPtr join_;
};

class CustomLayer final : public Layer {
 public:
  explicit CustomLayer(CustomForward forward) : forward_(std::move(forward)) {}

 private:
  Symbols express(const Symbols& inputs, const Symbols& parameters) const override {
    return forward_.on_symbols(inputs, parameters);
  }

  // Symbols come into it only if one of its own parameters needs a shape.
  Tensors run(const Tensors& inputs) override {
    Tensors values;
    for (const NamedParameter& own : own_parameters()) {
      if (own.parameter->awaits_shape()) traced(inputs.size())->settle(inputs);
      values.push_back(own.value());
    }
    return forward_.on_arrays(inputs, values);
  }

  bool takes_children() const override { return true; }
  bool takes_parameters() const override { return true; }

  CustomForward forward_;
};

ParameterOptions options_of(const Node& variable, bool is_state) {
  ParameterOptions options{
      .dtype = DType::kUnknown, .grad_req = is_state ? "null" : "write", .is_filled_by_name = true};
  AttributeMap given;
  for (const char* key : {"shape", "init", "lr_mult", "wd_mult"}) {
    const auto note = variable.attributes.find(fmt::format("__{}__", key));
    if (note != variable.attributes.end()) given[key] = note->second;
  }
  Schema schema(&options);
  options.declare(schema);
  in_context([&] { return variable.describe(); },
             [&] { schema.parse(given, &options, UnknownKeys::kRefuse); });
  return options;
}

class SymbolLayer final : public Layer {
 public:
  SymbolLayer(const Symbol& symbol, std::vector<std::string> input_names)
      : symbol_(symbol.clone()), input_names_(std::move(input_names)) {
    const Graph graph(symbol_);
    graph.require_composed();
    const std::vector<std::string> names = names_of(graph.variables());
    for (const std::string& name : input_names_) {
      MOXIE_REQUIRE(std::ranges::find(names, name) != names.end(), ErrorKind::kValue,
                    "expected an input among the symbol's variables, found {}{}", quoted(name),
                    suggest(name, names));
      MOXIE_REQUIRE(places_.emplace(name, places_.size()).second, ErrorKind::kValue,
                    "input {} is named twice", quoted(name));
    }
    std::vector<const Node*> learned;
    for (const Node* variable : graph.variables()) {
      if (places_.emplace(variable->name, places_.size()).second) learned.push_back(variable);
    }
    const std::set states(graph.auxiliary_states().begin(), graph.auxiliary_states().end());
    const size_t shared = common_prefix_size(learned);
    for (const Node* variable : learned) {
      add_parameter(variable->name, options_of(*variable, states.contains(variable)),
                    variable->name.substr(shared));
    }
    set_compiled(true);
  }

 private:
  // Gluon saves such a layer's parameters without what all their names start with.
  static size_t common_prefix_size(const std::vector<const Node*>& variables) {
    size_t size = std::string::npos;
    for (const Node* variable : variables) {
      const std::string& name = variable->name;
      const size_t same = std::ranges::mismatch(name, variables[0]->name).in1 - name.begin();
      size = std::min(size, same);
    }
    return size;
  }

  Symbols express(const Symbols& inputs, const Symbols& parameters) const override {
    MOXIE_REQUIRE(inputs.size() == input_names_.size(), ErrorKind::kValue,
                  "expected {} inputs ({}), found {}", input_names_.size(),
                  fmt::join(input_names_, ", "), inputs.size());
    const auto substitute = [&](Entry& entry) {
      if (!entry.node->is_variable()) return;
      const size_t place = places_.at(entry.node->name);
      const Symbol& given =
          place < inputs.size() ? inputs[place] : parameters[place - inputs.size()];
      entry = {given.outputs()[0].node, given.outputs()[0].index, entry.version};
    };
    const Graph copy(symbol_.clone());
    for (const NodePtr& node : copy.nodes()) {
      if (node->is_variable()) continue;
      node->name = Tracing::current()->node_name(node->name);
      std::ranges::for_each(node->inputs, substitute);
    }
    std::vector<Entry> outputs = copy.symbol().outputs();
    std::ranges::for_each(outputs, substitute);
    return outputs_of(Symbol(std::move(outputs)));
  }

  Symbol symbol_;
  std::vector<std::string> input_names_;
  std::map<std::string, size_t> places_;  // in the inputs and then the parameters
};

}  // namespace

LayerPtr make_sequential() { return std::make_shared<Container>(nullptr); }

LayerPtr make_concurrent(LayerPtr join) { return std::make_shared<Container>(std::move(join)); }

LayerPtr make_symbol_layer(const Symbol& symbol, std::vector<std::string> input_names) {
  return std::make_shared<SymbolLayer>(symbol, std::move(input_names));
}

LayerPtr make_custom_layer(CustomForward forward) {
  return std::make_shared<CustomLayer>(std::move(forward));
}

}  // namespace moxie::nn
