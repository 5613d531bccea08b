#include "graph/subgraph.h"

#include <map>
#include <mutex>

#include "graph/inference.h"
#include "graph/lowering.h"
#include "ops/subgraph.h"

namespace moxie {
namespace {

// Inference visits a node several times, so its time grows exponentially with this.
constexpr int kMostNesting = 6;

class SymbolSubgraph final : public Subgraph {
 public:
  explicit SymbolSubgraph(const Symbol& symbol) : graph(symbol.clone()) {
    graph.require_composed();
    for (const NodePtr& node : graph.nodes()) {
      if (node->is_variable()) continue;
      for (const auto& inner : node->operation->subgraphs()) {
        depth_ = std::max(depth_, 1 + static_cast<const SymbolSubgraph&>(*inner).depth_);
      }
    }
    MOXIE_REQUIRE(depth_ <= kMostNesting, "expected subgraphs nested at most {} deep, found more",
                  kMostNesting);
    const std::vector<bool> is_weight = find_weights(graph);
    auto next_state = graph.auxiliary_states().begin();
    for (const Node* variable : graph.variables()) {
      Input& input = signature_.inputs.emplace_back(Input{variable->name});
      if (is_weight[graph.entry_id(*variable)]) input.role = InputRole::kWeight;
      if (next_state == graph.auxiliary_states().end() || *next_state != variable) continue;
      input.role = InputRole::kState;
      ++next_state;
    }
    signature_.outputs = graph.symbol().output_names();
    needs_arrays_ = moxie::needs_arrays(graph);
  }

  const Signature& signature() const override { return signature_; }
  bool needs_arrays() const override { return needs_arrays_; }

  void infer(ShapeFacts& shapes) const override { solve(shapes, Shape::unknown(), infer_shapes); }
  void infer(TypeFacts& types) const override { solve(types, DType::kUnknown, infer_types); }

  Values run(Values& inputs) const override {
    Values values(graph.entry_count());
    for (size_t i = 0; i < inputs.size(); ++i) values[input_entry(i)] = inputs[i];
    LoweringObserver nobody;
    Lowered lowered = lower(graph, *types_for(inputs), std::move(values), nobody);
    for (const Lowered::StateUpdate& update : lowered.updates) {
      const auto& variables = graph.variables();
      inputs[std::ranges::find(variables, update.variable) - variables.begin()] = update.value;
    }
    return std::move(lowered.outputs);
  }

  const Graph graph;

 private:
  size_t input_entry(size_t i) const { return graph.entry_id(*graph.variables()[i]); }
  size_t output_entry(size_t i) const { return graph.entry_id(graph.symbol().outputs()[i]); }

  template <class Fact>
  void solve(Facts<Fact>& facts, const Fact& unknown,
             std::vector<Fact> (*solver)(const Graph&, std::vector<Fact>)) const {
    std::vector<Fact> known(graph.entry_count(), unknown);
    for (size_t i = 0; i < facts.output_count(); ++i) {
      if (facts.output(i) != unknown) known[output_entry(i)] = facts.output(i);
    }
    for (size_t i = 0; i < facts.input_count(); ++i) {
      if (facts.input(i) != unknown) known[input_entry(i)] = facts.input(i);
    }
    known = solver(graph, std::move(known));
    for (size_t i = 0; i < facts.input_count(); ++i) facts.set_input(i, known[input_entry(i)]);
    for (size_t i = 0; i < facts.output_count(); ++i) facts.set_output(i, known[output_entry(i)]);
  }

  // The steps of a loop nearly always have the types of the step before.
  std::shared_ptr<const std::vector<TensorType>> types_for(const Values& inputs) const {
    std::unique_lock lock(mutex_);
    auto types = last_types_;
    lock.unlock();
    std::vector<Shape> shapes(graph.entry_count(), Shape::unknown());
    std::vector<DType> dtypes(graph.entry_count(), DType::kUnknown);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (types && (*types)[input_entry(i)] != inputs[i].type()) types = nullptr;
      shapes[input_entry(i)] = inputs[i].shape();
      dtypes[input_entry(i)] = inputs[i].dtype();
    }
    if (types) return types;
    types = std::make_shared<const std::vector<TensorType>>(
        infer_completely(graph, std::move(shapes), std::move(dtypes)));
    lock.lock();
    return last_types_ = types;
  }

  Signature signature_;
  bool needs_arrays_ = false;
  int depth_ = 1;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const std::vector<TensorType>> last_types_;
};

std::string_view subgraph_name_of(const Node& node) {
  const auto found = node.attributes.find("__subgraph_name__");
  return found == node.attributes.end() ? std::string_view() : found->second;
}

}  // namespace

std::shared_ptr<const Subgraph> make_subgraph(const Symbol& symbol) {
  return std::make_shared<const SymbolSubgraph>(symbol);
}

const Graph& graph_of(const Subgraph& subgraph) {
  return static_cast<const SymbolSubgraph&>(subgraph).graph;
}

std::vector<Entry> cut_subgraph(const Symbol& symbol) {
  MOXIE_REQUIRE(!symbol.outputs().empty(), "expected a symbol with an output, found an empty one");
  const std::string_view name = subgraph_name_of(*symbol.outputs()[0].node);
  std::vector<Entry> replaced;
  if (name.empty()) return replaced;
  const Graph graph(symbol);
  std::map<size_t, Entry> variables;
  for (const NodePtr& node : graph.nodes()) {
    if (subgraph_name_of(*node) != name) continue;
    for (Entry& input : node->inputs) {
      if (subgraph_name_of(*input.node) == name) continue;
      const auto [made, is_new] = variables.try_emplace(graph.entry_id(input));
      if (is_new)
        made->second = Symbol::variable(output_name(replaced.emplace_back(input))).outputs()[0];
      input = made->second;
    }
  }
  return replaced;
}

}  // namespace moxie
