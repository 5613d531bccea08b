// Shared memory and DLPack.
#include <dlpack/dlpack.h>
#include <unistd.h>

#include "array/shared_memory.h"
#include "callbacks.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr std::pair<DType, DLDataTypeCode> kTypeCodes[] = {
    {DType::kFloat32, kDLFloat}, {DType::kFloat64, kDLFloat},   {DType::kFloat16, kDLFloat},
    {DType::kUInt8, kDLUInt},    {DType::kInt8, kDLInt},        {DType::kInt32, kDLInt},
    {DType::kInt64, kDLInt},     {DType::kBFloat16, kDLBfloat}, {DType::kBool, kDLBool}};

DType dtype_of(const DLDataType& type) {
  // DLPack had no booleans in MXNet's day, so its Python package describes them as one bit.
  if (type.code == kDLUInt && type.bits == 1 && type.lanes == 1) return DType::kBool;
  for (const auto& [dtype, code] : kTypeCodes) {
    if (type.code == code && type.bits == 8 * size_of(dtype) && type.lanes == 1) return dtype;
  }
  refuse("expected a DLPack type that arrays can have, found code {} with {} bits and {} lanes",
         type.code, type.bits, type.lanes);
}

template <class Extent, class Rank>
Shape known_shape(const Extent* extents, Rank rank) {
  const Dims dims = dims_of(extents, rank, "shape");
  if (std::ranges::any_of(dims, [](int64_t extent) { return extent < 0; })) {
    refuse("expected a shape without negative extents, found {}", dims);
  }
  return dims;
}

void require_row_major(const DLTensor& tensor, const Shape& shape) {
  if (!tensor.strides || shape.contains(0)) return;
  int64_t expected = 1;
  for (int axis = shape.rank(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] == 1 || tensor.strides[axis] == expected) continue;
    refuse("expected a dense row-major tensor, found a stride of {} on axis {} of {}",
           tensor.strides[axis], axis, shape);
  }
}

void call_deleter(DLManagedTensor* tensor) {
  if (tensor && tensor->deleter) tensor->deleter(tensor);
}

void from_dlpack(DLManagedTensorHandle dlpack, bool is_transient, NDArrayHandle* out) {
  required(out, "out_handle");
  DLManagedTensor& given = required(static_cast<DLManagedTensor*>(dlpack), "dlpack");
  const DLTensor& tensor = given.dl_tensor;
  if (tensor.device.device_type != kDLCPU) {
    refuse("expected a tensor in the host's memory, found device type {}",
           static_cast<int>(tensor.device.device_type));
  }
  const TensorType type{known_shape(tensor.shape, tensor.ndim), dtype_of(tensor.dtype)};
  const int64_t bytes = type.bytes();
  require_row_major(tensor, type.shape);
  if (bytes > 0) required(static_cast<std::byte*>(tensor.data), "data");
  auto* const data = static_cast<std::byte*>(tensor.data) + (tensor.data ? tensor.byte_offset : 0);
  if (reinterpret_cast<uintptr_t>(data) % size_of(type.dtype) != 0) {
    refuse("expected elements that are aligned to {} bytes", size_of(type.dtype));
  }
  const auto release = [copy = given, original = is_transient ? nullptr : &given,
                        lease = HostLease()](void*) mutable {
    if (lease.is_current()) call_deleter(original ? original : &copy);
  };
  const Storage::Foreign memory{{data, release}};
  return_array(out, Array(std::make_shared<Storage>(Device{}, bytes, memory), 0, type));
}

struct Exported {
  Array array;
  Dims shape;
  DLManagedTensor tensor{.dl_tensor = {.device = {kDLCPU, 0}}};
};

}  // namespace

int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int* shared_pid, int* shared_id) {
  return guard([&] {
    required(shared_pid, "shared_pid") = getpid();
    required(shared_id, "shared_id") = share_between_processes(array_of(handle));
  });
}

int MXNDArrayCreateFromSharedMem(int /*shared_pid*/, int shared_id, const uint32_t* shape,
                                 uint32_t ndim, int dtype, NDArrayHandle* out) {
  return guard([&] {
    required(out, "out");
    return_array(out,
                 open_shared_array(shared_id, {known_shape(shape, ndim), dtype_from_code(dtype)}));
  });
}

int MXNDArrayCreateFromSharedMemEx(int /*shared_pid*/, int shared_id, const int* shape, int ndim,
                                   int dtype, NDArrayHandle* out) {
  return guard([&] {
    required(out, "out");
    return_array(out,
                 open_shared_array(shared_id, {known_shape(shape, ndim), dtype_from_code(dtype)}));
  });
}

int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle* out_dlpack) {
  return guard([&] {
    DLManagedTensorHandle& result = required(out_dlpack, "out_dlpack");
    const Array array = array_of(handle);
    auto exported = std::make_unique<Exported>(Exported{array, array.shape()});
    DLTensor& tensor = exported->tensor.dl_tensor;
    tensor.data = array.escape();
    if (!array.device().is_host()) tensor.device = {kDLCUDA, array.device().id};
    tensor.ndim = array.shape().rank();
    tensor.shape = exported->shape.begin();
    const auto* entry =
        std::ranges::find(kTypeCodes, array.dtype(), [](auto each) { return each.first; });
    tensor.dtype = {static_cast<uint8_t>(entry->second),
                    static_cast<uint8_t>(8 * size_of(array.dtype())), 1};
    exported->tensor.deleter = [](DLManagedTensor* self) {
      delete static_cast<Exported*>(self->manager_ctx);
    };
    exported->tensor.manager_ctx = exported.get();
    result = &exported.release()->tensor;
  });
}

int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle* out_handle) {
  return guard([&] { from_dlpack(dlpack, false, out_handle); });
}

int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle,
                          NDArrayHandle* out_handle) {
  return guard([&] { from_dlpack(dlpack, transient_handle, out_handle); });
}

int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack) {
  return guard([&] { call_deleter(static_cast<DLManagedTensor*>(dlpack)); });
}
