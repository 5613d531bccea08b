// Operators that convert sparse arrays, choose parts of them or join them.
#include <numeric>

#include "array/rows.h"
#include "base/text.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/sparse/form.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

using enum StorageType;

// A copy, whose gradient is a copy too.
struct Copying : SparseForm {
  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return inputs;
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array converted =
        as_dtype(stored_as(call.inputs[0], call.storage[0]), call.types[0].dtype);
    return {converted.clone(Device{})};
  }

  StorageType gradient_storage(const Operation& /*operation*/, const StorageTypes& /*inputs*/,
                               size_t /*input*/, StorageType arriving) const override {
    return arriving;
  }

  Array gradient(const Operation& /*operation*/, std::span<const Array> inputs, size_t /*input*/,
                 const Array& arriving) const override {
    return as_dtype(arriving, inputs[0].dtype()).clone(Device{});
  }
};

struct Conversion : Copying {
  static StorageType wanted(const Operation& operation) {
    return storage_from_name(operation.attributes().at("stype"));
  }

  bool takes_dense(const Operation& operation) const override {
    return wanted(operation) != kDense;
  }

  StorageTypes storage(const Operation& operation, const StorageTypes& /*inputs*/) const override {
    return {wanted(operation)};
  }
};

struct Zeros : SparseForm {
  StorageTypes storage(const Operation& /*operation*/, const StorageTypes& inputs) const override {
    return {inputs.empty() ? kRowSparse : inputs[0]};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const bool has_model = !call.inputs.empty();
    return {zeros_stored_as(has_model ? call.storage[0] : call.destinations[0].storage_type(),
                            call.types[0])};
  }
};

struct Retain : Operation {
  void declare(Declaration& op) override {
    op.name("_sparse_retain");
    op.doc("A row_sparse array that stores the given rows of the data, and no others.");
    op.input("data", "An array of any storage type.");
    op.input("indices", "The rows to keep, in any order.");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1); }
  void infer_types(TypeFacts& types) const override { types.unify(1); }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 1);
    const int64_t rows = in[0].extent(0);
    const Value chosen =
        checked_indices(reshape(in[1], {in[1].shape().count()}), rows, "_sparse_retain");
    const Value is_kept = scatter_assign(background({{rows}, in[0].dtype()}), chosen,
                                         full({chosen.shape(), in[0].dtype()}, 1), 0);
    return {select(along_axis(stop_gradient(is_kept), 0, in[0].rank()), in[0], 0)};
  }
};

struct Retaining : SparseForm {
  static Array retained(const Array& array, const Array& indices) {
    const PatternPtr rows =
        Pattern::of_rows(index_list(as_dtype(stored_as(indices, kDense), DType::kInt64)));
    rows->check(kRowSparse, array.shape());
    Array values = values_at(array, kRowSparse, rows);
    if (array.is_sparse() && values.storage() == parts_of(array).values.storage()) {
      values = values.clone(Device{});
    }
    return sparse_array(kRowSparse, array.shape(), {rows, values});
  }

  bool takes_dense(const Operation& /*operation*/) const override { return true; }

  StorageTypes storage(const Operation& /*operation*/,
                       const StorageTypes& /*inputs*/) const override {
    return {kRowSparse};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    return {retained(call.inputs[0], call.inputs[1])};
  }

  StorageType gradient_storage(const Operation& /*operation*/, const StorageTypes& /*inputs*/,
                               size_t input, StorageType /*arriving*/) const override {
    return input == 0 ? kRowSparse : kDense;
  }

  Array gradient(const Operation& /*operation*/, std::span<const Array> inputs, size_t input,
                 const Array& arriving) const override {
    return input == 0 ? retained(arriving, inputs[1]) : Array::zeros(inputs[1].type());
  }
};

struct CsrSlice : SparseForm {
  struct Options {
    OptionalDims begin;
    OptionalDims step;

    void declare(Schema& schema) const {
      schema.attribute("begin", begin, "");
      schema.attribute("step", step, "");
    }

    int64_t first(size_t axis, int64_t extent) const {
      const int64_t given = axis < begin.size() ? begin[axis].value_or(0) : 0;
      return std::clamp<int64_t>(given < 0 ? given + extent : given, 0, extent);
    }
  };

  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const auto is_plain = [](std::optional<int64_t> step) { return step.value_or(1) == 1; };
    const bool applies = inputs[0] == kCsr &&
                         std::ranges::all_of(some_attributes<Options>(operation).step, is_plain);
    return applies ? inputs : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const auto options = some_attributes<Options>(call.operation);
    const Shape& whole = call.inputs[0].shape();
    const Shape& shape = call.types[0].shape;
    const int64_t top = options.first(0, whole[0]);
    const int64_t left = options.first(1, whole[1]);
    const auto [pattern, values] = parts_of(call.inputs[0]);
    Indices starts{0};
    Indices columns;
    Indices entries;
    for (int64_t row = top; row < top + shape[0]; ++row) {
      for (int64_t k = pattern->run_start(row); k < pattern->run_start(row + 1); ++k) {
        const int64_t column = pattern->indices[k] - left;
        if (column < 0 || column >= shape[1]) continue;
        columns.push_back(column);
        entries.push_back(k);
      }
      starts.push_back(std::ssize(columns));
    }
    return {sparse_array(kCsr, shape,
                         {std::make_shared<const Pattern>(std::move(columns), std::move(starts)),
                          pick_rows(values, entries)})};
  }
};

// Whether an attribute names the first of two axes.
bool is_along_rows(const Operation& operation, const char* key, int64_t otherwise) {
  const auto found = operation.attributes().find(key);
  const int64_t axis = found == operation.attributes().end()
                           ? otherwise
                           : parse_integer(found->second).value_or(otherwise);
  return axis == 0 || axis == -2;
}

struct CsrTake : SparseForm {
  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const bool applies =
        inputs == StorageTypes{kCsr, kDense} && is_along_rows(operation, "axis", 0);
    return applies ? StorageTypes{kCsr} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array& indices = call.inputs[1];
    MOXIE_REQUIRE(indices.shape().rank() == 1,
                  "expected a vector of indices for a csr array, found shape {}", indices.shape());
    // The operator itself says which rows it would take.
    Indices rows(call.inputs[0].shape()[0]);
    std::iota(rows.begin(), rows.end(), 0);
    const Array column = index_array(rows).reshaped({std::ssize(rows), 1});
    return {take_rows(call.inputs[0], index_list(dense_result(call.operation, {column, indices})))};
  }
};

struct CsrConcat : SparseForm {
  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const bool applies = std::ranges::count(inputs, kCsr) == std::ssize(inputs) &&
                         is_along_rows(operation, "dim", 1);
    return applies ? StorageTypes{kCsr} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    return {stack_csr(call.inputs)};
  }
};

const Register<Retain> retain;

const RegisterSparse copying(Copying(), {"_copyto"});
const RegisterSparse conversion(Conversion(), {"cast_storage"});
const RegisterSparse zeros(Zeros(), {"_zeros", "zeros_like"});
const RegisterSparse retaining(Retaining(), {"_sparse_retain"});
const RegisterSparse csr_slice(CsrSlice(), {"slice"});
const RegisterSparse csr_take(CsrTake(), {"take"});
const RegisterSparse csr_concat(CsrConcat(), {"Concat"});

}  // namespace
}  // namespace moxie
