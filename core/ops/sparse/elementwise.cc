// Elementwise operators on sparse arrays: the dense operator, on the values at some pattern.
#include "array/rows.h"
#include "ops/sparse/form.h"

namespace moxie {
namespace {

using enum StorageType;

std::vector<Array> all_at(std::span<const Array> arrays, StorageType storage,
                          const PatternPtr& pattern) {
  std::vector<Array> values;
  for (const Array& array : arrays) values.push_back(values_at(array, storage, pattern));
  return values;
}

struct Elementwise : SparseForm {
  // Of two operands that are stored as the result is.
  virtual PatternPtr combine(const PatternPtr& a, const PatternPtr& b) const { return join(a, b); }

  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    const bool are_alike = std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
    return are_alike ? StorageTypes{inputs[0]} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const StorageType storage = call.storage[0];
    PatternPtr pattern;
    for (const Array& input : call.inputs) {
      if (input.storage_type() != storage) continue;
      pattern = pattern ? combine(pattern, parts_of(input).pattern) : parts_of(input).pattern;
    }
    const Array values = dense_result(call.operation, all_at(call.inputs, storage, pattern));
    return {sparse_array(storage, call.types[0].shape, {pattern, values})};
  }

  StorageType gradient_storage(const Operation& operation, const StorageTypes& /*inputs*/,
                               size_t /*input*/, StorageType arriving) const override {
    return operation.op().is_loss_head() ? kDense : arriving;
  }

  Array gradient(const Operation& operation, std::span<const Array> inputs, size_t input,
                 const Array& arriving) const override {
    if (!arriving.is_sparse() || operation.op().is_loss_head()) return {};
    const StorageType storage = arriving.storage_type();
    const auto [pattern, values] = parts_of(arriving);
    return sparse_array(
        storage, arriving.shape(),
        {pattern, dense_gradient(operation, all_at(inputs, storage, pattern), input, values)});
  }
};

// Its attributes decide whether it makes 0 of 0.
struct Conditional : Elementwise {
  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    float result = 0;
    dense_result(operation, {Array::zeros({{1}})}).copy_to_host(&result, 1);
    return result == 0 ? inputs : StorageTypes{};
  }
};

// One sparse factor is enough.
struct Product : Elementwise {
  PatternPtr combine(const PatternPtr& a, const PatternPtr& b) const override {
    return intersect(a, b);
  }

  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    if (inputs[0] == kDense) return {inputs[1]};
    return inputs[1] == kDense ? StorageTypes{inputs[0]} : Elementwise::storage(operation, inputs);
  }
};

// It leaves alone what its left operand does not store.
struct OnStoredRows : Elementwise {
  PatternPtr combine(const PatternPtr& a, const PatternPtr& /*b*/) const override { return a; }

  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return inputs[0] == kRowSparse ? StorageTypes{kRowSparse} : StorageTypes{};
  }
};

// A csr matrix, and a dense factor or divisor that is broadcast to it.
struct Scaling : SparseForm {
  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return inputs == StorageTypes{kCsr, kDense} ? StorageTypes{kCsr} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array& matrix = call.inputs[0];
    const Array& factors = call.inputs[1];
    if (call.types[0].shape != matrix.shape()) {
      return {stored_as(dense_result(call.operation, {stored_as(matrix, kDense), factors}), kCsr)};
    }
    const Shape& shape = factors.shape();
    const int64_t width = shape.rank() > 0 ? shape.back() : 1;
    const int64_t row_step = shape.rank() == 2 && shape[0] > 1 ? width : 0;
    const auto [pattern, values] = parts_of(matrix);
    Indices places;
    for (int64_t row = 0; row < pattern->run_count(); ++row) {
      for (const int64_t column : pattern->run(row)) {
        places.push_back(row * row_step + (width > 1 ? column : 0));
      }
    }
    const Array spread = pick_rows(factors.reshaped({shape.count()}), places);
    return {sparse_array(kCsr, matrix.shape(),
                         {pattern, dense_result(call.operation, {values, spread})})};
  }
};

// clang-format off
const RegisterSparse zero_keeping(Elementwise(), {
    "_copy", "BlockGrad", "make_loss", "abs", "arcsin", "arcsinh", "arctan", "arctanh", "cbrt",
    "ceil", "degrees", "expm1", "fix", "floor", "log1p", "negative", "radians", "relu", "rint",
    "round", "sign", "sin", "sinh", "sqrt", "square", "tan", "tanh", "trunc", "_contrib_round_ste",
    "_contrib_sign_ste", "_scatter_plus_scalar", "_scatter_minus_scalar",
    "elemwise_add", "elemwise_sub", "add_n", "_maximum", "_minimum", "_hypot"});
const RegisterSparse conditional(Conditional(), {
    "_plus_scalar", "_minus_scalar", "_mul_scalar", "_div_scalar", "_equal_scalar",
    "_not_equal_scalar", "_greater_scalar", "_greater_equal_scalar", "_lesser_scalar",
    "_lesser_equal_scalar", "clip", "_contrib_quadratic"});
// clang-format on
const RegisterSparse product(Product(), {"elemwise_mul"});
const RegisterSparse on_stored_rows(OnStoredRows(), {"_scatter_elemwise_div"});
const RegisterSparse scaling(Scaling(), {"broadcast_mul", "broadcast_div"});

}  // namespace
}  // namespace moxie
