#include "graph/symbol.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "base/dismantle.h"
#include "base/text.h"
#include "graph/graph.h"
#include "graph/subgraph.h"

namespace moxie {
namespace {

std::vector<Entry> visible_outputs(const NodePtr& node) {
  std::vector<Entry> entries;
  for (uint32_t i = 0; i < node->visible_output_count(); ++i) entries.push_back({node, i});
  return entries;
}

// Pairs each name with the entry that was given for it, by position or by key.
std::vector<Entry> match_arguments(const std::vector<std::string>& names,
                                   std::span<const Symbol> arguments,
                                   std::span<const std::string> keys) {
  MOXIE_REQUIRE(arguments.size() <= names.size() || !keys.empty(),
                "expected at most {} inputs ({}), found {}", names.size(), fmt::join(names, ", "),
                arguments.size());
  std::vector<Entry> entries(names.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = keys.empty() ? names[i] : keys[i];
    const std::vector<Entry>& outputs = arguments[i].outputs();
    MOXIE_REQUIRE(outputs.size() == 1, "input {}: expected a symbol with one output, found {}",
                  quoted(name), outputs.size());
    if (keys.empty()) {
      entries[i] = outputs[0];
      continue;
    }
    MOXIE_REQUIRE(std::ranges::find(names, name) != names.end(),
                  "unknown input {}, expected one of {}{}", quoted(name), fmt::join(names, ", "),
                  suggest(name, names));
    for (size_t k = 0; k < names.size(); ++k) {
      if (names[k] == name) entries[k] = outputs[0];
    }
  }
  return entries;
}

// Parses the attributes that the operator declares, and leaves users' own ones alone.
OperationPtr reconfigure(const Node& node, Subgraphs subgraphs = {}) {
  AttributeMap declared = node.attributes;
  std::erase_if(declared, [&](const auto& attribute) {
    return !node.op->has_attribute(attribute.first) &&
           !(attribute.first == "num_args" && node.op->is_variadic());
  });
  return node.op->configure(declared, std::move(subgraphs));
}

void connect_inputs(Node& node, std::span<const Symbol> arguments,
                    std::span<const std::string> keys) {
  const Signature& signature = node.operation->signature();
  std::vector<std::string> names;
  for (const Input& input : signature.inputs) names.push_back(input.name);
  node.inputs = match_arguments(names, arguments, keys);
  for (size_t i = 0; i < names.size(); ++i) {
    Entry& input = node.inputs[i];
    if (!input.node) {
      input =
          Symbol::variable(node.name.empty() ? names[i] : node.name + "_" + names[i]).outputs()[0];
      // As in MXNet, a made-up variable inherits the operator's attributes, such as its lr_mult.
      input.node->attributes = node.attributes;
    }
    if (signature.inputs[i].is_state() && input.node->is_variable()) ++input.version;
  }
  node.annotate_inputs();
}

// Nodes are shared, so an argument may already lead to the node that is about to use it.
void require_no_cycle(std::span<const Symbol> arguments,
                      const std::unordered_set<const Node*>& users) {
  const Graph reachable(Symbol::group(arguments));
  for (const NodePtr& node : reachable.nodes()) {
    MOXIE_REQUIRE(!users.contains(node.get()),
                  "{} would become its own input; compose a copy of it", node->describe());
  }
}

void replace_arguments(const Symbol& symbol, std::span<const Symbol> arguments,
                       std::span<const std::string> keys) {
  const Graph graph(symbol);
  const std::vector<Entry> entries = match_arguments(names_of(graph.variables()), arguments, keys);
  std::unordered_map<const Node*, Entry> replacements;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].node) replacements[graph.variables()[i]] = entries[i];
  }
  std::unordered_set<const Node*> users;
  std::vector<Entry*> uses;
  for (const NodePtr& node : graph.nodes()) {
    for (Entry& input : node->inputs) {
      if (!replacements.contains(input.node.get())) continue;
      users.insert(node.get());
      uses.push_back(&input);
    }
  }
  require_no_cycle(arguments, users);
  for (Entry* use : uses) *use = replacements[use->node.get()];
}

}  // namespace

Node::~Node() {
  const auto last_link = [](const NodePtr& node) -> NodePtr* {
    if (!is_sole_owner(node)) return nullptr;
    if (!node->inputs.empty()) return &node->inputs.back().node;
    return node->control_dependencies.empty() ? nullptr : &node->control_dependencies.back();
  };
  const auto drop_last = [](const NodePtr& node) {
    node->inputs.empty() ? node->control_dependencies.pop_back() : node->inputs.pop_back();
  };
  for (Entry& input : inputs) dismantle(std::move(input.node), last_link, drop_last);
  for (NodePtr& node : control_dependencies) dismantle(std::move(node), last_link, drop_last);
}

size_t Node::visible_output_count() const {
  return operation ? operation->signature().visible_outputs() : 1;
}

std::string Node::describe() const {
  return fmt::format("{} {}", op ? op->name() : "variable", quoted(name));
}

void Node::configure() {
  Subgraphs own;
  if (op->subgraph_count() > 0)
    std::ranges::transform(subgraphs, std::back_inserter(own), make_subgraph);
  operation = op->has_attributes() ? op->configure(attributes, std::move(own)) : reconfigure(*this);
}

void Node::annotate_inputs() {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& initializer = operation->signature().inputs[i].initializer;
    Node& input = *inputs[i].node;
    if (input.is_variable() && !initializer.empty())
      input.attributes.emplace("__init__", initializer);
  }
}

std::string output_name(const Entry& entry) {
  const Node& node = *entry.node;
  if (node.is_variable()) return node.name;
  const std::string name =
      node.operation ? node.operation->signature().outputs[entry.index] : "output";
  return node.name.empty() ? name : node.name + "_" + name;
}

Symbol Symbol::variable(std::string name) {
  const auto node = std::make_shared<Node>();
  node->name = std::move(name);
  return Symbol({{node}});
}

Symbol Symbol::atomic(const Operator& op, AttributeMap attributes) {
  const auto node = std::make_shared<Node>();
  node->op = &op;
  node->attributes = std::move(attributes);
  const bool knows_inputs = !op.is_variadic() || node->attributes.contains("num_args");
  if (knows_inputs && op.subgraph_count() == 0) node->configure();
  return Symbol(visible_outputs(node));
}

Symbol Symbol::atomic(const OperationPtr& operation) {
  const auto node = std::make_shared<Node>();
  node->op = &operation->op();
  node->attributes = operation->attributes();
  node->operation = operation;
  for (const auto& each : operation->subgraphs())
    node->subgraphs.push_back(graph_of(*each).symbol());
  return Symbol(visible_outputs(node));
}

Symbol Symbol::group(std::span<const Symbol> members) {
  std::vector<Entry> outputs;
  for (const Symbol& member : members) {
    outputs.insert(outputs.end(), member.outputs_.begin(), member.outputs_.end());
  }
  return Symbol(std::move(outputs));
}

Node* Symbol::head() const {
  const auto is_of_first = [this](const Entry& entry) { return entry.node == outputs_[0].node; };
  return !outputs_.empty() && std::ranges::all_of(outputs_, is_of_first) ? outputs_[0].node.get()
                                                                         : nullptr;
}

Symbol Symbol::clone() const {
  const Graph graph(*this);
  std::vector<NodePtr> copies;
  const auto redirect = [&](NodePtr& node) { node = copies[graph.node_id(*node)]; };
  for (const NodePtr& node : graph.nodes()) {
    const auto copy = std::make_shared<Node>(*node);
    for (Entry& input : copy->inputs) redirect(input.node);
    for (NodePtr& dependency : copy->control_dependencies) redirect(dependency);
    copies.push_back(copy);
  }
  Symbol result = *this;
  for (Entry& output : result.outputs_) redirect(output.node);
  return result;
}

void Symbol::compose(const std::string& name, std::span<const Symbol> arguments,
                     std::span<const std::string> keys) {
  MOXIE_REQUIRE(!outputs_.empty() && !outputs_[0].node->is_variable(),
                "expected a symbol with an operator to compose, found {}",
                outputs_.empty() ? "an empty one" : outputs_[0].node->describe());
  Node* const node = head();
  if (!node || !node->inputs.empty()) {
    replace_arguments(*this, arguments, keys);
    if (node && !name.empty()) node->name = name;
    return;
  }
  // Only a node that something else holds can be among its own arguments.
  if (outputs_[0].node.use_count() > std::ssize(outputs_) ||
      std::ranges::any_of(arguments, [&](const Symbol& argument) { return &argument == this; })) {
    require_no_cycle(arguments, {node});
  }
  Node composed = *node;
  if (!name.empty()) composed.name = name;
  const bool was_configured = composed.operation != nullptr;
  if (!was_configured) {
    if (node->op->is_variadic()) composed.attributes["num_args"] = std::to_string(arguments.size());
    while (composed.subgraphs.size() < node->op->subgraph_count() && !arguments.empty()) {
      MOXIE_REQUIRE(keys.empty(), "{}: expected subgraphs and inputs by position, found names",
                    composed.describe());
      composed.subgraphs.push_back(arguments.front().clone());
      arguments = arguments.subspan(1);
    }
    composed.configure();
  }
  in_context([&] { return composed.describe(); },
             [&] { connect_inputs(composed, arguments, keys); });
  *node = composed;
  if (!was_configured) outputs_ = visible_outputs(outputs_[0].node);
}

void Symbol::set_attribute(const std::string& key, const std::string& value) {
  Node* const node = head();
  MOXIE_REQUIRE(node, "cannot set attribute {} on a group of symbols", quoted(key));
  if (key == "name") {
    node->name = value;
    return;
  }
  Node changed = *node;
  changed.attributes[key] = value;
  if (node->operation && node->op->has_attribute(key)) {
    changed.operation = reconfigure(changed, node->operation->subgraphs());
    const Signature& before = node->operation->signature();
    const Signature& after = changed.operation->signature();
    MOXIE_REQUIRE(after.outputs.size() == before.outputs.size() &&
                      (node->inputs.empty() || after.inputs.size() == before.inputs.size()),
                  "{}: setting {} would change the number of its inputs or outputs",
                  node->describe(), quoted(key));
  }
  node->attributes = std::move(changed.attributes);
  node->operation = std::move(changed.operation);
}

Symbol Symbol::output(size_t index) const {
  MOXIE_REQUIRE(index < outputs_.size(), "expected an output index below {}, found {}",
                outputs_.size(), index);
  return Symbol({outputs_[index]});
}

Symbol Symbol::internals() const {
  const Graph graph(*this);
  std::vector<Entry> entries;
  for (const NodePtr& node : graph.nodes()) {
    for (Entry& entry : visible_outputs(node)) entries.push_back(std::move(entry));
  }
  return Symbol(std::move(entries));
}

Symbol Symbol::children() const {
  std::vector<Entry> entries;
  std::unordered_set<const Node*> seen;
  for (const Entry& output : outputs_) {
    const std::vector<Entry>& inputs = output.node->inputs;
    if (seen.insert(output.node.get()).second)
      entries.insert(entries.end(), inputs.begin(), inputs.end());
  }
  return Symbol(std::move(entries));
}

std::vector<std::string> Symbol::output_names() const {
  std::vector<std::string> names;
  for (const Entry& output : outputs_) names.push_back(output_name(output));
  return names;
}

}  // namespace moxie
