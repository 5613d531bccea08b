// Devices and contexts. There are two small ones.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "emulator.h"

struct CUctx_st {
  int device;
};

namespace {

CUctx_st contexts[] = {{0}, {1}};
thread_local std::vector<CUcontext> stack;

}  // namespace

std::unique_lock<std::recursive_mutex> emulator::lock() {
  static auto* const mutex = new std::recursive_mutex();
  return std::unique_lock(*mutex);
}

void emulator::broken(std::string_view rule) {
  std::fprintf(stderr, "GPU emulator: %.*s\n", static_cast<int>(rule.size()), rule.data());
  std::abort();
}

int emulator::current_device() {
  if (stack.empty()) broken("a call needs a current context");
  return stack.back()->device;
}

bool emulator::is_idle() { return std::getenv("MOXIE_EMULATOR_IDLE") != nullptr; }

EMULATED CUresult cuInit(unsigned) { return CUDA_SUCCESS; }

EMULATED CUresult cuGetErrorString(CUresult, const char** text) {
  *text = "refused by the emulator";
  return CUDA_SUCCESS;
}

EMULATED CUresult cuDeviceGetCount(int* count) {
  *count = std::size(contexts);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::snprintf(name, length, "emulator");
  return CUDA_SUCCESS;
}

EMULATED CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *value = 9;
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *value = 0;
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      *value = 2;
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

EMULATED CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

EMULATED CUresult cuCtxPushCurrent(CUcontext context) {
  stack.push_back(context);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = &contexts[emulator::current_device()];
  stack.pop_back();
  return CUDA_SUCCESS;
}
