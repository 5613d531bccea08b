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

constexpr const char* kDoc = "Not implemented.";

const RegisterIterator<MissingIterator> missing[] = {
    {"ImageDetRecordIter", kDoc}, {"ImageRecordInt8Iter", kDoc},  {"ImageRecordIter", kDoc},
    {"ImageRecordIter_v1", kDoc}, {"ImageRecordUInt8Iter", kDoc}, {"ImageRecordUInt8Iter_v1", kDoc},
    {"LibSVMIter", kDoc}};

}  // namespace
}  // namespace moxie
