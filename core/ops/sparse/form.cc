#include "ops/sparse/form.h"

#include <unordered_map>

#include "base/process.h"
#include "ops/eager.h"
#include "ops/eager_tracer.h"
#include "ops/gradient.h"

namespace moxie {
namespace {

// Filled while the library loads, when the operators may not be there yet.
using FormsByName = std::vector<std::pair<const char*, std::shared_ptr<const SparseForm>>>;

struct Forms {
  Forms() {
    for (const auto& [name, form] : immortal<FormsByName>()) {
      by_operator[&operator_named(name)] = form.get();
    }
  }

  std::unordered_map<const Operator*, const SparseForm*> by_operator;
};

}  // namespace

void add_sparse_form(const std::shared_ptr<const SparseForm>& form,
                     std::initializer_list<const char*> names) {
  for (const char* name : names) immortal<FormsByName>().emplace_back(name, form);
}

const SparseForm* sparse_form_of(const Operator& op) {
  const auto& forms = immortal<Forms>().by_operator;
  const auto found = forms.find(&op);
  return found == forms.end() ? nullptr : found->second;
}

StorageTypes sparse_storage(const Operation& operation, const StorageTypes& inputs) {
  const SparseForm* form = sparse_form_of(operation.op());
  const bool are_dense = std::ranges::count(inputs, StorageType::kDense) == std::ssize(inputs);
  if (!form || (are_dense && !form->takes_dense(operation))) return {};
  return form->storage(operation, inputs);
}

bool works_by_rows(const Operation& operation) {
  const StorageTypes rows{StorageType::kRowSparse};
  const SparseForm* form = sparse_form_of(operation.op());
  // Were it to make sparse results of dense inputs too, that would be its purpose.
  return form && operation.signature().inputs.size() == 1 && !form->takes_dense(operation) &&
         !operation.op().is_loss_head() && form->storage(operation, rows) == rows &&
         form->gradient_storage(operation, rows, 0, rows[0]) == rows[0];
}

StorageTypes storage_of(std::span<const Array> arrays) {
  StorageTypes storage;
  for (const Array& array : arrays) storage.push_back(array.storage_type());
  return storage;
}

Array dense_result(const Operation& operation, const std::vector<Array>& inputs) {
  std::vector<Array> outputs;
  invoke_dense(operation, inputs, outputs);
  return outputs[0];
}

Array dense_gradient(const Operation& operation, const std::vector<Array>& inputs, size_t input,
                     const Array& arriving) {
  Recording recording;
  std::vector<Array> outputs;
  invoke_dense(operation, inputs, outputs, true, &recording);
  EagerTracer tracer(recording.device, true);
  const Tracer::Scope scope(tracer);
  return tracer.release(backpropagate(recording.tape, recording.outputs,
                                      {EagerTracer::wrap(arriving)}, {recording.inputs[input]},
                                      [](const Derivation&) {})[0]);
}

}  // namespace moxie
