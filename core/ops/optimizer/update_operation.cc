#include "ops/optimizer/update_operation.h"

#include <fmt/ranges.h>

#include "ops/tensor/common.h"

namespace moxie {
namespace {

template <class Fact>
void match_output(Facts<Fact>& facts, size_t output, size_t first_input, size_t count) {
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t i = first_input; i < first_input + count; ++i) {
      facts.set_input(i, facts.output(output));
      facts.set_output(output, facts.input(i));
    }
  }
}

}  // namespace

UpdateOperation::UpdateOperation(Precision precision, Ports states, Ports shared)
    : precision_(precision), states_(std::move(states)), shared_(std::move(shared)) {
  if (is_mixed()) states_.push_back(kCopy);
}

std::string UpdateOperation::full_name(std::string_view prefix, std::string_view rule) const {
  return fmt::format("{}{}{}", prefix, is_mixed() ? "mp_" : "", rule);
}

std::vector<Input> UpdateOperation::group_inputs(std::string_view suffix) const {
  const auto named = [&](const char* name) { return fmt::format("{}{}", name, suffix); };
  std::vector<Input> inputs = {{named("weight")}, {named("grad")}};
  for (const Port& state : states_) inputs.push_back({named(state.name), InputRole::kState});
  return inputs;
}

void UpdateOperation::declare_one(Declaration& op, std::string_view prefix, std::string_view rule,
                                  std::string doc, std::vector<std::string> aliases) {
  op.name(full_name(prefix, rule), std::move(aliases));
  op.doc(std::move(doc) + (is_mixed() ? kMixedPrecisionDoc : ""));
  op.input("weight", "The weight before the step.");
  op.input("grad", "Its gradient.");
  for (const Port& state : states_) op.input(state.name, state.doc, InputRole::kState);
  for (const Port& port : shared_) op.input(port.name, port.doc);
}

void UpdateOperation::declare_several(Declaration& op, std::string_view prefix,
                                      std::string_view rule, std::string doc) {
  op.name(full_name(prefix, rule));
  op.doc(std::move(doc) + (is_mixed() ? kMixedPrecisionDoc : ""));
  std::vector<std::string> names;
  for (const Input& input : group_inputs("")) names.push_back(input.name);
  std::string inputs = fmt::format("For each weight in turn: {}.", fmt::join(names, ", "));
  for (const Port& port : shared_) inputs += fmt::format(" Then {}: {}", port.name, port.doc);
  op.input_list("data", std::move(inputs));
}

void UpdateOperation::declare_count(Declaration& op, std::string name) {
  const size_t most = (Declaration::kMaxPorts - shared_.size()) / (group_size() + 1);
  op.attribute(std::move(name), count_, "The number of weights.").range(1, most);
}

void UpdateOperation::declare_scale(Declaration& op) {
  op.attribute("rescale_grad", scale_, "The gradient is first multiplied by this.");
}

void UpdateOperation::declare_limit(Declaration& op, std::string name) {
  op.attribute(std::move(name), limit_,
               "The greatest magnitude of an element of the gradient; no limit if negative.");
}

void UpdateOperation::require_one_per_weight(std::string_view attribute, size_t found) const {
  MOXIE_REQUIRE(std::cmp_equal(found, count_),
                "attribute '{}': expected a number for each of {} weights, found {}", attribute,
                count_, found);
}

void UpdateOperation::configure(Signature& signature) {
  const bool has_list = signature.inputs.size() == 1;
  if (!has_list) return;
  signature = {};
  for (int i = 0; i < count_; ++i) {
    std::ranges::move(group_inputs(fmt::format("_{}", i)), std::back_inserter(signature.inputs));
    signature.outputs.push_back(count_ == 1 ? "output" : fmt::format("output{}", i));
  }
  for (const Port& port : shared_) signature.inputs.push_back({port.name});
}

void UpdateOperation::infer_shapes(ShapeFacts& shapes) const {
  for (int i = 0; i < count_; ++i) match_output(shapes, i, i * group_size(), group_size());
}

void UpdateOperation::infer_types(TypeFacts& types) const {
  const size_t own = is_mixed() ? 2 : group_size();
  for (size_t i = 0; i < types.input_count(); ++i) {
    const size_t weight = i / group_size();
    const bool is_shared = std::cmp_greater_equal(weight, count_);
    if (is_shared || i % group_size() >= own) {
      types.set_input(i, DType::kFloat32);
    } else if (i % group_size() == 0) {
      match_output(types, weight, i, own);
    }
  }
}

Values UpdateOperation::compute(Inputs& in) const {
  const std::span<Value> all(in);
  Values outputs;
  for (int i = 0; i < count_; ++i) {
    const std::span group = all.subspan(i * group_size(), group_size());
    require_floating(group[0]);
    const Values results =
        step(i, {group[0], group[1], group.subspan(2)}, all.last(shared_.size()));
    outputs.push_back(results[0]);
    std::copy(results.begin() + 1, results.end(), group.begin() + 2);
  }
  return outputs;
}

Operands UpdateOperation::widened(const Operands& group) const {
  if (!is_mixed()) return group;
  return {group.state.back(), cast(group.gradient, DType::kFloat32),
          group.state.first(group.state.size() - 1)};
}

Values UpdateOperation::narrowed(Values results, const Operands& group) const {
  if (!is_mixed()) return results;
  results.push_back(results[0]);
  results[0] = cast(results[0], group.weight.dtype());
  return results;
}

Values UpdateOperation::fused(const Operands& group,
                              FunctionRef<Values(const Operands&)> rule) const {
  return fuse([&] { return narrowed(rule(widened(group)), group); });
}

}  // namespace moxie
