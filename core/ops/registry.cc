#include "ops/registry.h"

#include <deque>
#include <ranges>

#include "base/process.h"
#include "base/text.h"

namespace moxie {
namespace {

struct Index {
  std::map<std::string, const Operator*, std::less<>> by_name;
  std::vector<const Operator*> sorted;
  std::vector<std::string> names;

  void add(const Operator& op) {
    if (const auto old = by_name.find(op.name()); old != by_name.end()) {
      std::erase(sorted, old->second);
    }
    sorted.insert(std::ranges::upper_bound(sorted, op.name(), {}, &Operator::name), &op);
    std::vector<std::string> own = op.aliases();
    own.push_back(op.name());
    for (const std::string& name : own) {
      if (!by_name.insert_or_assign(name, &op).second) continue;
      names.insert(std::ranges::upper_bound(names, name), name);
    }
  }
};

// Readers take no lock: an extension gets a new Index, and the old ones stay.
struct Registry {
  std::deque<Operator> operators;
  std::deque<Index> indices = std::deque<Index>(1);
  std::atomic<const Index*> latest{&indices.front()};
  ProcessMutex mutex;
};

const Index& latest_index() { return *immortal<Registry>().latest; }

void expand_variadic_input(Signature& signature, const AttributeMap& attributes) {
  const auto found = attributes.find("num_args");
  MOXIE_REQUIRE(found != attributes.end(), "the required attribute 'num_args' is missing");
  const int64_t count = parse_integer(found->second).value_or(0);
  MOXIE_REQUIRE(count >= 1 && count <= Declaration::kMaxPorts,
                "attribute 'num_args': expected from 1 to {} inputs, found {}",
                Declaration::kMaxPorts, quoted(found->second));
  signature.inputs.pop_back();
  for (int64_t i = 0; i < count; ++i) signature.inputs.push_back({fmt::format("arg{}", i)});
}

}  // namespace

Operator::Operator(Factory make, bool has_own_gradient)
    : make_(std::move(make)),
      prototype_(make_()),
      declaration_(prototype_.get()),
      has_own_gradient_(has_own_gradient) {
  prototype_->declare(declaration_);
}

std::vector<Operator::Argument> Operator::arguments() const {
  std::vector<Argument> arguments;
  for (const Attribute& attribute : declaration_.attributes()) {
    arguments.push_back(
        {attribute.name(), attribute.type_description(), attribute.doc(), &attribute});
  }
  const std::vector<Input>& inputs = declaration_.signature_.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [doc, position] = declaration_.input_descriptions_[i];
    const bool is_list = declaration_.ends_with_list_ && i + 1 == inputs.size();
    arguments.insert(arguments.begin() + position,
                     {inputs[i].name, is_list ? "NDArray-or-Symbol[]" : "NDArray-or-Symbol", doc});
  }
  for (const auto& [name, doc] : std::views::reverse(declaration_.subgraphs_)) {
    arguments.insert(arguments.begin(), {name, "Symbol", doc});
  }
  return arguments;
}

OperationPtr Operator::configure(const AttributeMap& attributes, Subgraphs subgraphs) const {
  const auto parse = [&] {
    MOXIE_REQUIRE(subgraphs.size() == subgraph_count(),
                  "expected {} subgraphs, which only a symbol can have, found {}", subgraph_count(),
                  subgraphs.size());
    const std::shared_ptr<Operation> operation = make_();
    operation->op_ = this;
    operation->attributes_ = attributes;
    operation->subgraphs_ = std::move(subgraphs);
    operation->signature_ = declaration_.signature_;
    if (is_variadic()) expand_variadic_input(operation->signature_, attributes);
    const UnknownKeys unknown = declaration_.unknown_keys_;
    if (is_variadic() && !has_attribute("num_args")) {
      AttributeMap declared = attributes;
      declared.erase("num_args");
      declaration_.parse(declared, operation.get(), unknown);
    } else {
      declaration_.parse(attributes, operation.get(), unknown);
    }
    operation->configure(operation->signature_);
    return operation;
  };
  return in_context([&] { return name(); }, parse);
}

void add_operator(Operator::Factory make, bool has_own_gradient) {
  auto& registry = immortal<Registry>();
  registry.indices.front().add(registry.operators.emplace_back(std::move(make), has_own_gradient));
}

void add_extension_operators(const std::vector<Operator::Factory>& factories) {
  auto& registry = immortal<Registry>();
  const std::lock_guard lock(registry.mutex);
  Index index = *registry.latest;
  for (const Operator::Factory& make : factories) {
    const Operator& op = registry.operators.emplace_back(make, false);
    MOXIE_REQUIRE(!registry.indices.front().by_name.contains(op.name()),
                  "expected a new name for an operator, found {}, which is built in",
                  quoted(op.name()));
    index.add(op);
  }
  registry.latest = &registry.indices.emplace_back(std::move(index));
}

const Operator* find_operator(std::string_view name) {
  const auto& by_name = latest_index().by_name;
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const Operator& operator_named(std::string_view name) {
  const Operator* op = find_operator(name);
  MOXIE_REQUIRE(op, "operator {} is unknown or not implemented{}", quoted(name),
                suggest(name, all_operator_names()));
  return *op;
}

const std::vector<const Operator*>& all_operators() { return latest_index().sorted; }

const std::vector<std::string>& all_operator_names() { return latest_index().names; }

}  // namespace moxie
