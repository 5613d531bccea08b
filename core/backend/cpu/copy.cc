#include "backend/cpu/copy.h"

#include "base/error.h"

namespace moxie::cpu {

KernelPtr make_copy(const Layout&, const Layout&) {
  fail(ErrorKind::kNotImplemented, "CPU kernels are not implemented");
}

}  // namespace moxie::cpu
