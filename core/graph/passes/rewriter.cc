#include "graph/passes/rewriter.h"

namespace moxie {

Trace Rewriter::run() && {
  const Tracer::Scope scope(recorder_);
  for (const auto& [value, is_stable] : trace_.slots) {
    values_[value] = recorder_.add_slot(trace_.types[value], is_stable);
  }
  for (int64_t i = 0; i < trace_.random_streams; ++i) {
    values_[trace_.random_key] = recorder_.random_stream().key;
  }
  for (const Trace::Step& step : trace_.steps) {
    if (!rewrite(step)) copy(step);
  }
  for (const Trace::Write& write : trace_.writes) {
    recorder_.write(write.slot, value(write.value), write.phase);
  }
  return std::move(recorder_).finish();
}

void Rewriter::copy(const Trace::Step& step) {
  Values inputs;
  std::vector<TensorType> types;
  for (const int input : step.inputs) inputs.push_back(value(input));
  for (const int output : step.outputs) types.push_back(trace_.types[output]);
  recorder_.set_label(step.label);
  const Values outputs = recorder_.apply(step.primitive, inputs, types);
  for (size_t i = 0; i < outputs.size(); ++i) values_[step.outputs[i]] = outputs[i];
}

}  // namespace moxie
