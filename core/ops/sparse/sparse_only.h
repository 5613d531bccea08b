// Operators that have no dense body: all their work is on sparse arrays.
#pragma once

#include "ops/sparse/form.h"

namespace moxie {

struct SparseOnly : Operation {
  // Of each output.
  virtual StorageTypes storage() const = 0;
  // Dense arrays among the inputs may stand for sparse ones.
  virtual std::vector<Array> run(const SparseCall& call) const = 0;

  Values compute(Inputs& in) const final;
};

// They must declare `reads_elements`, and be registered with this form. No gradient passes.
struct SparseOnlyForm : SparseForm {
  bool takes_dense(const Operation& /*operation*/) const override { return true; }
  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override;
  std::vector<Array> compute(const SparseCall& call) const override;
  Array gradient(const Operation& operation, std::span<const Array> inputs, size_t input,
                 const Array& arriving) const override;
};

// The elements of an array of any dtype, which must be whole numbers.
Indices whole_numbers_in(const Array& array);

}  // namespace moxie
