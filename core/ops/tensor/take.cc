// Operators that read or write along one axis, at given indices.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/indices.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// One index for each line of the data along the axis, in the shape that `gather` wants.
Value indices_for_each_line(const Value& indices, const Shape& data, int axis) {
  Shape shape = data;
  shape[axis] = 1;
  MOXIE_REQUIRE(indices.shape().count() == shape.count(),
                "expected {} indices for data of shape {}, found shape {}", shape.count(), data,
                indices.shape());
  return reshape(indices, shape);
}

struct Embedding : Operation {
  int64_t input_dim = 0;
  int64_t output_dim = 0;
  DType dtype = DType::kFloat32;
  bool sparse_grad = false;

  void declare(Declaration& op) override {
    op.name("Embedding", {"_npx_embedding", "_sparse_Embedding"});
    op.doc("Replaces each index by a row of learned numbers.");
    declare_table(op);
    op.attribute("sparse_grad", sparse_grad, "On a CPU, the gradient of the weight is row_sparse.");
  }

  void declare_table(Declaration& op) const {
    op.input("data", "Indices. One that is out of range gets the nearest row.");
    op.input("weight", "One row for each index.", InputRole::kWeight);
    op.attribute("input_dim", input_dim, "The number of rows.").required().at_least(1);
    op.attribute("output_dim", output_dim, "The length of a row.").required().at_least(1);
    op.attribute("dtype", dtype, "The type of the weights, unless they already have one.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(1, {input_dim, output_dim});
    Shape output = shapes.input(0);
    if (!output.has_rank()) return;
    output.push_back(output_dim);
    shapes.set_output(0, output);
  }

  void infer_types(TypeFacts& types) const override {
    share_type(types, {1});
    if (types.output() == DType::kUnknown) types.set_output(0, dtype);
    share_type(types, {1});
  }

  Values compute(Inputs& in) const override {
    return {take(in[1], clipped_indices(in[0], input_dim), 0)};
  }
};

// An operator with the inputs data and indices, and a choice about indices that are out of range.
struct Lookup : ShapedByBody {
  std::string mode = "clip";

  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  Value in_range(const Value& indices, int64_t extent) const {
    if (mode == "clip") return clipped_indices(indices, extent);
    if (mode == "wrap") return wrapped_indices(indices, extent);
    return checked_indices(indices, extent, op().name());
  }
};

struct SparseEmbedding : Embedding {
  bool deterministic = false;

  void declare(Declaration& op) override {
    op.name("_contrib_SparseEmbedding");
    op.doc("Embedding with sparse_grad, as old models spell it.");
    declare_table(op);
    op.attribute("deterministic", deterministic, "Has no effect: the gradient always is.");
  }
};

struct Take : Lookup {
  int axis = 0;

  void declare(Declaration& op) override {
    op.name("take", {"_npi_take"});
    op.doc("Slices at the given positions. The axes of the indices take the place of the axis.");
    op.input("a", "Any array.");
    op.input("indices", "Positions along the axis.");
    op.attribute("axis", axis, "The axis to choose from.");
    op.attribute("mode", mode,
                 "An index out of range becomes the nearest one, is an error, or wraps around.")
        .choices({"clip", "raise", "wrap"});
  }

  Values compute(Inputs& in) const override {
    return {take(in[0], in_range(in[1], in[0].extent(axis)), axis)};
  }
};

struct Pick : Lookup {
  std::optional<int64_t> axis = -1;
  bool keepdims = false;

  void declare(Declaration& op) override {
    op.name("pick", {"choose_element_0index", "_npx_pick"});
    op.doc("One element from each line along an axis.");
    op.input("data", "Any array.");
    op.input("index", "The shape of the data, without the axis or with extent 1 there.");
    op.attribute("axis", axis, "The axis to choose from.");
    op.attribute("keepdims", keepdims, "Keep the axis, with extent 1.");
    op.attribute("mode", mode, "An index out of range becomes the nearest one, or wraps around.")
        .choices({"clip", "wrap"});
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(axis, "attribute 'axis': expected an axis, found None");
  }

  Shape picked(Shape data, bool keeps_axis) const {
    data[normalize_axis(*axis, data.rank())] = 1;
    return keeps_axis || data.rank() == 1 ? data : without_axes(data, {*axis});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape& data = shapes.input(0);
    if (!data.has_rank()) return;
    shapes.set_input(1, picked(data, shapes.input(1).rank() == data.rank()));
    shapes.set_output(0, picked(data, keepdims));
  }

  Values compute(Inputs& in) const override {
    const Value indices = reshape(in[1], picked(in[0].shape(), true));
    const Value elements = gather(in[0], in_range(indices, in[0].extent(*axis)), *axis);
    return {reshape(elements, picked(in[0].shape(), keepdims))};
  }
};

struct BatchTake : Lookup {
  void declare(Declaration& op) override {
    op.name("batch_take");
    op.doc("One element from each row. `pick` does the same along any axis.");
    op.input("a", "Rows, along the last axis.");
    op.input("indices", "One for each row. One that is out of range becomes the nearest.");
  }

  void infer_types(TypeFacts& types) const override {
    Lookup::infer_types(types);
    if (types.input(1) == DType::kUnknown) types.set_input(1, DType::kInt32);
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 2);
    const Value indices = indices_for_each_line(in[1], in[0].shape(), in[0].rank() - 1);
    return {reshape(gather(in[0], in_range(indices, in[0].extent(-1)), -1), in[1].shape())};
  }
};

// An operator that writes one element into each row of a matrix.
struct RowWriter : Operation {
  Value write(const Value& matrix, const Value& columns, const Value& elements) const {
    require_rank(matrix.shape(), 2, 2);
    const Value indices = indices_for_each_line(columns, matrix.shape(), 1);
    return scatter_assign(matrix, checked_indices(indices, matrix.extent(1), op().name()), elements,
                          1);
  }
};

struct FillElement : RowWriter {
  void declare(Declaration& op) override {
    op.name("fill_element_0index");
    op.doc("Replaces one element in each row of a matrix.");
    op.input("lhs", "The matrix.");
    op.input("mhs", "The new element of each row.");
    op.input("rhs", "Its column.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    if (shapes.input(0).rank() == 2) shapes.set_input(1, {shapes.input(0)[0]});
  }
  void infer_types(TypeFacts& types) const override { share_type(types, {0, 1}); }

  Values compute(Inputs& in) const override {
    return {write(in[0], in[2], along_axis(in[1], 0, 2))};
  }
};

struct OneHotEncode : RowWriter {
  void declare(Declaration& op) override {
    op.name("_onehot_encode");
    op.doc("A matrix of zeros with a 1 in each row. `one_hot` is more general.");
    op.input("lhs", "The column of each row's 1.");
    op.input("rhs", "A matrix with the shape and type of the result.");
  }

  void infer_types(TypeFacts& types) const override { share_type(types, {1}); }

  Values compute(Inputs& in) const override {
    return {write(background(in[1].type()), in[0], full({{}, in[1].dtype()}, 1))};
  }
};

struct IndexCopy : Operation {
  void declare(Declaration& op) override {
    op.name("_contrib_index_copy");
    op.doc("Replaces slices along the first axis.");
    op.input("old_tensor", "Any array.");
    op.input("index_vector",
             "Where each new slice goes. Of several for one place, the last stays.");
    op.input("new_tensor", "The new slices.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(1, 1);
    shapes.set_input(1, Shape::of_rank(1));
    Shape slices = shapes.input(0);
    if (slices.rank() == 0) return;
    slices[0] = shapes.input(1)[0];
    shapes.set_input(2, slices);
  }
  void infer_types(TypeFacts& types) const override { share_type(types, {0, 2}); }

  Values compute(Inputs& in) const override {
    const Value rows = checked_indices(in[1], in[0].extent(0), op().name());
    return {scatter_assign(in[0], along_axis(rows, 0, in[0].rank()), in[2], 0)};
  }
};

const Register<Embedding> embedding;
const Register<SparseEmbedding> sparse_embedding;
const Register<Take> take_operator;
const Register<Pick> pick;
const Register<BatchTake> batch_take;
const Register<FillElement> fill_element;
const Register<OneHotEncode> one_hot_encode;
const Register<IndexCopy> index_copy;

}  // namespace
}  // namespace moxie
