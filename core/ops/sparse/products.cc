#include "ops/sparse/products.h"

#include <numeric>

#include "array/rows.h"
#include "backend/weighted_rows.h"
#include "ops/eager.h"
#include "ops/primitives/indexing.h"
#include "ops/sparse/form.h"

namespace moxie {
namespace {

using enum StorageType;

template <class T>
void run_kernel(const Indices& starts, const Indices& places, const Array& weights,
                const Array& table, const Array& result) {
  engine::Variable* const variables[] = {weights.storage().get(), table.storage().get(),
                                         result.storage().get()};
  engine::run_and_wait({std::span(variables).first(2), std::span(variables).last(1)}, [&] {
    sum_weighted_rows(starts, places.data(), reinterpret_cast<const T*>(weights.data()),
                      reinterpret_cast<const T*>(table.data()), table.shape().from(1).product(),
                      reinterpret_cast<T*>(result.data()));
  });
}

Array weighted_rows(const Indices& starts, const Indices& places, const Array& weights,
                    const Array& table) {
  const DType dtype = table.dtype();
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) {
    const DType wide = is_floating(dtype) ? DType::kFloat32 : DType::kFloat64;
    return as_dtype(weighted_rows(starts, places, as_dtype(weights, wide), as_dtype(table, wide)),
                    dtype);
  }
  TensorType type = table.type();
  type.shape[0] = std::ssize(starts) - 1;
  const Array result(type);
  (dtype == DType::kFloat32 ? run_kernel<float> : run_kernel<double>)(starts, places, weights,
                                                                      table, result);
  return result;
}

// Calls `use` with the rows that the table stores, and the place there of each entry's column.
template <class Use>
Array with_places(const Pattern& pattern, const Array& table, const Use& use) {
  if (!table.is_sparse()) return use(table, pattern.indices);
  const SparseParts stored = parts_of(table);
  if (stored.pattern->size() == table.shape()[0]) return use(stored.values, pattern.indices);
  const Pattern::Columns& columns = pattern.columns();
  if (stored.pattern->indices == columns.used->indices) return use(stored.values, columns.places);
  const Indices found = stored.pattern->locate(*columns.used);
  Indices places = columns.places;
  for (int64_t& place : places) place = found[place];
  return use(stored.values, places);
}

Array transposed(const Array& array) {
  const Array dense = stored_as(array, kDense);
  return dense.shape().rank() < 2 ? dense : invoke("transpose", {dense})[0];
}

struct DotForm : SparseForm {
  struct Options {
    bool transpose_a = false;
    bool transpose_b = false;
    std::string forward_stype = "None";

    void declare(Schema& schema) const {
      schema.attribute("transpose_a", transpose_a, "");
      schema.attribute("transpose_b", transpose_b, "");
      schema.attribute("forward_stype", forward_stype, "");
    }
  };

  bool takes_dense(const Operation& operation) const override {
    const auto found = operation.attributes().find("forward_stype");
    return found != operation.attributes().end() && found->second != "None" &&
           found->second != "default";
  }

  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const auto options = some_attributes<Options>(operation);
    if (options.forward_stype != "None") return {storage_from_name(options.forward_stype)};
    if (inputs[0] == kCsr && inputs[1] != kCsr) {
      return {options.transpose_a && !options.transpose_b ? kRowSparse : kDense};
    }
    if (inputs[0] == kDense && inputs[1] == kCsr) return {options.transpose_a ? kDense : kCsr};
    return {};
  }

  static Array product(const Array& matrix, bool transposes, const Array& table) {
    if (!transposes) return multiply_csr(parts_of(matrix), table);
    return multiply_csr_transposed(parts_of(matrix), matrix.shape()[1], stored_as(table, kDense));
  }

  static Array product(const Operation& operation, const Array& a, const Array& b) {
    const auto [transpose_a, transpose_b, stype] = some_attributes<Options>(operation);
    if (a.storage_type() == kCsr && b.storage_type() != kCsr &&
        (!transpose_b || b.shape().rank() <= 2)) {
      return product(a, transpose_a, transpose_b ? transposed(b) : b);
    }
    if (b.storage_type() == kCsr && a.shape().rank() <= 2) {
      return transposed(
          product(b, !transpose_b, transpose_a ? stored_as(a, kDense) : transposed(a)));
    }
    return dense_result(operation, {stored_as(a, kDense), stored_as(b, kDense)});
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    return {stored_as(product(call.operation, call.inputs[0], call.inputs[1]), call.storage[0])};
  }

  StorageType gradient_storage(const Operation& operation, const StorageTypes& inputs, size_t input,
                               StorageType /*arriving*/) const override {
    const auto options = some_attributes<Options>(operation);
    const bool is_lookup = inputs[0] == kCsr && !options.transpose_a && !options.transpose_b;
    return input == 1 && is_lookup ? kRowSparse : kDense;
  }

  Array gradient(const Operation& operation, std::span<const Array> inputs, size_t input,
                 const Array& arriving) const override {
    const auto options = some_attributes<Options>(operation);
    if (input != 1 || inputs[0].storage_type() != kCsr || options.transpose_b) return {};
    return product(inputs[0], !options.transpose_a,
                   arriving.storage_type() == kCsr ? stored_as(arriving, kDense) : arriving);
  }

  bool looks_up_rows() const override { return true; }
  PatternPtr rows_read(const Operation& operation, const Array& keys) const override {
    if (gradient_storage(operation, {keys.storage_type()}, 1, kDense) == kDense) return nullptr;
    return parts_of(keys).pattern->columns().used;
  }
};

// An embedding is the product of a matrix that has a 1 in each row.
struct EmbeddingForm : SparseForm {
  struct Options {
    int64_t input_dim = 0;
    bool sparse_grad = false;

    void declare(Schema& schema) const {
      schema.attribute("input_dim", input_dim, "");
      schema.attribute("sparse_grad", sparse_grad, "");
    }
  };

  explicit EmbeddingForm(bool always) : is_always_sparse(always) {}

  bool is_always_sparse;

  static PatternPtr ones_at(const Operation& operation, const Array& keys) {
    const int64_t extent = some_attributes<Options>(operation).input_dim;
    const Array dense = stored_as(keys, kDense);
    Indices columns = index_list(evaluate_eagerly(Device{}, {&dense, 1}, [&](const Values& in) {
      return Values{clipped_indices(in[0], extent)};
    })[0]);
    Indices starts(columns.size() + 1);
    std::iota(starts.begin(), starts.end(), 0);
    return std::make_shared<const Pattern>(std::move(columns), std::move(starts));
  }

  bool takes_dense(const Operation& operation) const override {
    const auto found = operation.attributes().find("sparse_grad");
    return is_always_sparse ||
           (found != operation.attributes().end() && parse_boolean(found->second));
  }

  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return inputs[1] == kCsr ? StorageTypes{} : StorageTypes{kDense};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    return {with_places(*ones_at(call.operation, call.inputs[0]), call.inputs[1], pick_rows)
                .reshaped(call.types[0].shape)};
  }

  StorageType gradient_storage(const Operation& operation, const StorageTypes& /*inputs*/,
                               size_t input, StorageType /*arriving*/) const override {
    return input == 1 && takes_dense(operation) ? kRowSparse : kDense;
  }

  Array gradient(const Operation& operation, std::span<const Array> inputs, size_t input,
                 const Array& arriving) const override {
    if (input == 0) return Array::zeros(inputs[0].type());
    const PatternPtr pattern = ones_at(operation, inputs[0]);
    const Shape& table = inputs[1].shape();
    const Array rows = stored_as(arriving, kDense).reshaped({pattern->size(), table[1]});
    const Array ones = invoke("ones_like", {Array({{pattern->size()}, rows.dtype()})})[0];
    return stored_as(multiply_csr_transposed({pattern, ones}, table[0], rows),
                     gradient_storage(operation, {}, input, kDense));
  }

  bool looks_up_rows() const override { return true; }
  PatternPtr rows_read(const Operation& operation, const Array& keys) const override {
    return takes_dense(operation) ? ones_at(operation, keys)->columns().used : nullptr;
  }
};

const RegisterSparse dot(DotForm(), {"dot"});
const RegisterSparse embedding(EmbeddingForm(false), {"Embedding"});
const RegisterSparse sparse_embedding(EmbeddingForm(true), {"_contrib_SparseEmbedding"});

}  // namespace

Array multiply_csr(const SparseParts& matrix, const Array& table) {
  return with_places(*matrix.pattern, table, [&](const Array& rows, const Indices& places) {
    return weighted_rows(matrix.pattern->row_starts, places, matrix.values, rows);
  });
}

Array multiply_csr_transposed(const SparseParts& matrix, int64_t width, const Array& table) {
  const Pattern::Columns& columns = matrix.pattern->columns();
  Shape shape = table.shape();
  shape[0] = width;
  const Array weights = pick_rows(matrix.values, columns.entries);
  return sparse_array(kRowSparse, shape,
                      {columns.used, weighted_rows(columns.starts, columns.rows, weights, table)});
}

}  // namespace moxie
