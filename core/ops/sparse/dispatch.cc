#include "ops/sparse/dispatch.h"

#include <fmt/ranges.h>

#include <cstdio>
#include <set>

#include "base/process.h"
#include "ops/sparse/form.h"

namespace moxie {
namespace {

using enum StorageType;

struct Notices {
  ProcessMutex mutex;
  std::set<const Operator*> given;
};

// A dense copy can take a million times the memory, so this is the one thing printed unasked.
void say_once(const Operator& op, std::span<const Array> inputs) {
  const char* const setting = std::getenv("MXNET_STORAGE_FALLBACK_LOG_VERBOSE");
  if (setting && setting == std::string_view("0")) return;
  auto& notices = immortal<Notices>();
  const std::lock_guard lock(notices.mutex);
  if (!notices.given.insert(&op).second) return;
  const std::string text = fmt::format(
      "Moxie: {} has no sparse form for inputs stored as ({}), and works on dense copies. Set "
      "MXNET_STORAGE_FALLBACK_LOG_VERBOSE=0 to hide this.\n",
      op.name(), fmt::join(storage_of(inputs), ", "));
  std::fputs(text.c_str(), stderr);
}

// Whether a dense copy is larger than all that the call would have to read anyway.
bool grows(std::span<const Array> inputs) {
  int64_t stored = 0;
  int64_t dense = 0;
  for (const Array& input : inputs) {
    const Shape& shape = input.shape();
    stored = std::max(stored, (input.is_sparse() ? parts_of(input).values.shape() : shape).count());
    dense = std::max(dense, shape.count());
  }
  return dense > stored;
}

void fall_back(const Operation& operation, std::span<const Array> inputs,
               std::vector<Array>& outputs, bool is_training, Recording* recording) {
  if (grows(inputs)) say_once(operation.op(), inputs);
  std::vector<Array> operands;
  for (const Array& input : inputs) {
    const bool is_state = operation.signature().inputs[operands.size()].is_state();
    operands.push_back(is_state ? with_every_row(input) : stored_as(input, kDense));
  }
  std::vector<Array> results = outputs;
  for (Array& result : results) {
    if (!result.is_sparse()) continue;
    result = operation.op().reads_destinations()
                 ? stored_as(result, kDense).clone(result.device())
                 : Array(result.type(), inputs.empty() ? result.device() : inputs[0].device());
  }
  invoke_dense(operation, operands, results, is_training, recording);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].is_sparse()) continue;
    outputs[i].copy_from(results[i]);
    results[i] = outputs[i];
  }
  outputs = std::move(results);
}

// The dense body checks the operands and gives the shapes, without computing anything.
std::vector<TensorType> types_of_outputs(const Operation& operation, std::span<const Array> inputs,
                                         std::vector<TensorType> expected) {
  if (operation.needs_arrays() || operation.signature().reads_known_inputs()) return expected;
  Inputs in;
  for (const Array& input : inputs) in.push_back(Value::abstract(input.type()));
  in.expected = std::move(expected);
  AbstractTracer tracer(false);
  const Tracer::Scope scope(tracer);
  std::vector<TensorType> types;
  for (const Value& output : operation.compute(in)) types.push_back(output.type());
  return types;
}

}  // namespace

bool involves_sparse(const Operation& operation, std::span<const Array> inputs,
                     std::span<const Array> outputs) {
  if (std::ranges::any_of(inputs, &Array::is_sparse)) return true;
  if (std::ranges::any_of(outputs, &Array::is_sparse)) return true;
  const SparseForm* form = sparse_form_of(operation.op());
  return form && form->takes_dense(operation);
}

bool invoke_sparse(const Operation& operation, std::span<const Array> inputs,
                   std::vector<Array>& outputs, bool is_training, Recording* recording) {
  std::vector<TensorType> expected = check_operands(operation, inputs, outputs);
  const auto is_on_host = [](const Array& array) { return array.device().is_host(); };
  const SparseForm* form = sparse_form_of(operation.op());
  StorageTypes storage;
  if (form && std::ranges::all_of(inputs, is_on_host)) {
    storage = inputs.empty() ? form->storage(operation, {})
                             : sparse_storage(operation, storage_of(inputs));
  }
  if (storage.empty()) {
    fall_back(operation, inputs, outputs, is_training, recording);
    return false;
  }

  const SparseCall call{operation, inputs, outputs,
                        types_of_outputs(operation, inputs, std::move(expected)),
                        std::move(storage)};
  for (size_t i = 0; i < outputs.size(); ++i) {
    MOXIE_REQUIRE(outputs[i].is_none() || outputs[i].type() == call.types[i],
                  "output '{}': expected {}, found {}", operation.signature().outputs[i],
                  call.types[i], outputs[i].type());
  }
  std::vector<Array> results = form->compute(call);
  for (size_t i = 0; i < results.size(); ++i) {
    if (i < outputs.size() && !outputs[i].is_none()) {
      if (!outputs[i].is_same(results[i])) move_into(outputs[i], results[i]);
      results[i] = outputs[i];
    } else if (!inputs.empty() && results[i].device() != inputs[0].device()) {
      results[i] = results[i].clone(inputs[0].device());
    }
  }
  outputs = std::move(results);
  return true;
}

}  // namespace moxie
