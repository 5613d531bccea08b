#include "graph/partition.h"

#include <map>
#include <ranges>
#include <set>

namespace moxie {
namespace {

using NodeSet = std::set<const Node*>;

// One view of the graph, which is valid until a part is replaced.
class Cutter {
 public:
  explicit Cutter(const Symbol& symbol) : graph_(symbol) {
    for (const NodePtr& node : graph_.nodes()) {
      for (const Entry& input : node->inputs) users_[input.node.get()].push_back(node.get());
    }
  }

  // Empty if the node starts none.
  NodeSet grow(const Node& seed, NodeSet free, Partitioner& partitioner) {
    while (partitioner.starts(seed)) {
      NodeSet members{&seed};
      for (std::vector<const Node*> open{&seed}; !open.empty();) {
        const Node& member = *open.back();
        open.pop_back();
        const auto consider = [&](const Node* other, bool is_input) {
          if (!free.contains(other) || members.contains(other)) return;
          if (!partitioner.extends(member, *other, is_input)) return;
          members.insert(open.emplace_back(other));
        };
        for (const Entry& input : member.inputs) consider(input.node.get(), true);
        for (const Node* user : users_[&member]) consider(user, false);
      }
      const auto [first, last] = detour(members);
      if (!last) return filtered(members, partitioner);
      free.erase(last == &seed ? first : last);
    }
    return {};
  }

  // Says whether the partitioner took the part.
  bool replace(Symbol& symbol, const NodeSet& members, Partitioner& partitioner,
               bool shares_inputs) const {
    std::map<size_t, uint32_t> outputs;  // by entry
    const auto for_each_outer_use = [&](std::vector<Entry>& heads, const auto& use) {
      for (const NodePtr& node : graph_.nodes()) {
        if (!members.contains(node.get())) std::ranges::for_each(node->inputs, use);
      }
      std::ranges::for_each(heads, use);
    };
    std::vector<Entry> heads = symbol.outputs();
    for_each_outer_use(heads, [&](const Entry& entry) {
      if (members.contains(entry.node.get())) outputs[graph_.entry_id(entry)];
    });

    std::map<const Node*, Entry> sources;  // by variable
    const Graph part(copy_of(members, shares_inputs, outputs, sources));
    std::vector<Entry> inputs;
    for (const Node* variable : part.variables()) inputs.push_back(sources[variable]);
    const NodePtr node = partitioner.replace(part.symbol(), inputs);
    if (!node) return false;
    node->inputs = std::move(inputs);
    for_each_outer_use(heads, [&](Entry& entry) {
      if (members.contains(entry.node.get())) entry = {node, outputs[graph_.entry_id(entry)]};
    });
    symbol = Symbol(std::move(heads));
    return true;
  }

 private:
  // Two members between which there is a path through another node, which would become a cycle.
  std::pair<const Node*, const Node*> detour(const NodeSet& members) const {
    std::map<const Node*, const Node*> left_from;
    for (const NodePtr& node : graph_.nodes()) {
      for (const Entry& input : node->inputs) {
        const Node* const source = input.node.get();
        const auto outside = left_from.find(source);
        if (members.contains(node.get())) {
          if (outside != left_from.end()) return {outside->second, node.get()};
        } else if (members.contains(source) || outside != left_from.end()) {
          left_from[node.get()] = members.contains(source) ? source : outside->second;
        }
      }
    }
    return {};
  }

  NodeSet filtered(const NodeSet& members, Partitioner& partitioner) const {
    std::vector<const Node*> ordered(members.begin(), members.end());
    std::ranges::sort(ordered, {}, [&](const Node* node) { return graph_.node_id(*node); });
    ordered = partitioner.filter(std::move(ordered));
    const NodeSet kept(ordered.begin(), ordered.end());
    MOXIE_REQUIRE(std::ranges::includes(members, kept) && !detour(kept).first,
                  "expected Filter to keep candidates that can be one subgraph");
    return kept;
  }

  // Numbers the outputs on the way.
  Symbol copy_of(const NodeSet& members, bool shares_inputs, std::map<size_t, uint32_t>& outputs,
                 std::map<const Node*, Entry>& sources) const {
    std::map<const Node*, NodePtr> copies;
    std::map<size_t, std::vector<Entry>> variables;  // by entry
    std::vector<Entry> heads;
    for (const NodePtr& node : graph_.nodes()) {
      if (!members.contains(node.get())) continue;
      const NodePtr copy = copies[node.get()] = std::make_shared<Node>(*node);
      copy->control_dependencies.clear();
      for (Entry& input : copy->inputs) {
        if (members.contains(input.node.get())) {
          input.node = copies[input.node.get()];
          continue;
        }
        std::vector<Entry>& made = variables[graph_.entry_id(input)];
        if (made.empty() || !shares_inputs) {
          const std::string suffix = shares_inputs ? "" : std::to_string(made.size());
          made.push_back(Symbol::variable(output_name(input) + suffix).outputs()[0]);
          sources[made.back().node.get()] = input;
        }
        input = made.back();
      }
      for (uint32_t i = 0; i < node->output_count(); ++i) {
        const auto output = outputs.find(graph_.entry_id(*node, i));
        if (output == outputs.end()) continue;
        output->second = heads.size();
        heads.push_back({copy, i});
      }
    }
    return Symbol(std::move(heads));
  }

  Graph graph_;
  std::map<const Node*, std::vector<const Node*>> users_;
};

}  // namespace

void partition(Symbol& symbol, Partitioner& partitioner, bool shares_inputs) {
  const std::vector<NodePtr> nodes = Graph(symbol).nodes();
  NodeSet free;
  for (const NodePtr& node : nodes) {
    if (!node->is_variable()) free.insert(node.get());
  }
  Cutter cutter(symbol);
  for (const NodePtr& seed : nodes) {
    if (!free.contains(seed.get())) continue;
    const NodeSet members = cutter.grow(*seed, free, partitioner);
    for (const Node* member : members) free.erase(member);
    if (members.empty() || !cutter.replace(symbol, members, partitioner, shares_inputs)) continue;
    cutter = Cutter(symbol);
  }
}

}  // namespace moxie
