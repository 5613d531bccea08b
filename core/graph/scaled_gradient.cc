#include "graph/scaled_gradient.h"

#include "graph/trace.h"
#include "ops/host_call.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

Values rescaled(Values gradients, Function function, const Value& scale) {
  for (Value& gradient : gradients) {
    if (!gradient || !is_floating(gradient.dtype())) continue;
    const DType wide = compute_type(gradient.dtype());
    gradient = fuse_one([&] {
      return cast(map(function, {cast(gradient, wide), cast(scale, wide)}), gradient.dtype());
    });
  }
  return gradients;
}

}  // namespace

Values backpropagate_scaled(const Value& scale, std::vector<Derivation> tape, const Values& heads,
                            const Values& head_gradients, const Values& targets,
                            FunctionRef<void(const Derivation&)> announce) {
  const auto& recorder = dynamic_cast<const Recorder&>(Tracer::current());
  for (Derivation& derivation : tape) {
    // The results of all other rules are in proportion to the gradients that arrive.
    const Primitive* const origin = recorder.origin_of(derivation.outputs[0]);
    if (!derivation.is_source && !(origin && origin->as<HostCall>())) continue;
    derivation.rule = [&scale, rule = std::move(derivation.rule)](const Backward& backward) {
      const Values arrived = rescaled(backward.output_gradients, Function::kDivide, scale);
      return rescaled(rule({backward.inputs, backward.outputs, arrived, backward.needed}),
                      Function::kMultiply, scale);
    };
  }
  const Values seeds = rescaled(head_gradients, Function::kMultiply, scale);
  return rescaled(backpropagate(tape, heads, seeds, targets, announce), Function::kDivide, scale);
}

}  // namespace moxie
