#include "array/sparse.h"
#include "autograd/operators.h"
#include "engine/engine.h"
#include "formats/params.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "ops/tensor/reshape.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

template <class Extent, class Rank>
void create(const Extent* shape, Rank ndim, int dev_type, int dev_id, int dtype,
            NDArrayHandle* out) {
  const TensorType type{dims_of(shape, ndim, "shape"), dtype_from_code(dtype)};
  return_array(out, Array(type, Device::from_codes(dev_type, dev_id)));
}

template <class Rank, class Extent>
void get_shape(NDArrayHandle handle, Rank* out_dim, const Extent** out_pdata) {
  const Shape shape = array_of(handle).shape();
  required(out_dim, "out_dim") = rank_for_caller<Rank>(shape);
  required(out_pdata, "out_pdata") = keep<Shape>(extents_for_caller<Extent>(shape)).data();
}

Array row_of(const Array& array, int64_t index) {
  const Array row = array.at(index);
  return row.shape().rank() == 0 && !numpy_shapes() ? row.reshaped({1}) : row;
}

Array reshaped(const Array& array, const Dims& spec, bool reverse) {
  array.storage();
  // Plain extents may cover only the first elements, which the Reshape operator would refuse.
  const bool is_plain = std::ranges::all_of(spec, [](int64_t extent) { return extent > 0; });
  return array.reshaped(is_plain ? Shape(spec) : resolve_reshape(array.shape(), spec, reverse));
}

// Gradients pass through a view that is taken while recording.
template <class View, class... Arguments>
void return_view(NDArrayHandle handle, NDArrayHandle* out, View view,
                 const Arguments&... arguments) {
  const autograd::Tracked whole = object_of<ArrayObject>(handle)->tracked();
  return_tracked(out, autograd::track_view(whole, std::invoke(view, whole.array, arguments...)));
}

void return_arrays(NamedArrays contents, uint32_t* out_size, NDArrayHandle** out_arr,
                   uint32_t* out_name_size, const char*** out_names) {
  struct Loaded;
  required(out_size, "out_size") = contents.arrays.size();
  required(out_name_size, "out_name_size") = contents.names.size();
  required(out_names, "out_names") = keep_strings<Loaded>(std::move(contents.names));
  NDArrayHandle*& result = required(out_arr, "out_arr");
  std::vector<NDArrayHandle> handles(contents.arrays.size());
  for (size_t i = 0; i < handles.size(); ++i) return_array(&handles[i], contents.arrays[i]);
  result = keep<Loaded>(std::move(handles)).data();
}

}  // namespace

int MXNDArrayCreateNone(NDArrayHandle* out) {
  return guard([&] { return_array(out, Array()); });
}

int MXNDArrayCreate(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                    int /*delay_alloc*/, NDArrayHandle* out) {
  return guard([&] { create(shape, ndim, dev_type, dev_id, int(DType::kFloat32), out); });
}

int MXNDArrayCreateEx(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                      int /*delay_alloc*/, int dtype, NDArrayHandle* out) {
  return guard([&] { create(shape, ndim, dev_type, dev_id, dtype, out); });
}

int MXNDArrayCreateEx64(const int64_t* shape, int ndim, int dev_type, int dev_id,
                        int /*delay_alloc*/, int dtype, NDArrayHandle* out) {
  return guard([&] { create(shape, ndim, dev_type, dev_id, dtype, out); });
}

int MXNDArrayFree(NDArrayHandle handle) {
  return guard([&] { free_handle<ArrayObject>(handle); });
}

int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim, const uint32_t** out_pdata) {
  return guard([&] { get_shape(handle, out_dim, out_pdata); });
}

int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata) {
  return guard([&] { get_shape(handle, out_dim, out_pdata); });
}

int MXNDArrayGetShapeEx64(NDArrayHandle handle, int* out_dim, const int64_t** out_pdata) {
  return guard([&] { get_shape(handle, out_dim, out_pdata); });
}

int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype) {
  return guard([&] { required(out_dtype, "out_dtype") = int(array_of(handle).dtype()); });
}

int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id) {
  return guard([&] {
    const Array array = array_of(handle);
    required(out_dev_type, "out_dev_type") = array.is_none() ? 0 : int(array.device().kind);
    required(out_dev_id, "out_dev_id") = array.is_none() ? 0 : array.device().id;
  });
}

int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type) {
  return guard([&] {
    required(out_storage_type, "out_storage_type") = int(array_of(handle).storage_type());
  });
}

int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void* data, size_t size) {
  return guard([&] { array_of(handle).copy_from_host(data, narrow<int64_t>(size, "the size")); });
}

int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size) {
  return guard([&] { array_of(handle).copy_to_host(data, narrow<int64_t>(size, "the size")); });
}

int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata) {
  return guard([&] { required(out_pdata, "out_pdata") = values_of(array_of(handle)).escape(); });
}

int MXNDArrayWaitToRead(NDArrayHandle handle) {
  return guard([&] {
    if (const Array array = array_of(handle); !array.is_none()) array.wait_to_read();
  });
}

int MXNDArrayWaitToWrite(NDArrayHandle handle) {
  return guard([&] {
    if (const Array array = array_of(handle); !array.is_none()) array.wait_to_write();
  });
}

int MXNDArrayWaitAll() {
  return guard([] { engine::wait_for_all(); });
}

int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end,
                   NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, &Array::slice, slice_begin, slice_end); });
}

int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end,
                     NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, &Array::slice, slice_begin, slice_end); });
}

int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, row_of, idx); });
}

int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, row_of, idx); });
}

int MXNDArrayReshape(NDArrayHandle handle, int ndim, int* dims, NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, reshaped, dims_of(dims, ndim, "dims"), false); });
}

int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t* dims, bool reverse,
                       NDArrayHandle* out) {
  return guard([&] { return_view(handle, out, reshaped, dims_of(dims, ndim, "dims"), reverse); });
}

int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle* out) {
  return guard([&] { return_tracked(out, object_of<ArrayObject>(src)->tracked()); });
}

int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle* out) {
  return guard([&] { return_array(out, array_of(handle)); });
}

int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out) {
  return guard([&] { return_array(out, values_of(array_of(handle))); });
}

int MXNDArraySave(const char* fname, uint32_t num_args, NDArrayHandle* args, const char** keys) {
  return guard([&] {
    save_params(std::string(text_of(fname, "fname")),
                {arrays_of(args, num_args, "args"), strings_of(keys, keys ? num_args : 0, "keys")});
  });
}

int MXNDArrayLoad(const char* fname, uint32_t* out_size, NDArrayHandle** out_arr,
                  uint32_t* out_name_size, const char*** out_names) {
  return guard([&] {
    return_arrays(load_params(std::string(text_of(fname, "fname"))), out_size, out_arr,
                  out_name_size, out_names);
  });
}

int MXNDArrayLoadFromBuffer(const void* ndarray_buffer, size_t size, uint32_t* out_size,
                            NDArrayHandle** out_arr, uint32_t* out_name_size,
                            const char*** out_names) {
  return guard([&] {
    return_arrays(parse_params(bytes_of(ndarray_buffer, size, "ndarray_buffer"), "the buffer"),
                  out_size, out_arr, out_name_size, out_names);
  });
}

int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t* out_size, const char** out_buf) {
  return guard([&] {
    const std::string& record = keep<struct RawBytes>(to_array_record(array_of(handle)));
    required(out_size, "out_size") = record.size();
    required(out_buf, "out_buf") = record.data();
  });
}

int MXNDArrayLoadFromRawBytes(const void* buf, size_t size, NDArrayHandle* out) {
  return guard(
      [&] { return_array(out, parse_array_record(bytes_of(buf, size, "buf"), "the buffer")); });
}
