// cuDNN's handle. Its descriptors need no GPU, so they are the real ones.
#include "tensors.h"

struct cudnnContext {
  int device;
  CUstream stream = nullptr;
};

CUstream emulator::stream_of(cudnnHandle_t handle) {
  if (handle->device != current_device() || handle->device != device_of(handle->stream)) {
    broken("cuDNN's handle, its stream and the context must be of one device");
  }
  return handle->stream;
}

emulator::Tensor emulator::tensor_at(cudnnTensorDescriptor_t descriptor, const void* address) {
  cudnnDataType_t type{};
  int rank = 0;
  int extents[CUDNN_DIM_MAX];
  int strides[CUDNN_DIM_MAX];
  if (cudnnGetTensorNdDescriptor(descriptor, CUDNN_DIM_MAX, &type, &rank, extents, strides) !=
      CUDNN_STATUS_SUCCESS) {
    broken("not a tensor's descriptor");
  }
  return Tensor{type, {extents, extents + rank}, {strides, strides + rank}}.at(address);
}

EMULATED cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext{emulator::current_device()};
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  emulator::stream_of(handle);
  return CUDNN_STATUS_SUCCESS;
}
