#include "executor/monitor.h"

#include "ops/host_call.h"

namespace moxie {
namespace {

struct Tap : HostCall {
  Monitor::Subject subject{};

  void run(Site& state, const Device& /*device*/, std::span<const Array> inputs,
           std::span<const Array> /*outputs*/) const override {
    static_cast<const Monitor*>(state.get())->show(subject, inputs[0]);
  }
};

}  // namespace

std::vector<Monitor::Subject> subjects_of(const Node& node, Monitor::Scope scope) {
  using Kind = Monitor::Subject::Kind;
  std::vector<Monitor::Subject> subjects;
  if (scope == Monitor::Scope::kNothing) return subjects;
  const Signature& signature = node.operation->signature();
  for (size_t i = 0; scope == Monitor::Scope::kInputsAndOutputs && i < node.inputs.size(); ++i) {
    const Node& source = *node.inputs[i].node;
    if (source.is_variable()) subjects.push_back({Kind::kVariable, source.name, node.op, i});
    subjects.push_back({Kind::kInput, node.name + "_" + signature.inputs[i].name, node.op, i});
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    subjects.push_back({i < signature.visible_outputs() ? Kind::kOutput : Kind::kHiddenOutput,
                        node.name + "_" + signature.outputs[i], node.op, node.inputs.size() + i});
  }
  return subjects;
}

void tap(Monitor::Subject subject, const Value& value) {
  Tap call;
  call.subject = std::move(subject);
  Tracer::current().apply(share(std::move(call)), {&value, 1}, {});
}

}  // namespace moxie
