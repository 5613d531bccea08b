// cuDNN's average pooling, and its gradient.
#include "tensors.h"
#include "windows.h"

using emulator::broken;
using emulator::Tensor;

namespace {

// Adds each window's mean to `y`, or else spreads `y` over `x`.
cudnnStatus_t pool(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                   cudnnTensorDescriptor_t of_x, const Tensor& x, const Tensor& y, bool is_forward,
                   const void* alpha, const void* beta) {
  const int rank = static_cast<int>(x.extents.size());
  cudnnPoolingMode_t mode{};
  cudnnNanPropagation_t nan{};
  int axes = 0;
  int kernel[3];
  int pad[3];
  int stride[3];
  int extents[CUDNN_DIM_MAX];
  if (cudnnGetPoolingNdDescriptor(pooling, 3, &mode, &nan, &axes, kernel, pad, stride) != 0 ||
      axes + 2 != rank || cudnnGetPoolingNdForwardOutputDim(pooling, of_x, rank, extents) != 0 ||
      y.extents != std::vector<int64_t>(extents, extents + rank) || x.type != y.type) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  for (int axis = 0; axis < axes; ++axis) {
    if (pad[axis] >= kernel[axis]) return CUDNN_STATUS_NOT_SUPPORTED;
  }
  const bool counts_padding = mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (!counts_padding && mode != CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING) {
    broken("only average pooling is emulated");
  }
  if (x.overlaps(y)) broken("a pooling's result overlaps its operand");
  const emulator::Windows windows{{x.extents.begin() + 2, x.extents.end()},
                                  {y.extents.begin() + 2, y.extents.end()},
                                  {kernel, kernel + axes},
                                  {stride, stride + axes},
                                  std::vector<int64_t>(axes, 1),
                                  {pad, pad + axes}};
  const auto work = [=, alpha = emulator::scale_at(alpha, x.type),
                     beta = emulator::scale_at(beta, x.type)] {
    const int64_t planes = x.extents[0] * x.extents[1];
    const int64_t x_plane = x.count() / planes;
    const int64_t y_plane = y.count() / planes;
    const auto taps = windows.taps();
    std::vector<double> sizes(y_plane, counts_padding ? Tensor{x.type, windows.kernel}.count() : 0);
    for (const auto& tap : taps) sizes[tap.output] += counts_padding ? 0 : 1;
    const std::vector<double> source = (is_forward ? x : y).read();
    std::vector<double> result((is_forward ? y : x).count());
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (const auto& tap : taps) {
        const int64_t in_x = plane * x_plane + tap.data;
        const int64_t in_y = plane * y_plane + tap.output;
        result[is_forward ? in_y : in_x] += source[is_forward ? in_x : in_y] / sizes[tap.output];
      }
    }
    (is_forward ? y : x).write(result, alpha, beta);
  };
  emulator::enqueue_kernel(emulator::stream_of(handle), work);
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

EMULATED cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                                           const void* alpha, cudnnTensorDescriptor_t of_x,
                                           const void* x, const void* beta,
                                           cudnnTensorDescriptor_t of_y, void* y) {
  return pool(handle, pooling, of_x, emulator::tensor_at(of_x, x), emulator::tensor_at(of_y, y),
              true, alpha, beta);
}

EMULATED cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                                            const void* alpha, cudnnTensorDescriptor_t of_y,
                                            const void* y, cudnnTensorDescriptor_t of_dy,
                                            const void* dy, cudnnTensorDescriptor_t of_x,
                                            const void* x, const void* beta,
                                            cudnnTensorDescriptor_t of_dx, void* dx) {
  const Tensor given = emulator::tensor_at(of_dy, dy);
  const Tensor result = emulator::tensor_at(of_dx, dx);
  if (emulator::tensor_at(of_y, y).strides != given.strides ||
      emulator::tensor_at(of_x, x).strides != result.strides) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  return pool(handle, pooling, of_dx, result, given, false, alpha, beta);
}
