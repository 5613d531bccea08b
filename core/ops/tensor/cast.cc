// Operators that change an array's dtype.
#include "ops/primitives/elementwise.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"

namespace moxie {
namespace {

struct Cast : SameShapeOperation {
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("Cast", {"cast", "_npi_cast", "_npx_cast"});
    op.doc("Converts the elements to another type. Fractions are cut off towards zero.");
    op.input("data", "Any array.");
    op.attribute("dtype", dtype, "The type of the result.").required();
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override { return {cast(in[0], dtype)}; }
};

// Mixed precision leaves float64 and integers alone.
bool is_mixable(DType dtype) { return is_floating(dtype) && dtype != DType::kFloat64; }

struct AmpCast : SameShapeOperation {
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("amp_cast");
    op.doc("The cast of mixed-precision graphs: it leaves float64 and integers as they are.");
    op.input("data", "Any array.");
    op.attribute("dtype", dtype, "The type that floating-point data gets.").required();
  }

  DType result_type(DType data) const { return is_mixable(data) ? dtype : data; }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) != DType::kUnknown) types.set_output(0, result_type(types.input(0)));
  }

  Values compute(Inputs& in) const override { return {cast(in[0], result_type(in[0].dtype()))}; }
};

struct AmpMulticast : Operation {
  int num_outputs = 0;
  bool cast_narrow = false;

  void declare(Declaration& op) override {
    op.name("amp_multicast");
    op.doc(
        "Gives floating-point arrays the widest dtype among them. float64 and integers stay as "
        "they are.");
    op.input_list("data", "Any arrays.");
    op.attribute("num_outputs", num_outputs, "The number of arrays.")
        .required()
        .range(1, 0.5 * Declaration::kMaxPorts);
    op.attribute("cast_narrow", cast_narrow, "Give them the narrowest instead.");
  }

  void configure(Signature& signature) override {
    signature.inputs.clear();
    for (int i = 0; i < num_outputs; ++i) signature.inputs.push_back({fmt::format("data_{}", i)});
    if (num_outputs > 1) number_outputs(signature, num_outputs);
  }

  DType common_type(DType a, DType b) const {
    if (a == DType::kUnknown || a == b) return b;
    // Neither of the two 16-bit types holds the other.
    if (!cast_narrow) return compute_type(a, b);
    return size_of(b) < size_of(a) ? b : a;
  }

  void infer_shapes(ShapeFacts& shapes) const override { unify_each_with_its_output(shapes); }

  void infer_types(TypeFacts& types) const override {
    DType common = DType::kUnknown;
    for (int i = 0; i < num_outputs; ++i) {
      if (types.input(i) == DType::kUnknown) return;
      if (is_mixable(types.input(i))) common = common_type(common, types.input(i));
    }
    for (int i = 0; i < num_outputs; ++i) {
      types.set_output(i, is_mixable(types.input(i)) ? common : types.input(i));
    }
  }

  Values compute(Inputs& in) const override {
    Values results;
    for (size_t i = 0; i < in.size(); ++i) results.push_back(cast(in[i], in.expected[i].dtype));
    return results;
  }
};

struct CopyTo : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_copyto", {"_npi_copyto"});
    op.doc("Copies into a given array, which may have another dtype or device.");
    op.input("data", "Any array.");
  }

  void infer_types(TypeFacts& types) const override {
    if (types.output() == DType::kUnknown) types.set_output(0, types.input(0));
  }

  Values compute(Inputs& in) const override { return {cast(in[0], in.expected[0].dtype)}; }
};

struct CastStorage : SameShapeOperation {
  std::string stype = "default";

  void declare(Declaration& op) override {
    op.name("cast_storage", {"_sparse_cast_storage"});
    op.doc(
        "A copy in another storage type. A sparse one stores the elements or rows that are not 0.");
    op.input("data", "Any array.");
    op.attribute("stype", stype, "The storage type of the result.")
        .required()
        .choices({"csr", "default", "row_sparse"});
  }

  Values compute(Inputs& in) const override {
    require_sparse_on_host(stype);
    if (stype != "default")
      require_rank(in[0].shape(), stype == "csr" ? 2 : 1, stype == "csr" ? 2 : kMaxRank);
    return {in[0]};
  }
};

const Register<Cast> cast_operator;
const Register<CastStorage> cast_storage;
const Register<AmpCast> amp_cast;
const Register<AmpMulticast> amp_multicast;
const Register<CopyTo> copy_to;

}  // namespace
}  // namespace moxie
