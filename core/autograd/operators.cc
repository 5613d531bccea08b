#include "autograd/operators.h"

#include "graph/gradient.h"
#include "ops/eager.h"
#include "ops/eager_tracer.h"
#include "ops/primitives/movement.h"
#include "ops/registry.h"

namespace moxie::autograd {
namespace {

// The primitives that one operator applied, with the Values that their gradient rules need.
class OperatorCall final : public Call {
 public:
  OperatorCall(OperationPtr operation, Recording recording)
      : operation_(std::move(operation)), recording_(std::move(recording)) {}

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const BackwardOptions& options) override {
    return in_context(
        [&] { return operation_ ? operation_->op().name() + " (backward)" : "a view"; },
        [&] { return differentiate(gradients, needed, options); });
  }

 private:
  // The gradient is itself a call, on this one's inputs and the gradients that arrived. Its tape
  // starts with this one's, which leads from those inputs to whatever the rules have saved.
  std::vector<Tracked> differentiate(std::span<const Tracked> gradients,
                                     const std::vector<bool>& needed,
                                     const BackwardOptions& options) const {
    Recording next{recording_.device, recording_.inputs};
    std::vector<Tracked> sources;
    for (const Origin& origin : inputs) sources.push_back({{}, origin});
    Values arrived;
    for (const Tracked& gradient : gradients) {
      arrived.push_back(gradient.array.is_none() ? Value() : EagerTracer::wrap(gradient.array));
      if (!arrived.back()) continue;
      next.inputs.push_back(arrived.back());
      sources.push_back(gradient);
    }
    Values targets;
    for (size_t i = 0; i < needed.size(); ++i) {
      if (needed[i]) targets.push_back(recording_.inputs[i]);
    }

    if (options.create_graph) {
      next.tape = recording_.tape;
      for (Derivation& derivation : next.tape) derivation.is_source = false;
    }
    EagerTracer tracer(next.device, options.is_training,
                       options.create_graph ? &next.tape : nullptr);
    const Tracer::Scope scope(tracer);
    next.outputs = backpropagate(recording_.tape, recording_.outputs, arrived, targets,
                                 [](const Derivation&) {});
    std::vector<Tracked> results;
    for (const Value& gradient : next.outputs) results.push_back({tracer.release(gradient)});
    if (options.create_graph)
      record(std::make_shared<OperatorCall>(operation_, std::move(next)), sources, results);
    return results;
  }

  OperationPtr operation_;  // which the rules may refer to
  Recording recording_;
};

}  // namespace

void invoke(const OperationPtr& operation, std::span<const Tracked> inputs,
            std::vector<Tracked>& outputs) {
  const bool records = in_context([&] { return operation->op().name(); },
                                  [&] { return should_record(inputs, outputs); });
  Recording recording;
  std::vector<Array> results = arrays_in(outputs);
  moxie::invoke(*operation, arrays_in(inputs), results, mode().is_training,
                records ? &recording : nullptr);
  outputs.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) outputs[i].array = std::move(results[i]);
  if (records)
    record(std::make_shared<OperatorCall>(operation, std::move(recording)), inputs, outputs);
}

Tracked track_view(const Tracked& whole, const Array& view) {
  Tracked result{view};
  if (!should_record({&whole, 1})) return result;
  Recording recording{view.device(), {EagerTracer::wrap(whole.array)}};
  EagerTracer tracer(view.device(), false, &recording.tape);
  const Tracer::Scope scope(tracer);
  const int64_t first = (view.byte_offset() - whole.array.byte_offset()) / size_of(view.dtype());
  const Value flat = reshape(recording.inputs[0], {whole.array.shape().count()});
  recording.outputs = {reshape(slice_axis(flat, 0, first, view.shape().count()), view.shape())};
  record(std::make_shared<OperatorCall>(nullptr, std::move(recording)), {&whole, 1}, {&result, 1});
  return result;
}

}  // namespace moxie::autograd
