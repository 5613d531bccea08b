// MXNet's public operators that Moxie does not have. They are listed so that using one is an error:
// for any other name, MXNet's Python package keeps a placeholder that silently does nothing.
#include "ops/registry.h"

namespace moxie {
namespace {

struct Missing : Operation {
  Missing(const char* name) : name_(name) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc("Not implemented.");
    op.input_list("data", "Any arrays.");
    op.ignore_other_attributes();
  }

  [[noreturn]] static void refuse() {
    fail(ErrorKind::kNotImplemented, "this operator is not implemented");
  }

  void configure(Signature& /*signature*/) override { refuse(); }
  Values compute(Inputs& /*in*/) const override { refuse(); }

 private:
  const char* name_;
};

const Register<Missing> missing{"_contrib_quantize_asym", "_contrib_quantized_rnn", "_imdecode"};

}  // namespace
}  // namespace moxie
