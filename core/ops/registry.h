// The registry: every operator, by name.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ops/operation.h"

namespace moxie {

// One entry of the registry. It lives as long as the process.
class Operator {
 public:
  // An input or attribute, as the ABI describes it.
  struct Argument {
    std::string name;
    std::string type;
    std::string doc;
    const Attribute* attribute = nullptr;  // null for an input
  };

  using Factory = std::function<std::shared_ptr<Operation>()>;
  Operator(Factory make, bool has_own_gradient);

  const std::string& name() const { return declaration_.name_; }
  const std::vector<std::string>& aliases() const { return declaration_.aliases_; }
  const std::string& doc() const { return declaration_.doc_; }
  // Inputs and attributes, in the order of their declaration.
  std::vector<Argument> arguments() const;
  bool has_attributes() const {
    return !declaration_.attributes().empty() || declaration_.unknown_keys_ == UnknownKeys::kIgnore;
  }
  bool has_attribute(std::string_view name) const { return declaration_.has(name); }
  // Whether the attribute `num_args` says how many inputs there are.
  bool is_variadic() const { return declaration_.is_variadic_; }
  size_t subgraph_count() const { return declaration_.subgraphs_.size(); }
  bool is_loss_head() const { return declaration_.is_loss_head_; }
  bool reads_elements() const { return declaration_.reads_elements_; }
  bool reads_destinations() const { return declaration_.reads_destinations_; }
  // As declared; attributes may change it.
  const Signature& signature() const { return declaration_.signature_; }
  bool has_own_gradient() const { return has_own_gradient_; }

  // Parses and checks the attributes. Annotations (__x__) are ignored. Errors name the operator.
  OperationPtr configure(const AttributeMap& attributes, Subgraphs subgraphs = {}) const;

 private:
  Factory make_;
  std::shared_ptr<Operation> prototype_;
  Declaration declaration_;
  bool has_own_gradient_;
};

// By name or alias. The first gives null for an unknown name; the second throws, with a suggestion.
const Operator* find_operator(std::string_view name);
const Operator& operator_named(std::string_view name);

// Both are sorted, and the names include aliases. A list that has been returned never changes.
const std::vector<const Operator*>& all_operators();
const std::vector<std::string>& all_operator_names();

// While the library loads.
void add_operator(Operator::Factory make, bool has_own_gradient);
// Later, on any thread. These replace earlier ones of their kind, and throw for a built-in name.
void add_extension_operators(const std::vector<Operator::Factory>& factories);

// A static object of this type registers an operator, or one for each member of a family:
//   const Register<Dropout> dropout;
//   const Register<Unary> unary{Unary("exp", ...), Unary("log", ...)};
template <class T>
struct Register {
  Register() : Register({T{}}) {}
  Register(std::initializer_list<T> prototypes) {
    for (const T& prototype : prototypes) {
      add_operator([prototype] { return std::make_shared<T>(prototype); },
                   !std::is_same_v<decltype(&T::gradient), decltype(&Operation::gradient)>);
    }
  }
};

}  // namespace moxie
