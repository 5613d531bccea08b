#include "ops/gradient.h"

#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "ops/primitives/elementwise.h"

namespace moxie {

Values backpropagate(std::span<const Derivation> tape, const Values& heads,
                     const Values& head_gradients, const Values& targets,
                     FunctionRef<void(const Derivation&)> announce) {
  // Has a place for exactly the Values that depend on a target.
  std::unordered_map<const Value::Body*, Value> gradients;
  const auto is_needed = [&](const Value& value) { return gradients.contains(value.body()); };
  for (const Value& target : targets) gradients[target.body()];
  for (const Derivation& derivation : tape) {
    if (std::ranges::none_of(derivation.inputs, is_needed)) continue;
    for (const Value& output : derivation.outputs) gradients[output.body()];
  }

  const auto accumulate = [&](const Value& value, const Value& part) {
    if (!part || !is_needed(value)) return;
    MOXIE_REQUIRE(part.type() == value.type(), "expected a gradient of {}, found {}", value.type(),
                  part.type());
    Value& total = gradients[value.body()];
    total = total ? total + part : part;
  };
  for (size_t i = 0; i < heads.size(); ++i) accumulate(heads[i], head_gradients[i]);

  for (const Derivation& derivation : std::views::reverse(tape)) {
    if (std::ranges::none_of(derivation.inputs, is_needed)) continue;
    Values arrived;
    for (const Value& output : derivation.outputs) arrived.push_back(gradients[output.body()]);
    const auto is_present = [](const Value& value) { return static_cast<bool>(value); };
    if (!derivation.is_source && std::ranges::none_of(arrived, is_present)) continue;
    std::vector<bool> needed;
    for (const Value& input : derivation.inputs) needed.push_back(is_needed(input));
    announce(derivation);
    const Values parts = derivation.rule({derivation.inputs, derivation.outputs, arrived, needed});
    for (size_t i = 0; i < std::min(parts.size(), needed.size()); ++i) {
      accumulate(derivation.inputs[i], parts[i]);
    }
  }

  Values results;
  for (const Value& target : targets) {
    const Value& gradient = gradients[target.body()];
    results.push_back(gradient ? gradient : full(target.type(), 0));
  }
  return results;
}

}  // namespace moxie
