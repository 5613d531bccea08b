#include "ops/sparse/sparse_only.h"

#include "array/rows.h"
#include "ops/eager.h"

namespace moxie {

Values SparseOnly::compute(Inputs& /*in*/) const {
  fail(ErrorKind::kNotImplemented, "this operator is not implemented on GPUs or inside a subgraph");
}

StorageTypes SparseOnlyForm::storage(const Operation& operation,
                                     const StorageTypes& /*inputs*/) const {
  return dynamic_cast<const SparseOnly&>(operation).storage();
}

std::vector<Array> SparseOnlyForm::compute(const SparseCall& call) const {
  for (size_t i = 0; i < call.types.size(); ++i) {
    const Shape& shape = call.types[i].shape;
    if (!shape.is_complete() || call.storage[i] == StorageType::kRowSparse) continue;
    require_index_room(shape[0]);
  }
  return dynamic_cast<const SparseOnly&>(call.operation).run(call);
}

Array SparseOnlyForm::gradient(const Operation& /*operation*/, std::span<const Array> inputs,
                               size_t input, const Array& /*arriving*/) const {
  return zeros_stored_as(inputs[input].storage_type(), inputs[input].type());
}

Indices whole_numbers_in(const Array& array) {
  const Array dense = stored_as(array, StorageType::kDense);
  Indices numbers = index_list(as_dtype(dense, DType::kInt64));
  if (!is_floating(dense.dtype())) return numbers;
  std::vector<double> reals(numbers.size());
  as_dtype(dense, DType::kFloat64).copy_to_host(reals.data(), std::ssize(reals));
  for (size_t i = 0; i < reals.size(); ++i) {
    MOXIE_REQUIRE(static_cast<double>(numbers[i]) == reals[i],
                  "expected whole numbers as indices, found {}", reals[i]);
  }
  return numbers;
}

}  // namespace moxie
