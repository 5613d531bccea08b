#include "formats/symbol_upgrade.h"

#include <fmt/ranges.h>

#include "formats/symbol_json.h"
#include "ops/custom.h"

namespace moxie {
namespace {

// The first versions that did each thing as it is done today.
constexpr int kStoresStates = 900;
constexpr int kStoresInitializers = 904;
constexpr int kCountsArgmaxAxisFromEnd = 905;

// Removes the attributes such as `lr_mult` and `weight_lr_mult`, which no operator declares.
AttributeMap take_hidden_attributes(Node& node) {
  AttributeMap hidden;
  for (const auto& [key, value] : node.attributes) {
    if (!hidden_suffix(key).empty()) hidden.emplace(key, value);
  }
  for (const auto& attribute : hidden) node.attributes.erase(attribute.first);
  return hidden;
}

// `weight_lr_mult` belongs to the input `weight`, if that is a variable.
Node* variable_addressed_by(const Node& node, std::string_view key) {
  const std::string_view name = key.substr(0, key.size() - hidden_suffix(key).size() - 1);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Node& input = *node.inputs[i].node;
    if (node.operation->signature().inputs[i].name == name && input.is_variable()) return &input;
  }
  return nullptr;
}

void place_hidden_attributes(Node& node, const AttributeMap& hidden) {
  for (const auto& [key, value] : hidden) {
    if (Node* const variable = variable_addressed_by(node, key)) {
      variable->attributes[stored_key(hidden_suffix(key))] = value;
    } else {
      node.attributes[stored_key(key)] = value;
    }
  }
}

void require_input_count(const Node& node, bool may_lack_inputs) {
  const std::vector<Input>& expected = node.operation->signature().inputs;
  const size_t found = node.inputs.size();
  if (found == expected.size() || (may_lack_inputs && found < expected.size())) return;
  MOXIE_REQUIRE(!node.op->is_variadic(), "expected {} inputs, as num_args says, found {}",
                expected.size(), found);
  std::vector<std::string> names;
  for (const Input& input : expected) names.push_back(input.name);
  fail("expected {} inputs ({}), found {}", names.size(), fmt::join(names, ", "), found);
}

void add_missing_inputs(Node& node) {
  const std::vector<Input>& expected = node.operation->signature().inputs;
  for (size_t i = node.inputs.size(); i < expected.size(); ++i) {
    const auto variable = std::make_shared<Node>();
    variable->name = node.name.empty() ? expected[i].name : node.name + "_" + expected[i].name;
    variable->attributes = node.attributes;
    node.inputs.push_back({variable});
  }
}

// An axis of -1 used to mean "over everything".
void drop_old_argmax_axis(Node& node) {
  if (node.op->name() != "argmax" && node.op->name() != "argmin") return;
  const auto axis = node.attributes.find("axis");
  if (axis != node.attributes.end() && axis->second == "-1") node.attributes.erase(axis);
}

// A file opens even if the custom operators in it are not registered.
void configure_stored(Node& node) {
  if (node.op->name() != "Custom") return node.configure();
  AttributeMap attributes = node.attributes;
  attributes[kCustomInputCount] = std::to_string(node.inputs.size());
  node.operation = node.op->configure(attributes);
}

}  // namespace

std::string stored_key(std::string_view key) {
  const bool is_hidden = std::ranges::find(kHiddenKeys, key) != kHiddenKeys.end();
  return is_hidden ? fmt::format("__{}__", key) : std::string(key);
}

std::string_view hidden_suffix(std::string_view key) {
  for (const std::string_view hidden : kHiddenKeys) {
    if (key == hidden || (key.ends_with(hidden) && key[key.size() - hidden.size() - 1] == '_')) {
      return hidden;
    }
  }
  return {};
}

void upgrade_shape_annotation(Node& node) {
  const auto found = node.attributes.find("__shape__");
  if (!node.is_variable() || found == node.attributes.end()) return;
  const Shape shape = Shape::from_legacy(parse_shape(found->second));
  found->second = shape.has_rank() ? fmt::format("[{}]", fmt::join(shape, ",")) : "None";
}

void upgrade_and_configure(Node& node, int64_t version) {
  const AttributeMap hidden =
      version < kSymbolVersion ? take_hidden_attributes(node) : AttributeMap{};
  if (node.is_variable()) {
    MOXIE_REQUIRE(node.inputs.empty(), "expected a variable to have no inputs, found {}",
                  node.inputs.size());
    place_hidden_attributes(node, hidden);
    return;
  }
  if (version < kCountsArgmaxAxisFromEnd) drop_old_argmax_axis(node);
  configure_stored(node);
  require_input_count(node, version < kStoresStates && !node.op->is_variadic());
  place_hidden_attributes(node, hidden);
  // A key that found no input is as unknown to the operator as any other.
  if (!hidden.empty()) configure_stored(node);
  add_missing_inputs(node);
  if (version < kStoresInitializers) node.annotate_inputs();
}

}  // namespace moxie
