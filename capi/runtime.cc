#include <cstdlib>

#include "base/accelerator.h"
#include "base/random.h"
#include "base/settings.h"
#include "base/text.h"
#include "callbacks.h"
#include "engine/engine.h"
#include "guard.h"
#include "mxnet/c_api.h"
#include "storage/buffer.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr int kAbiVersion = 10901;

// Front ends raise an error for a name that is not listed, so all of MXNet's are here. The CPU_
// entries say what the build requires; kernels choose wider instructions as they run.
constexpr LibFeature kFeatures[] = {{"CUDA", false},
                                    {"CUDNN", false},
                                    {"NCCL", false},
                                    {"CUDA_RTC", false},
                                    {"TENSORRT", false},
                                    {"CPU_SSE", true},
                                    {"CPU_SSE2", true},
                                    {"CPU_SSE3", false},
                                    {"CPU_SSE4_1", false},
                                    {"CPU_SSE4_2", false},
                                    {"CPU_SSE4A", false},
                                    {"CPU_AVX", false},
                                    {"CPU_AVX2", false},
                                    {"OPENMP", false},
                                    {"SSE", false},
                                    {"F16C", false},
                                    {"JEMALLOC", false},
                                    {"BLAS_OPEN", true},
                                    {"BLAS_ATLAS", false},
                                    {"BLAS_MKL", false},
                                    {"BLAS_APPLE", false},
                                    {"LAPACK", true},
                                    {"MKLDNN", true},
                                    {"OPENCV", true},
                                    {"CAFFE", false},
                                    {"PROFILER", false},
                                    {"DIST_KVSTORE", true},
                                    {"CXX14", true},
                                    {"INT64_TENSOR_SIZE", true},
                                    {"SIGNAL_HANDLER", false},
                                    {"DEBUG", false},
                                    {"TVM_OP", false}};

// The first four depend on the CUDA plugin.
std::vector<LibFeature> available_features() {
  std::vector<LibFeature> features(std::begin(kFeatures), std::end(kFeatures));
  for (LibFeature& feature : std::span(features).first(4)) feature.enabled = accelerators();
  return features;
}

// The older function's int is too small for most GPUs, so it stops at its largest value.
template <class Size>
void describe_memory(int id, Size* free_bytes, Size* total_bytes) {
  constexpr uint64_t kMost = std::numeric_limits<Size>::max();
  const auto capacity = accelerator_of({DeviceKind::kGpu, id}).capacity();
  required(free_bytes, "free_mem") = static_cast<Size>(std::min(capacity.free_bytes, kMost));
  required(total_bytes, "total_mem") = static_cast<Size>(std::min(capacity.total_bytes, kMost));
}

}  // namespace

const char* MXGetLastError() { return last_error(); }

int MXGetVersion(int* out) {
  return guard([&] { required(out, "out") = kAbiVersion; });
}

int MXLibInfoFeatures(const LibFeature** features, size_t* size) {
  return guard([&] {
    static const auto* const available = new std::vector(available_features());
    required(features, "features") = available->data();
    required(size, "size") = std::size(kFeatures);
  });
}

int MXNotifyShutdown() {
  note_shutdown();
  return guard([] { engine::wait_for_all(); });
}

int MXSetNumOMPThreads(int thread_num) {
  return guard([&] { set_thread_count(thread_num); });
}

int MXEngineSetBulkSize(int bulk_size, int* prev_bulk_size) {
  thread_local int current = 0;
  return guard([&] {
    int& previous = required(prev_bulk_size, "prev_bulk_size");
    previous = std::exchange(current, bulk_size);
  });
}

int MXGetEnv(const char* name, const char** value) {
  return guard([&] { required(value, "value") = std::getenv(&required(name, "name")); });
}

int MXSetEnv(const char* name, const char* value) {
  return guard([&] {
    const char* variable = &required(name, "name");
    if ((value ? setenv(variable, value, 1) : unsetenv(variable)) != 0) {
      refuse("expected the name of an environment variable, found {}", quoted(variable));
    }
  });
}

int MXRandomSeed(int seed) {
  return guard([&] { seed_random(static_cast<uint32_t>(seed)); });
}

int MXRandomSeedContext(int seed, int dev_type, int dev_id) {
  return guard(
      [&] { seed_random(static_cast<uint32_t>(seed), Device::from_codes(dev_type, dev_id)); });
}

int MXIsNumpyShape(int* curr) {
  return guard([&] { required(curr, "curr") = static_cast<int>(numpy_shape_mode()); });
}

int MXSetIsNumpyShape(int is_np_shape, int* prev) {
  return guard([&] {
    int& previous = required(prev, "prev");
    if (is_np_shape < 0 || is_np_shape > 2) refuse("expected 0, 1 or 2, found {}", is_np_shape);
    previous = static_cast<int>(set_numpy_shape_mode(static_cast<NumpyShapeMode>(is_np_shape)));
  });
}

int MXGetGPUCount(int* out) {
  return guard([&] { required(out, "out") = accelerators() ? accelerators()->count() : 0; });
}

int MXGetGPUMemoryInformation(int dev, int* free_mem, int* total_mem) {
  return guard([&] { describe_memory(dev, free_mem, total_mem); });
}

int MXGetGPUMemoryInformation64(int dev, uint64_t* free_mem, uint64_t* total_mem) {
  return guard([&] { describe_memory(dev, free_mem, total_mem); });
}

int MXStorageEmptyCache(int dev_type, int dev_id) {
  return guard([&] { release_cached_memory(Device::from_codes(dev_type, dev_id)); });
}
