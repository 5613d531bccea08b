// MXNet's iterators that Moxie does not have. Front ends fail to load unless they are listed.

#include "io/registry.h"

namespace moxie {
namespace {

struct MissingIterator {
  void declare(Schema& /*schema*/) {}
  std::unique_ptr<Iterator> open() const {
    fail(ErrorKind::kNotImplemented, "this iterator is not implemented");
  }
};

const RegisterIterator<MissingIterator> libsvm("LibSVMIter", "Not implemented.");

}  // namespace
}  // namespace moxie
