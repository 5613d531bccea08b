// cuDNN's graph API. The real library checks each graph, suggests engines and builds their plans,
// all for an H100 that is described to it in place of the handle. Only running a plan is emulated.
#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "cudnn_graphs.h"

using emulator::broken;
using emulator::Description;

#define REAL(function) real<decltype(function)>(#function)

namespace {

constexpr std::string_view kH100 = R"({
  "deviceName": "NVIDIA H100 80GB HBM3", "deviceVer": 900, "driverVer": 13000, "cudaDeviceId": 0,
  "pciDeviceId": 0, "isTccDriver": 0, "supportCoopLaunch": 1, "multiProcessorCount": 132,
  "warpSize": 32, "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
  "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxCtasPerSM": 32, "regsPerBlock": 65536,
  "maxRegistersPerSM": 65536, "maxSharedMemoryPerBlock": 49152,
  "maxSharedMemoryPerBlockOptin": 232448, "reservedSharedMemoryPerBlock": 1024,
  "totalGlobalMem": 85017493504, "l2CacheSize": 52428800, "smClockRateKHz": 1980000,
  "memClockRateKHz": 2619000})";

auto& descriptions = *new std::map<cudnnBackendDescriptor_t, std::shared_ptr<Description>>();

template <class Function>
Function* real(const char* name) {
  static void* const library = dlopen("libcudnn.so.9", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) broken("cuDNN does not work without a GPU as expected");
}

cudnnStatus_t set_device(cudnnBackendDescriptor_t descriptor, Description::Name name) {
  static const cudnnBackendDescriptor_t device = [] {
    cudnnBackendDescriptor_t made = nullptr;
    require(REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &made));
    require(REAL(cudnnBackendSetAttribute)(made, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION,
                                           CUDNN_TYPE_CHAR, kH100.size() + 1, kH100.data()));
    require(REAL(cudnnBackendFinalize)(made));
    return made;
  }();
  return REAL(cudnnBackendSetAttribute)(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                        &device);
}

template <class T>
std::vector<int64_t> integers_at(const void* values, int64_t count) {
  return {static_cast<const T*>(values), static_cast<const T*>(values) + count};
}

void note(Description& description, Description::Name name, cudnnBackendAttributeType_t type,
          int64_t count, const void* values) {
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (const auto part : std::span(static_cast<const cudnnBackendDescriptor_t*>(values), count)) {
      description.parts[name].push_back(descriptions.at(part));
    }
  } else if (type == CUDNN_TYPE_FLOAT || type == CUDNN_TYPE_DOUBLE) {
    description.reals[name] =
        emulator::scale_at(values, type == CUDNN_TYPE_FLOAT ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE);
  } else if (type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR) {
    description.integers[name] = integers_at<int64_t>(values, count);
  } else {
    description.integers[name] = type == CUDNN_TYPE_BOOLEAN ? integers_at<bool>(values, count)
                                                            : integers_at<int32_t>(values, count);
  }
}

std::vector<cudnnBackendNumericalNote_t> notes_of(cudnnBackendDescriptor_t configuration) {
  cudnnBackendDescriptor_t engine = nullptr;
  int64_t count = 0;
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const auto get = REAL(cudnnBackendGetAttribute);
  require(REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine));
  require(get(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count,
              &engine));
  require(get(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
              std::ssize(notes), &count, notes.data()));
  require(REAL(cudnnBackendDestroyDescriptor)(engine));
  notes.resize(count);
  return notes;
}

}  // namespace

EMULATED cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                                    cudnnBackendDescriptor_t* descriptor) {
  const auto held = emulator::lock();
  const cudnnStatus_t status = REAL(cudnnBackendCreateDescriptor)(type, descriptor);
  if (status == CUDNN_STATUS_SUCCESS) {
    descriptions[*descriptor] = std::make_shared<Description>(Description{type});
  }
  return status;
}

EMULATED cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  const auto held = emulator::lock();
  if (descriptions.erase(descriptor) == 0) broken("a descriptor is destroyed twice");
  return REAL(cudnnBackendDestroyDescriptor)(descriptor);
}

EMULATED cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                                cudnnBackendAttributeName_t name,
                                                cudnnBackendAttributeType_t type, int64_t count,
                                                const void* values) {
  const auto held = emulator::lock();
  Description& description = *descriptions.at(descriptor);
  if (type == CUDNN_TYPE_HANDLE) {
    emulator::require_no_capture(emulator::stream_of(*static_cast<const cudnnHandle_t*>(values)));
    if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE) return CUDNN_STATUS_SUCCESS;
    if (name != CUDNN_ATTR_EXECUTION_PLAN_HANDLE) return CUDNN_STATUS_BAD_PARAM;
    description.integers[name] = {emulator::current_device()};
    return set_device(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
  }
  const cudnnStatus_t status =
      REAL(cudnnBackendSetAttribute)(descriptor, name, type, count, values);
  if (status != CUDNN_STATUS_SUCCESS) return status;
  note(description, name, type, count, values);
  if (name == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG) {
    const auto notes = notes_of(*static_cast<const cudnnBackendDescriptor_t*>(values));
    description.integers[CUDNN_ATTR_ENGINE_NUMERICAL_NOTE] = {notes.begin(), notes.end()};
  }
  if (name != CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH) return status;
  return set_device(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
}

EMULATED cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                                cudnnBackendAttributeName_t name,
                                                cudnnBackendAttributeType_t type, int64_t most,
                                                int64_t* count, void* values) {
  const auto held = emulator::lock();
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    for (const auto result : std::span(static_cast<cudnnBackendDescriptor_t*>(values), most)) {
      descriptions.at(result)->parts = descriptions.at(descriptor)->parts;
    }
  }
  return REAL(cudnnBackendGetAttribute)(descriptor, name, type, most, count, values);
}

EMULATED cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                           cudnnBackendDescriptor_t operands) {
  const auto held = emulator::lock();
  const CUstream stream = emulator::stream_of(handle);
  const Description& planned = *descriptions.at(plan);
  const Description& given = *descriptions.at(operands);
  if (planned.integer(CUDNN_ATTR_EXECUTION_PLAN_HANDLE) != emulator::current_device()) {
    broken("a plan was made for another GPU");
  }
  const auto has_note = [&](cudnnBackendNumericalNote_t note) {
    return std::ranges::count(planned.integers.at(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE), note) > 0;
  };
  if (has_note(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)) broken("an engine is not deterministic");

  // NOLINTBEGIN(performance-no-int-to-ptr)
  int64_t workspace_bytes = 0;
  require(REAL(cudnnBackendGetAttribute)(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                         CUDNN_TYPE_INT64, 1, nullptr, &workspace_bytes));
  emulator::use_workspace(stream,
                          reinterpret_cast<void*>(given.integer(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)),
                          workspace_bytes, 128);
  std::map<int64_t, const void*> addresses;
  for (const int64_t number : given.integers.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)) {
    const int64_t address =
        given.integers.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(addresses.size());
    addresses[number] = reinterpret_cast<const void*>(address);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  const Description& graph = planned.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                                 .part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  emulator::enqueue_kernel(
      stream, emulator::bind_graph(graph, addresses, has_note(CUDNN_NUMERICAL_NOTE_TENSOR_CORE)));
  return CUDNN_STATUS_SUCCESS;
}
