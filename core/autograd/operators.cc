#include "autograd/operators.h"

#include "ops/eager_tracer.h"
#include "ops/gradient.h"
#include "ops/primitives/movement.h"
#include "ops/registry.h"
#include "ops/sparse/form.h"

namespace moxie::autograd {
namespace {

Symbol apply_symbol(const Operator& op, const AttributeMap& attributes, const std::string& name,
                    std::span<const Symbol> operands) {
  Symbol symbol = Symbol::atomic(op, attributes);
  symbol.compose(name, operands);
  return symbol;
}

Symbol apply_symbol(const OperationPtr& operation, const std::string& name,
                    std::span<const Symbol> operands) {
  Symbol symbol = Symbol::atomic(operation);
  symbol.compose(name, operands);
  return symbol;
}

class OperatorCall final : public RecordedCall {
 public:
  OperatorCall(const OperationPtr& operation, Recording recording)
      : RecordedCall(std::move(recording), operation, operation->op().name()),
        operation_(operation) {}

  Symbol express(const std::string& name, std::span<const Symbol> operands) const override {
    return apply_symbol(operation_, name, operands);
  }

 private:
  OperationPtr operation_;
};

// One that the operator's sparse form did.
class SparseFormCall final : public Call {
 public:
  SparseFormCall(OperationPtr operation, std::vector<Array> operands)
      : operation_(std::move(operation)), operands_(std::move(operands)) {}

  bool takes_sparse_gradients() const override { return true; }

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const BackwardOptions& options) override {
    if (options.create_graph) return dense_backward(gradients, needed, options);
    const Array& arriving = gradients[0].array;
    const SparseForm& form = *sparse_form_of(operation_->op());
    std::vector<Tracked> results;
    for (size_t i = 0; i < needed.size(); ++i) {
      if (!needed[i]) continue;
      const Array found =
          arriving.is_none()
              ? zeros_stored_as(operands_[i].storage_type(), operands_[i].type())
              : in_context([&] { return operation_->op().name() + " (backward)"; },
                           [&] { return form.gradient(*operation_, operands_, i, arriving); });
      if (found.is_none()) return dense_backward(gradients, needed, options);
      results.push_back({found});
    }
    return results;
  }

  Symbol express(const std::string& name, std::span<const Symbol> operands) const override {
    return apply_symbol(operation_, name, operands);
  }

 private:
  std::vector<Tracked> dense_backward(std::span<const Tracked> gradients,
                                      const std::vector<bool>& needed,
                                      const BackwardOptions& options) const {
    std::vector<Array> dense;
    for (const Array& operand : operands_) {
      dense.push_back(stored_as(operand, StorageType::kDense));
      // The first run has updated it already.
      const bool is_state = operation_->signature().inputs[dense.size() - 1].is_state();
      if (is_state) dense.back() = dense.back().clone(operand.device());
    }
    Recording recording;
    std::vector<Array> outputs;
    invoke_dense(*operation_, dense, outputs, options.is_training, &recording);
    OperatorCall again(operation_, std::move(recording));
    again.inputs = inputs;
    std::vector<Tracked> arrived(gradients.begin(), gradients.end());
    make_dense(arrived);
    return again.backward(arrived, needed, options);
  }

  OperationPtr operation_;
  std::vector<Array> operands_;
};

// A run of elements in another shape.
class ViewCall final : public RecordedCall {
 public:
  ViewCall(Recording recording, int64_t first, const Shape& shape)
      : RecordedCall(std::move(recording), nullptr, "a view"), first_(first), shape_(shape) {}

  Symbol express(const std::string& name, std::span<const Symbol> operands) const override {
    const Operator& reshape = operator_named("Reshape");
    const Symbol flat = apply_symbol(reshape, {{"shape", "-1"}}, name + "_flat", operands);
    const AttributeMap range = {{"begin", std::to_string(first_)},
                                {"end", std::to_string(first_ + shape_.count())}};
    const Symbol run = apply_symbol(operator_named("slice"), range, name + "_run", {&flat, 1});
    return apply_symbol(reshape, {{"shape", fmt::to_string(shape_)}}, name, {&run, 1});
  }

 private:
  int64_t first_;
  Shape shape_;
};

}  // namespace

std::vector<Tracked> RecordedCall::backward(std::span<const Tracked> gradients,
                                            const std::vector<bool>& needed,
                                            const BackwardOptions& options) {
  return in_context([&] { return fmt::format("{} (backward)", name_); },
                    [&] { return differentiate(gradients, needed, options); });
}

// The gradient is itself a call, on this one's inputs and the gradients that arrived. Its tape
// starts with this one's, which leads from those inputs to whatever the rules have saved.
std::vector<Tracked> RecordedCall::differentiate(std::span<const Tracked> gradients,
                                                 const std::vector<bool>& needed,
                                                 const BackwardOptions& options) const {
  Recording next{recording_.device, recording_.inputs};
  std::vector<Tracked> sources;
  for (const Origin& origin : inputs) sources.push_back({{}, origin});
  Values arrived;
  for (const Tracked& gradient : gradients) {
    arrived.push_back(gradient.array.is_none()
                          ? Value()
                          : EagerTracer::wrap(gradient.array.reachable_from(next.device)));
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
  EagerTracer tracer(next.device, options.is_training, options.create_graph ? &next.tape : nullptr);
  const Tracer::Scope scope(tracer);
  next.outputs = backpropagate(recording_.tape, recording_.outputs, arrived, targets,
                               [](const Derivation&) {});
  std::vector<Tracked> results;
  for (const Value& gradient : next.outputs) results.push_back({tracer.release(gradient)});
  if (options.create_graph)
    record(std::make_shared<RecordedCall>(std::move(next), owner_, name_), sources, results);
  return results;
}

void invoke(const OperationPtr& operation, std::span<const Tracked> inputs,
            std::vector<Tracked>& outputs) {
  const bool records = in_context([&] { return operation->op().name(); },
                                  [&] { return should_record(inputs, outputs); });
  Recording recording;
  std::vector<Array> results = arrays_in(outputs);
  moxie::invoke(*operation, arrays_in(inputs), results, mode().is_training,
                records ? &recording : nullptr);
  for (size_t i = 0; i < results.size(); ++i) {
    if (i < outputs.size()) {
      outputs[i].array = std::move(results[i]);
    } else {
      outputs.push_back({std::move(results[i])});
    }
  }
  if (recording.is_sparse) {
    record(std::make_shared<SparseFormCall>(operation, arrays_in(inputs)), inputs, outputs);
  } else if (records) {
    record(std::make_shared<OperatorCall>(operation, std::move(recording)), inputs, outputs);
  }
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
  record(std::make_shared<ViewCall>(std::move(recording), first, view.shape()), {&whole, 1},
         {&result, 1});
  return result;
}

}  // namespace moxie::autograd
