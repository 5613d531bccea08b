// Running layers on symbols, and running the symbols that come of it.
#pragma once

#include <unordered_map>

#include "graph/graph.h"
#include "train/layers/layer.h"

namespace moxie::autograd {
class CachedOp;
}  // namespace moxie::autograd

namespace moxie::nn {

// Names the variables and nodes of a forward pass on symbols. It is the thread's current one while
// it lives, because the pass goes through users' code and comes back.
class Tracing {
 public:
  // Structural variables are named as the root's parameters. Lasting ones are for symbols that
  // users build from several layers: a parameter keeps its variable, whose name no other has.
  enum class Variables : uint8_t { kStructural, kLasting };

  Tracing(const Layer& root, Variables kind);
  // With the caller's symbols, one for each of the root's parameters.
  Tracing(const Layer& root, const std::string& prefix, const Symbols& variables);
  Tracing(const Tracing&) = delete;
  ~Tracing();
  static Tracing* current();

  // Throws unless the parameter lies below the root.
  Symbol variable(const NamedParameter& parameter) const;
  Symbols inside(const Layer& layer, FunctionRef<Symbols()> express);
  // `name` after the path of the layer that is being expressed, with a number if it is taken.
  std::string node_name(const std::string& name);

 private:
  Tracing* outer_;
  std::unordered_map<const Parameter*, Symbol> variables_;
  std::unordered_map<const Layer*, std::string> paths_;
  std::unordered_map<std::string, int> name_counts_;
  std::string path_;
};

// Adds an operator to the current Tracing.
Symbol call(std::string_view op, const Symbols& inputs, AttributeMap attributes = {});

// A layer as one symbol. Its inputs are named data, or else data0, data1 and so on.
class TracedLayer {
 public:
  TracedLayer(Layer& layer, size_t input_count);

  const Graph& graph() const { return graph_; }
  // Infers the shapes that parameters wait for, and so gives them their first values.
  void settle(const Tensors& inputs) const;
  Tensors run_eagerly(const Tensors& inputs) const;
  Tensors run_compiled(const Tensors& inputs) const;

 private:
  Tensors operands(const Tensors& inputs) const;

  NamedParameters parameters_;
  Graph graph_;
  std::shared_ptr<autograd::CachedOp> compiled_;
  std::vector<size_t> sources_;  // of each variable: a place in the inputs and then the parameters
};

}  // namespace moxie::nn
