// Sparse arrays from dense ones that hold their parts, and back. MXNet has no such operators.
#include "array/rows.h"
#include "ops/sparse/sparse_only.h"

namespace moxie {
namespace {

using enum StorageType;

struct OfKind : SparseOnly {
  explicit OfKind(StorageType storage) : kind(storage) {}

  StorageType kind;
};

struct FromParts : OfKind {
  using OfKind::OfKind;

  Dims shape;

  void declare(Declaration& op) override {
    op.name(fmt::format("_{}_from_parts", kind));
    op.doc(fmt::format("A {} array, whose parts are checked and copied.", kind));
    op.input("data", kind == kCsr ? "The entries, row after row." : "The rows that are stored.");
    op.input("indices", kind == kCsr ? "Their columns, ascending in each row."
                                     : "Their positions, ascending.");
    if (kind == kCsr) op.input("indptr", "Where each row starts among those, and the last ends.");
    op.attribute("shape", shape, "That of the whole array.").required().at_least(1);
    op.reads_elements();
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, Shape(shape)); }
  void infer_types(TypeFacts& types) const override { types.unify(1); }
  StorageTypes storage() const override { return {kind}; }

  std::vector<Array> run(const SparseCall& call) const override {
    const Array array = zeros_stored_as(kind, call.types[0]);
    const auto pattern = std::make_shared<const Pattern>(
        whole_numbers_in(call.inputs[1]),
        kind == kCsr ? whole_numbers_in(call.inputs[2]) : Indices());
    set_parts(array, {pattern, stored_as(call.inputs[0], kDense).clone(Device{})}, false);
    parts_of(array);
    return {array};
  }
};

struct Parts : OfKind {
  using OfKind::OfKind;

  void declare(Declaration& op) override {
    op.name(fmt::format("_{}_parts", kind));
    op.doc(fmt::format("Copies of what _{}_from_parts takes. Indices are int64.", kind));
    op.input("data", "An array of any storage type.");
    kind == kCsr ? op.outputs({"data", "indices", "indptr"}) : op.outputs({"data", "indices"});
    op.reads_elements();
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(1, 1);
    for (size_t i = 1; i < types.output_count(); ++i) types.set_output(i, DType::kInt64);
  }

  StorageTypes storage() const override { return StorageTypes(kind == kCsr ? 3 : 2, kDense); }

  std::vector<Array> run(const SparseCall& call) const override {
    const auto [pattern, values] = parts_of(stored_as(call.inputs[0], kind));
    std::vector<Array> parts{values.clone(Device{}), index_array(pattern->indices)};
    if (kind == kCsr) parts.push_back(index_array(pattern->row_starts));
    return parts;
  }
};

const Register<FromParts> from_parts{FromParts(kCsr), FromParts(kRowSparse)};
const Register<Parts> parts{Parts(kCsr), Parts(kRowSparse)};

const RegisterSparse forms(SparseOnlyForm(), {"_csr_from_parts", "_row_sparse_from_parts",
                                              "_csr_parts", "_row_sparse_parts"});

}  // namespace
}  // namespace moxie
