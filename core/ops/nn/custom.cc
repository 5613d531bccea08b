#include "base/text.h"
#include "ops/registry.h"

namespace moxie {
namespace {

// Listed because MXNet's Python package fails to load without it.
struct Custom : Operation {
  std::string op_type;

  void declare(Declaration& op) override {
    op.name("Custom", {"_npi_Custom"});
    op.doc("Not implemented: runs an operator that is written in the host's language.");
    op.ignore_other_attributes();
    op.input_list("data", "That operator's inputs.");
    op.attribute("op_type", op_type, "The name under which it is registered.");
  }

  [[noreturn]] void refuse() const {
    fail(ErrorKind::kNotImplemented, "cannot run {}: custom operators are not implemented",
         quoted(op_type));
  }

  // Only the user's code knows the inputs and outputs, so even a symbol would be wrong.
  void configure(Signature& /*signature*/) override { refuse(); }
  Values compute(Inputs& /*in*/) const override { refuse(); }
};

const Register<Custom> custom;

}  // namespace
}  // namespace moxie
