#include "moxie_objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

Array array_for_buffer(NDArrayHandle handle, int dtype) {
  Array array = array_of(handle);
  const DType given = dtype_from_code(dtype);
  MOXIE_REQUIRE(array.is_none() || given == array.dtype(), ErrorKind::kType,
                "expected a buffer of {} like the array, found one of {}", array.dtype(), given);
  return array;
}

}  // namespace

int MoxieArrayCopyFromBuffer(NDArrayHandle array, const void* buffer, int dtype, int64_t count) {
  return guard([&] { array_for_buffer(array, dtype).copy_from_host(buffer, count); });
}

int MoxieArrayCopyToBuffer(NDArrayHandle array, void* buffer, int dtype, int64_t count) {
  return guard([&] { array_for_buffer(array, dtype).copy_to_host(buffer, count); });
}
