#include "ops/eager.h"

#include <chrono>

#include "array/sparse.h"
#include "base/profile.h"
#include "ops/eager_plan.h"
#include "ops/primitives/elementwise.h"
#include "ops/registry.h"
#include "ops/sparse/dispatch.h"

namespace moxie {
namespace {

Device device_of(const Operation& operation, std::span<const Array> inputs,
                 std::span<const Array> outputs) {
  if (!inputs.empty()) return inputs[0].device();
  if (!outputs.empty() && !outputs[0].is_none()) return outputs[0].device();
  return operation.device().empty() ? Device{} : Device::parse(operation.device());
}

bool replay(const PlanLookup& lookup, std::vector<Array>& outputs) {
  std::vector<Array> results = lookup.replay();
  if (results.empty()) return false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].is_none()) continue;
    move_into(outputs[i], results[i]);
    results[i] = outputs[i];
  }
  outputs = std::move(results);
  return true;
}

// `lookup` may be null.
void run_operation(const Operation& operation, std::span<const Array> inputs,
                   std::vector<Array>& outputs, bool is_training, Recording* recording,
                   const PlanLookup* lookup) {
  const Signature& signature = operation.signature();
  Inputs in;
  in.expected = check_operands(operation, inputs, outputs);
  const Device device = device_of(operation, inputs, outputs);
  EagerTracer tracer(device, is_training, recording ? &recording->tape : nullptr);
  const Tracer::Scope scope(tracer);
  EagerTracer::Transcript transcript{.is_whole = lookup && lookup->wants_plan()};
  if (transcript.is_whole) tracer.write_to(transcript);
  for (const Array& input : inputs) {
    require_reachable(input.device(), device);
    const auto overwrites = [&](const Array& output) {
      return !output.is_none() && output.storage() == input.storage();
    };
    const bool needs_saving = recording && std::ranges::any_of(outputs, overwrites);
    in.push_back(EagerTracer::wrap(needs_saving ? input.clone(input.device()) : input));
  }
  for (const Array& output : outputs) {
    if (!operation.op().reads_destinations() || output.is_none()) break;
    in.destinations.push_back(EagerTracer::wrap(output));
  }
  const Values before = in;
  const Values values = operation.evaluate(in);

  // Everything is computed and checked before anything is overwritten.
  std::vector<Array> destinations = outputs;
  if (destinations.empty()) destinations.resize(signature.visible_outputs());
  std::vector<std::pair<Array, Array>> stores;
  std::vector<Array> results;
  for (size_t i = 0; i < destinations.size(); ++i) {
    results.push_back(tracer.release(values[i]));
    if (destinations[i].is_none()) {
      destinations[i] = results[i];
      continue;
    }
    MOXIE_REQUIRE(destinations[i].type() == values[i].type(), "output '{}': expected {}, found {}",
                  signature.outputs[i], values[i].type(), destinations[i].type());
    stores.emplace_back(results[i], destinations[i]);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    // A recorded call is one whose backward pass is expected.
    const bool updates = signature.inputs[i].role == InputRole::kState || recording;
    if (!updates || in[i].body() == before[i].body()) continue;
    stores.emplace_back(tracer.release(in[i]), inputs[i]);
    transcript.is_whole = false;
  }
  if (lookup) lookup->keep(transcript, results);
  // Results are always computed into new storage, so no kernel meets an output that overlaps an
  // input.
  for (const auto& [result, destination] : stores) {
    recording ? destination.copy_from(result) : move_into(destination, result);
  }
  if (recording) {
    recording->device = device;
    recording->inputs = before;
    recording->outputs.assign(values.begin(), values.begin() + destinations.size());
  }
  outputs = std::move(destinations);
}

}  // namespace

std::vector<TensorType> check_operands(const Operation& operation, std::span<const Array> inputs,
                                       std::span<const Array> outputs) {
  const Signature& signature = operation.signature();
  MOXIE_REQUIRE(inputs.size() == signature.inputs.size(), "expected {} inputs, found {}",
                signature.inputs.size(), inputs.size());
  MOXIE_REQUIRE(outputs.empty() || outputs.size() == signature.visible_outputs() ||
                    outputs.size() == signature.outputs.size(),
                "expected {} outputs, found {}", signature.visible_outputs(), outputs.size());
  std::vector<TensorType> types;
  types.reserve(inputs.size() + outputs.size());
  for (const Array& input : inputs) {
    MOXIE_REQUIRE(!input.is_none(), "input '{}': expected an array, found one without a shape",
                  signature.inputs[types.size()].name);
    types.push_back(input.type());
  }
  for (const Array& output : outputs) types.push_back(output.type());
  return expected_outputs(operation, std::span(types).first(inputs.size()),
                          std::span(types).subspan(inputs.size()));
}

void invoke_dense(const Operation& operation, std::span<const Array> inputs,
                  std::vector<Array>& outputs, bool is_training, Recording* recording) {
  if (recording) return run_operation(operation, inputs, outputs, is_training, recording, nullptr);
  const PlanLookup lookup(operation, inputs, outputs, is_training);
  if (replay(lookup, outputs)) return;
  run_operation(operation, inputs, outputs, is_training, nullptr, &lookup);
}

void invoke(const Operation& operation, std::span<const Array> inputs, std::vector<Array>& outputs,
            bool is_training, Recording* recording) {
  using Clock = std::chrono::steady_clock;
  ProfileSink* const profile = profile_sink();
  const auto start = profile ? Clock::now() : Clock::time_point();
  in_context([&] { return operation.op().name(); },
             [&] {
               if (!involves_sparse(operation, inputs, outputs)) {
                 return invoke_dense(operation, inputs, outputs, is_training, recording);
               }
               const bool has_form =
                   invoke_sparse(operation, inputs, outputs, is_training, recording);
               if (recording) recording->is_sparse = has_form;
             });
  if (!profile) return;
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  profile->record_call(operation.op().name(), elapsed.count());
}

std::vector<Array> invoke(std::string_view name, const std::vector<Array>& inputs,
                          const AttributeMap& attributes, std::vector<Array> outputs) {
  invoke(*operator_named(name).configure(attributes), inputs, outputs);
  return outputs;
}

void move_into(const Array& destination, const Array& source) {
  if (destination.is_sparse() || source.is_sparse()) {
    const bool are_alike =
        destination.storage_type() == source.storage_type() && destination.type() == source.type();
    if (!are_alike || destination.device() != source.device()) return destination.copy_from(source);
    return set_parts(destination, parts_of(source));
  }
  const auto& target = destination.storage();
  const int64_t bytes = source.type().bytes();
  if (destination.type() != source.type() || target->size() != bytes ||
      source.storage()->size() != bytes || target->device() != source.device()) {
    return destination.copy_from(source);
  }
  engine::Variable* const variables[] = {source.storage().get(), target.get()};
  engine::run({std::span(variables).first(1), variables},
              [from = source.storage(), target] { target->take_contents(*from); });
}

Array as_dtype(const Array& array, DType dtype) {
  if (array.dtype() == dtype) return array;
  if (array.is_sparse()) {
    const auto [pattern, values] = parts_of(array);
    return sparse_array(array.storage_type(), array.shape(), {pattern, as_dtype(values, dtype)},
                        array.device());
  }
  return evaluate_eagerly(array.device(), {&array, 1},
                          [&](const Values& in) { return Values{cast(in[0], dtype)}; })[0];
}

std::vector<Array> evaluate_eagerly(const Device& device, std::span<const Array> inputs,
                                    FunctionRef<Values(const Values&)> body) {
  EagerTracer tracer(device, false);
  const Tracer::Scope scope(tracer);
  Values wrapped;
  for (const Array& input : inputs) {
    wrapped.push_back(
        EagerTracer::wrap(stored_as(input, StorageType::kDense).reachable_from(device)));
  }
  std::vector<Array> results;
  for (const Value& value : body(wrapped)) results.push_back(tracer.release(value));
  return results;
}

}  // namespace moxie
