// A layer: named parameters, named children, and a forward pass on arrays or on symbols.
#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "train/layers/parameter.h"

namespace moxie::nn {

using Symbols = std::vector<Symbol>;  // each with one output
using Tensors = std::vector<autograd::Tracked>;

class Layer;
class TracedLayer;
using LayerPtr = std::shared_ptr<Layer>;

// Any number of threads may call `forward` at once.
class Layer {
 public:
  Layer() = default;
  Layer(const Layer&) = delete;
  // Not recursive, so that a long chain cannot overflow the stack.
  virtual ~Layer();

  // An empty name stands for the child's position.
  void add_child(std::string name, LayerPtr child);
  // Replaces one of its own parameters, which shares it, or gives a user's layer a new one.
  void set_parameter(const std::string& name, ParameterPtr parameter);
  // Its own and then its children's. A shared one comes once for each of its names.
  NamedParameters parameters() const;
  // Shows this layer and all below it, each with what goes before its names: "" or "features.0.".
  void walk(FunctionRef<void(const Layer&, const std::string& path)> visit) const;

  // Leaves parameters that have a value alone, unless `again`.
  void initialize(const InitializerPtr& initializer, const Device& device, bool again) const;
  // Converts the parameters, for data of this type.
  void cast(DType dtype) const;
  // A compiled layer runs its symbol as one cached operator.
  void set_compiled(bool is_compiled) { is_compiled_ = is_compiled; }

  Tensors forward(const Tensors& inputs);
  Symbols forward(const Symbols& inputs);
  // With `variables` in place of `parameters()`. The first output's node is called `name`, and the
  // others' names start with that.
  Symbols compose(const std::string& name, const Symbols& inputs, const Symbols& variables);
  // The layer as one symbol, in this thread's mode. It is kept until its structure or dtypes
  // change.
  std::shared_ptr<TracedLayer> traced(size_t input_count);

 protected:
  struct Child {
    std::string name;
    LayerPtr layer;
  };

  // `parameters` are its own, in order.
  virtual Symbols express(const Symbols& inputs, const Symbols& parameters) const = 0;
  // Unless this is overridden, the operators of `express` are called one by one.
  virtual Tensors run(const Tensors& inputs);
  virtual bool takes_children() const { return false; }
  virtual bool takes_parameters() const { return false; }
  // What its own parameters are cast to.
  virtual DType parameter_type(DType data) const { return data; }

  void add_parameter(std::string name, ParameterOptions options, std::string saved_name = {});
  NamedParameters own_parameters() const;
  std::vector<Child> children() const;

 private:
  mutable std::mutex mutex_;
  NamedParameters parameters_;
  std::vector<Child> children_;
  uint64_t last_change_ = 0;  // to those two
  std::atomic<bool> is_compiled_{false};
  uint64_t traced_change_ = 0;
  std::map<std::pair<size_t, bool>, std::shared_ptr<TracedLayer>> traces_;
};

// By the name of Gluon's class, in any case, and with its options.
LayerPtr make_layer(std::string_view name, const AttributeMap& options);
// Runs its children in order, each on the outputs of the one before.
LayerPtr make_sequential();
// Runs each child on the inputs, and `join` on all their outputs.
LayerPtr make_concurrent(LayerPtr join);
// Every variable that is not an input becomes a parameter. It starts out compiled.
LayerPtr make_symbol_layer(const Symbol& symbol, std::vector<std::string> input_names);

// The user's forward pass. It gets the layer's own parameters, and calls the children itself.
struct CustomForward {
  std::function<Tensors(const Tensors& inputs, const Tensors& parameters)> on_arrays;
  std::function<Symbols(const Symbols& inputs, const Symbols& parameters)> on_symbols;
};
LayerPtr make_custom_layer(CustomForward forward);

// Each output as a symbol of its own.
Symbols outputs_of(const Symbol& symbol);

}  // namespace moxie::nn
