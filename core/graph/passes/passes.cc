#include "graph/passes/passes.h"

#include <numeric>
#include <ranges>

#include "ops/host_call.h"

namespace moxie {

void optimize(Trace& trace) {
  const DType precision = trace.precision;
  remove_dead_steps(trace);
  for (const auto pass : {fold_into_linear, use_integer_products, fuse_elementwise}) {
    pass(trace);
    remove_dead_steps(trace);
  }
  if (precision != DType::kFloat32) narrow_activations(trace, precision);
  fuse_activations(trace);
  remove_dead_steps(trace);
  fuse_quantizing(trace);
  hoist_urgent_calls(trace);
}

void remove_dead_steps(Trace& trace) {
  std::vector<int> original(trace.types.size());
  std::iota(original.begin(), original.end(), 0);
  for (Trace::Step& step : trace.steps) {
    for (int& input : step.inputs) input = original[input];
    if (step.primitive->as<prim::Reshape>() &&
        trace.types[step.inputs[0]] == trace.types[step.outputs[0]]) {
      original[step.outputs[0]] = step.inputs[0];
    }
  }

  std::vector<bool> is_live(trace.types.size());
  for (Trace::Write& write : trace.writes) is_live[write.value = original[write.value]] = true;
  for (Trace::Step& step : std::views::reverse(trace.steps)) {
    const auto is_used = [&](int output) { return bool{is_live[output]}; };
    if (std::ranges::none_of(step.outputs, is_used) && !must_run(*step.primitive)) {
      step.primitive = nullptr;
      continue;
    }
    for (const int input : step.inputs) is_live[input] = true;
  }
  std::erase_if(trace.steps, [](const Trace::Step& step) { return !step.primitive; });
}

}  // namespace moxie
