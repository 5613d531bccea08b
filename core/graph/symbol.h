// Symbols: graphs of operators as users build, load and save them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/attributes.h"
#include "ops/registry.h"

namespace moxie {

struct Node;
using NodePtr = std::shared_ptr<Node>;

// One output of a node.
struct Entry {
  NodePtr node;
  uint32_t index = 0;
  uint32_t version = 0;  // of a variable: how often it has been written. Files keep it.
};

class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::vector<Entry> outputs) : outputs_(std::move(outputs)) {}
  static Symbol variable(std::string name);
  // An operator that still has to be composed with its inputs. A variadic one may lack `num_args`.
  static Symbol atomic(const Operator& op, AttributeMap attributes);
  static Symbol atomic(const OperationPtr& operation);
  static Symbol group(std::span<const Symbol> members);

  const std::vector<Entry>& outputs() const { return outputs_; }
  // The node that all outputs come from, or null if there is no such node.
  Node* head() const;

  // Copying a Symbol shares its nodes; this copies them too.
  Symbol clone() const;

  // For an atomic symbol: names it and connects its inputs, making variables NAME_INPUT for those
  // not given. For any other: replaces arguments, in the shared nodes. `keys` is empty if the
  // arguments are positional. Nothing changes if it throws.
  void compose(const std::string& name, std::span<const Symbol> arguments,
               std::span<const std::string> keys = {});

  // Sets an attribute of the head node. Those that the operator declares take effect.
  void set_attribute(const std::string& key, const std::string& value);

  Symbol output(size_t index) const;
  // Every variable and every visible output of every node.
  Symbol internals() const;
  // The inputs of the output nodes.
  Symbol children() const;

  std::vector<std::string> output_names() const;

 private:
  std::vector<Entry> outputs_;
};

struct Node {
  Node() = default;
  Node(const Node&) = default;
  Node& operator=(const Node&) = default;
  // Not recursive, so that a long chain cannot overflow the stack.
  ~Node();

  std::string name;
  const Operator* op = nullptr;  // null for a variable
  // As text: what the operator declares, annotations (__x__), and anything else a user attached.
  AttributeMap attributes;
  // What `configure` made of the attributes. Null for a variable, and for an operator that does not
  // know the number of its inputs, or its subgraphs, yet.
  OperationPtr operation;
  std::vector<Entry> inputs;
  std::vector<NodePtr> control_dependencies;
  std::vector<Symbol> subgraphs;

  bool is_variable() const { return op == nullptr; }
  size_t output_count() const { return operation ? operation->signature().outputs.size() : 1; }
  size_t visible_output_count() const;
  // "Convolution 'conv1'" or "variable 'data'", for messages.
  std::string describe() const;

  // Parses the attributes. An unknown one is an error that suggests the nearest name, except
  // that, as in MXNet, an operator which declares none lets users attach any.
  void configure();
  // Gives variable inputs the __init__ that the operator declares for them, unless they have one.
  void annotate_inputs();
};

// "fc1_output" or "bn1_mean"; for a variable, its name.
std::string output_name(const Entry& entry);

}  // namespace moxie
