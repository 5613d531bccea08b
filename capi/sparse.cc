// Sparse arrays, and their parts.
#include "array/sparse.h"

#include "array/rows.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

// MXNet's "auxiliary arrays" are the indptr, if there is one, and then the indices.
int64_t part_count(StorageType storage) { return static_cast<int>(storage); }

void require_part(const Array& array, int64_t part) {
  const int64_t count = array.is_sparse() ? part_count(array.storage_type()) : 0;
  if (part < 0 || part >= count) {
    refuse("expected one of the {} auxiliary arrays of a {} array, found number {}", count,
           array.storage_type(), part);
  }
}

bool is_indptr(const Array& array, int64_t part) {
  require_part(array, part);
  return array.storage_type() == StorageType::kCsr && part == 0;
}

// The parts get their sizes when they are written.
template <class Extent, class Rank>
void create(int code, const Extent* shape, Rank ndim, int dev_type, int dev_id, int dtype,
            uint32_t count, const int* part_dtypes, NDArrayHandle* out) {
  const StorageType storage = storage_from_code(code);
  if (count != part_count(storage)) {
    refuse("expected {} auxiliary arrays for the storage type {}, found {}", part_count(storage),
           storage, count);
  }
  for (const int each : list_of(part_dtypes, count, "aux_type")) {
    const DType found = dtype_from_code(each);
    if (found != DType::kInt64) refuse("expected auxiliary arrays of int64, found {}", found);
  }
  return_array(out,
               zeros_stored_as(storage, {dims_of(shape, ndim, "shape"), dtype_from_code(dtype)},
                               Device::from_codes(dev_type, dev_id)));
}

void get_part_dtype(NDArrayHandle handle, int64_t part, int* out_type) {
  require_part(array_of(handle), part);
  required(out_type, "out_type") = static_cast<int>(DType::kInt64);
}

void get_part(NDArrayHandle handle, int64_t part, NDArrayHandle* out) {
  const Array array = array_of(handle);
  const bool wants_indptr = is_indptr(array, part);
  const PatternPtr pattern = unchecked_parts_of(array).pattern;
  const Array copy = index_array(wants_indptr ? pattern->row_starts : pattern->indices);
  return_array(out, array.device() == copy.device() ? copy : copy.clone(array.device()));
}

void set_part(const Array& array, int part, const Array& source) {
  const bool sets_indptr = part >= 0 && is_indptr(array, part);
  SparseParts parts = unchecked_parts_of(array);
  if (part < 0) {
    MOXIE_REQUIRE(source.dtype() == array.dtype(), "expected values of {}, found {}", array.dtype(),
                  source.dtype());
    parts.values = source.clone(array.device());
    parts.values.wait_to_read();
  } else if (sets_indptr) {
    parts.pattern = std::make_shared<const Pattern>(parts.pattern->indices, index_list(source));
  } else {
    parts.pattern = std::make_shared<const Pattern>(index_list(source), parts.pattern->row_starts);
  }
  set_parts(array, std::move(parts), false);
}

}  // namespace

int MXNDArrayCreateSparseEx(int storage_type, const uint32_t* shape, uint32_t ndim, int dev_type,
                            int dev_id, int /*delay_alloc*/, int dtype, uint32_t num_aux,
                            int* aux_type, uint32_t* /*aux_ndims*/, const uint32_t* /*aux_shape*/,
                            NDArrayHandle* out) {
  return guard(
      [&] { create(storage_type, shape, ndim, dev_type, dev_id, dtype, num_aux, aux_type, out); });
}

int MXNDArrayCreateSparseEx64(int storage_type, const int64_t* shape, int ndim, int dev_type,
                              int dev_id, int /*delay_alloc*/, int dtype, uint32_t num_aux,
                              int* aux_type, int* /*aux_ndims*/, const int64_t* /*aux_shape*/,
                              NDArrayHandle* out) {
  return guard(
      [&] { create(storage_type, shape, ndim, dev_type, dev_id, dtype, num_aux, aux_type, out); });
}

int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int* out_type) {
  return guard([&] { get_part_dtype(handle, i, out_type); });
}

int MXNDArrayGetAuxType64(NDArrayHandle handle, int64_t i, int* out_type) {
  return guard([&] { get_part_dtype(handle, i, out_type); });
}

int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out) {
  return guard([&] { get_part(handle, i, out); });
}

int MXNDArrayGetAuxNDArray64(NDArrayHandle handle, int64_t i, NDArrayHandle* out) {
  return guard([&] { get_part(handle, i, out); });
}

int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src, int i) {
  return guard([&] {
    const Array destination = array_of(handle_dst);
    const Array source = values_of(array_of(handle_src));
    if (destination.is_sparse() || i >= 0) return set_part(destination, i, source);
    MOXIE_REQUIRE(source.shape().count() == destination.shape().count(),
                  "expected to copy {} elements into shape {}, found shape {}",
                  destination.shape().count(), destination.shape(), source.shape());
    destination.copy_from(source.reshaped(destination.shape()));
    destination.wait_to_read();
  });
}

int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool /*full_check*/) {
  return guard([&] {
    if (const Array array = array_of(handle); array.is_sparse()) parts_of(array);
  });
}
