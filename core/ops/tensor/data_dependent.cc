// Operators whose shape or success depends on the elements. MXNet's Python package cannot be
// imported without their names.
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct DataDependent : Operation {
  [[noreturn]] static void refuse() {
    fail(ErrorKind::kNotImplemented, "this operator is not implemented");
  }

  void configure(Signature& /*signature*/) final { refuse(); }
  Values compute(Inputs& /*in*/) const final { refuse(); }
};

struct Nonzero : DataDependent {
  void declare(Declaration& op) override {
    op.name("_npx_nonzero");
    op.doc("Not implemented: the indices of the elements that are not 0.");
    op.input("x", "Any array.");
  }
};

struct ConstraintCheck : DataDependent {
  std::string msg = "Constraint violated.";

  void declare(Declaration& op) override {
    op.name("_npx_constraint_check");
    op.doc("Not implemented: fails unless every element is true.");
    op.input("input", "Booleans.");
    op.attribute("msg", msg, "The message of the error.");
  }
};

const Register<Nonzero> nonzero;
const Register<ConstraintCheck> constraint_check;

}  // namespace
}  // namespace moxie
