#include <cstdlib>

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
                                    {"DIST_KVSTORE", false},
                                    {"CXX14", true},
                                    {"INT64_TENSOR_SIZE", true},
                                    {"SIGNAL_HANDLER", false},
                                    {"DEBUG", false},
                                    {"TVM_OP", false}};

[[noreturn]] void fail_without_gpu(int id) {
  fail("cannot ask for the memory of gpu({}): GPUs are not implemented", id);
}

}  // namespace

const char* MXGetLastError() { return last_error(); }

int MXGetVersion(int* out) {
  return guard([&] { required(out, "out") = kAbiVersion; });
}

int MXLibInfoFeatures(const LibFeature** features, size_t* size) {
  return guard([&] {
    required(features, "features") = kFeatures;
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
  return guard([&] { required(out, "out") = 0; });
}

int MXGetGPUMemoryInformation(int dev, int*, int*) {
  return guard([&] { fail_without_gpu(dev); });
}

int MXGetGPUMemoryInformation64(int dev, uint64_t*, uint64_t*) {
  return guard([&] { fail_without_gpu(dev); });
}

int MXStorageEmptyCache(int dev_type, int dev_id) {
  return guard([&] {
    const Device device = Device::from_codes(dev_type, dev_id);
    require_available(device);
    release_cached_memory(device);
  });
}
