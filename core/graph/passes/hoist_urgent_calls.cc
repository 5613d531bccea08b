#include <algorithm>

#include "graph/passes/passes.h"
#include "ops/host_call.h"

namespace moxie {

void hoist_urgent_calls(Trace& trace) {
  for (auto step = trace.steps.begin(); step != trace.steps.end(); ++step) {
    const auto* call = step->primitive->as<HostCall>();
    if (!call || !call->is_urgent) continue;
    const auto is_needed_first = [&](const Trace::Step& earlier) {
      return std::ranges::find_first_of(earlier.outputs, step->inputs) != earlier.outputs.end();
    };
    const auto place =
        std::find_if(std::make_reverse_iterator(step), trace.steps.rend(), is_needed_first).base();
    std::rotate(place, step, step + 1);
  }
}

}  // namespace moxie
