#include "ops/shortcut.h"

#include "ops/gradient.h"

namespace moxie {

DType storage_type(const Value& activation) {
  const auto* compiling = dynamic_cast<const CompilingTracer*>(&Tracer::current());
  return compiling && activation.dtype() == DType::kFloat32 ? compiling->precision()
                                                            : activation.dtype();
}

GradientRule first_order_only(GradientRule rule, std::function<Values(const Values&)> composite) {
  return [rule = std::move(rule), composite = std::move(composite)](const Backward& backward) {
    const std::vector<Derivation>* const tape = Tracer::current().tape();
    if (!tape) return rule(backward);
    // Each input gets an identity of its own, since two of them may be one Value.
    const Values inputs =
        with_gradient({backward.inputs, backward.inputs,
                       [](const Backward& same) { return same.output_gradients; }});
    const auto first = std::ssize(*tape);
    const Values outputs = composite(inputs);
    const std::vector<Derivation> own(tape->begin() + first, tape->end());
    return backpropagate(own, outputs, backward.output_gradients, inputs, [](const Derivation&) {});
  };
}

}  // namespace moxie
