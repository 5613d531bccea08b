// Operators that change an array's dtype.
#include "ops/primitives/elementwise.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Cast : SameShapeOperation {
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("Cast", {"cast"});
    op.doc("Converts the elements to another type. Fractions are cut off towards zero.");
    op.input("data", "Any array.");
    op.attribute("dtype", dtype, "The type of the result.").required();
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override { return {cast(in[0], dtype)}; }
};

struct AmpCast : SameShapeOperation {
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("amp_cast");
    op.doc("The cast of mixed-precision graphs: it leaves integers as they are.");
    op.input("data", "Any array.");
    op.attribute("dtype", dtype, "The type that floating-point data gets.").required();
  }

  DType result_type(DType data) const { return is_floating(data) ? dtype : data; }

  void infer_types(TypeFacts& types) const override {
    if (types.input(0) != DType::kUnknown) types.set_output(0, result_type(types.input(0)));
  }

  Values compute(Inputs& in) const override { return {cast(in[0], result_type(in[0].dtype()))}; }
};

struct CopyTo : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_copyto");
    op.doc("Copies into a given array, which may have another dtype or device.");
    op.input("data", "Any array.");
  }

  void infer_types(TypeFacts& types) const override {
    if (types.output() == DType::kUnknown) types.set_output(0, types.input(0));
  }

  Values compute(Inputs& in) const override { return {cast(in[0], in.expected[0].dtype)}; }
};

const Register<Cast> cast_operator;
const Register<AmpCast> amp_cast;
const Register<CopyTo> copy_to;

}  // namespace
}  // namespace moxie
