// How an operator works on sparse arrays. One that has no form, or whose form declines, is given
// dense copies of them.
#pragma once

#include <optional>

#include "array/sparse.h"
#include "ops/registry.h"

namespace moxie {

using StorageTypes = std::vector<StorageType>;

struct SparseCall {
  const Operation& operation;
  std::span<const Array> inputs;
  std::span<const Array> destinations;  // may be empty, and any may be none
  std::vector<TensorType> types;        // of the outputs
  StorageTypes storage;                 // likewise
};

class SparseForm {
 public:
  virtual ~SparseForm() = default;

  // Whether it is asked even if all operands are dense.
  virtual bool takes_dense(const Operation& /*operation*/) const { return false; }
  // That of each output, or none at all to decline.
  virtual StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const = 0;
  // New arrays, or destinations that it has written. The operands have passed the operator's rules.
  virtual std::vector<Array> compute(const SparseCall& call) const = 0;

  // For the gradient of an input, given that of the only output. Without one, which the second says
  // by an array that is none, the gradient is that of the dense operator.
  virtual StorageType gradient_storage(const Operation& /*operation*/,
                                       const StorageTypes& /*inputs*/, size_t /*input*/,
                                       StorageType /*arriving*/) const {
    return StorageType::kDense;
  }
  virtual Array gradient(const Operation& /*operation*/, std::span<const Array> /*inputs*/,
                         size_t /*input*/, const Array& /*arriving*/) const {
    return {};
  }

  // For an operator whose first input says which rows of its second it reads: those, if known.
  virtual bool looks_up_rows() const { return false; }
  virtual PatternPtr rows_read(const Operation& /*operation*/, const Array& /*keys*/) const {
    return nullptr;
  }
};

// Null if the operator has none.
const SparseForm* sparse_form_of(const Operator& op);
// The storage types of the outputs if the form takes these inputs, and otherwise none at all.
StorageTypes sparse_storage(const Operation& operation, const StorageTypes& inputs);
// Whether each row of the only output follows from that row of the only input, and 0 from 0.
bool works_by_rows(const Operation& operation);

StorageTypes storage_of(std::span<const Array> arrays);

// For forms: the operator itself, on dense arrays. States among them are updated.
Array dense_result(const Operation& operation, const std::vector<Array>& inputs);
Array dense_gradient(const Operation& operation, const std::vector<Array>& inputs, size_t input,
                     const Array& arriving);

// The attributes that a struct declares, out of all of the operation's.
template <class Some>
Some some_attributes(const Operation& operation) {
  return parse_attributes<Some>(operation.attributes(), UnknownKeys::kIgnore);
}

void add_sparse_form(const std::shared_ptr<const SparseForm>& form,
                     std::initializer_list<const char*> names);

// A static object of this type gives some operators a form.
struct RegisterSparse {
  template <class Form>
  RegisterSparse(Form form, std::initializer_list<const char*> names) {
    add_sparse_form(std::make_shared<const Form>(std::move(form)), names);
  }
};

}  // namespace moxie
