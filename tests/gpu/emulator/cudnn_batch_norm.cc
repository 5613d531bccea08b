// cuDNN's batch normalization in training, with one mean for each channel and no activation.
#include <cmath>

#include "tensors.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using namespace emulator;
using Numbers = std::vector<double>;

constexpr size_t kWorkBytes = 512;
constexpr size_t kReserveBytes = 48;

struct Channels {
  Channels(const Tensor& x, const Tensor& vector, cudnnBatchNormMode_t mode,
           cudnnBatchNormOps_t ops)
      : count(x.extents[1]), places(x.count() / x.extents[0] / count), size(x.count() / count) {
    if (mode == CUDNN_BATCHNORM_PER_ACTIVATION || ops != CUDNN_BATCHNORM_OPS_BN) {
      broken("only plain spatial batch norms are emulated");
    }
    if (x.extents.size() < 4 || vector.count() != count || vector.extents[1] != count ||
        vector.type != (x.type == CUDNN_DATA_DOUBLE ? x.type : CUDNN_DATA_FLOAT)) {
      broken("a batch norm's descriptors do not fit each other");
    }
  }

  int64_t of(size_t element) const { return element / places % count; }
  Numbers sums(const auto& term) const {
    Numbers results(count);
    for (int64_t i = 0; i < count * size; ++i) results[of(i)] += term(i);
    return results;
  }

  int64_t count;
  int64_t places;
  int64_t size;  // of each
};

void require_alike(const Tensor& a, const Tensor& b) {
  if (a.type != b.type || a.extents != b.extents || a.strides != b.strides || a.overlaps(b)) {
    broken("a batch norm's images must be laid out alike, and apart");
  }
}

void use_spaces(CUstream stream, void* work, size_t work_bytes, void* reserve,
                size_t reserve_bytes) {
  if (work_bytes < kWorkBytes || reserve_bytes < kReserveBytes) broken("a space is too small");
  use_workspace(stream, work, work_bytes, 16);
  host_address(reserve, reserve_bytes);
}

}  // namespace

EMULATED cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnActivationDescriptor_t,
    cudnnTensorDescriptor_t, size_t* bytes) {
  *bytes = kReserveBytes;
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnTensorDescriptor_t,
    cudnnActivationDescriptor_t, size_t* bytes) {
  *bytes = kWorkBytes;
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnActivationDescriptor_t, size_t* bytes) {
  *bytes = kWorkBytes;
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t bnOps, const void* alpha,
    const void* beta, cudnnTensorDescriptor_t xDesc, const void* xData, cudnnTensorDescriptor_t,
    const void*, cudnnTensorDescriptor_t yDesc, void* yData,
    cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc, const void* bnScale, const void* bnBias, double,
    void* resultRunningMean, void* resultRunningVariance, double epsilon, void* resultSaveMean,
    void* resultSaveInvVariance, cudnnActivationDescriptor_t, void* workspace,
    size_t workSpaceSizeInBytes, void* reserveSpace, size_t reserveSpaceSizeInBytes) {
  const auto held = lock();
  if (resultRunningMean || resultRunningVariance) broken("running statistics are not emulated");
  const auto vector = [&](const void* data) { return tensor_at(bnScaleBiasMeanVarDesc, data); };
  const Tensor x = tensor_at(xDesc, xData);
  const Tensor y = tensor_at(yDesc, yData);
  require_alike(x, y);
  use_spaces(stream_of(handle), workspace, workSpaceSizeInBytes, reserveSpace,
             reserveSpaceSizeInBytes);
  enqueue_kernel(stream_of(handle),
                 [=, channels = Channels(x, vector(bnScale), mode, bnOps), scale = vector(bnScale),
                  bias = vector(bnBias), saved_mean = vector(resultSaveMean),
                  saved_inverse = vector(resultSaveInvVariance), fresh = scale_at(alpha, x.type),
                  old = scale_at(beta, x.type)] {
                   Numbers values = x.read();
                   const Numbers mean =
                       channels.sums([&](size_t i) { return values[i] / channels.size; });
                   Numbers inverse = channels.sums([&](size_t i) {
                     return std::pow(values[i] - mean[channels.of(i)], 2) / channels.size;
                   });
                   for (double& each : inverse) each = 1 / std::sqrt(each + epsilon);
                   const Numbers gamma = scale.read();
                   const Numbers shift = bias.read();
                   for (size_t i = 0; i < values.size(); ++i) {
                     const int64_t c = channels.of(i);
                     values[i] = shift[c] + gamma[c] * (values[i] - mean[c]) * inverse[c];
                   }
                   y.write(values, fresh, old);
                   saved_mean.write(mean);
                   saved_inverse.write(inverse);
                 });
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t bnOps,
    const void* alphaDataDiff, const void* betaDataDiff, const void* alphaParamDiff,
    const void* betaParamDiff, cudnnTensorDescriptor_t xDesc, const void* xData,
    cudnnTensorDescriptor_t, const void*, cudnnTensorDescriptor_t dyDesc, const void* dyData,
    cudnnTensorDescriptor_t, void*, cudnnTensorDescriptor_t dxDesc, void* dxData,
    cudnnTensorDescriptor_t dBnScaleBiasDesc, const void* bnScaleData, const void*,
    void* dBnScaleData, void* dBnBiasData, double, const void* savedMean,
    const void* savedInvVariance, cudnnActivationDescriptor_t, void* workSpace,
    size_t workSpaceSizeInBytes, void* reserveSpace, size_t reserveSpaceSizeInBytes) {
  const auto held = lock();
  const auto vector = [&](const void* data) { return tensor_at(dBnScaleBiasDesc, data); };
  const Tensor x = tensor_at(xDesc, xData);
  const Tensor dy = tensor_at(dyDesc, dyData);
  const Tensor dx = tensor_at(dxDesc, dxData);
  require_alike(x, dx);
  require_alike(dy, dx);
  use_spaces(stream_of(handle), workSpace, workSpaceSizeInBytes, reserveSpace,
             reserveSpaceSizeInBytes);
  const Numbers blend = {scale_at(alphaDataDiff, x.type), scale_at(betaDataDiff, x.type),
                         scale_at(alphaParamDiff, x.type), scale_at(betaParamDiff, x.type)};
  enqueue_kernel(stream_of(handle), [=, channels = Channels(x, vector(bnScaleData), mode, bnOps),
                                     scale = vector(bnScaleData), d_scale = vector(dBnScaleData),
                                     d_bias = vector(dBnBiasData), saved_mean = vector(savedMean),
                                     saved_inverse = vector(savedInvVariance)] {
    const Numbers mean = saved_mean.read();
    const Numbers inverse = saved_inverse.read();
    const Numbers gamma = scale.read();
    Numbers normal = x.read();
    for (size_t i = 0; i < normal.size(); ++i) {
      normal[i] = (normal[i] - mean[channels.of(i)]) * inverse[channels.of(i)];
    }
    Numbers g = dy.read();
    const Numbers of_bias = channels.sums([&](size_t i) { return g[i]; });
    const Numbers of_scale = channels.sums([&](size_t i) { return g[i] * normal[i]; });
    for (size_t i = 0; i < g.size(); ++i) {
      const int64_t c = channels.of(i);
      g[i] =
          gamma[c] * inverse[c] * (g[i] - (of_bias[c] + normal[i] * of_scale[c]) / channels.size);
    }
    dx.write(g, blend[0], blend[1]);
    d_scale.write(of_scale, blend[2], blend[3]);
    d_bias.write(of_bias, blend[2], blend[3]);
  });
  return CUDNN_STATUS_SUCCESS;
}
