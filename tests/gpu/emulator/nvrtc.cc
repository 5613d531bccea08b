// The real NVRTC compiles every kernel, but what comes out is the source, for the host's compiler.
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstring>
#include <map>
#include <string>

#include "emulator.h"

namespace {

auto& sources = *new std::map<nvrtcProgram, std::string>();

}  // namespace

// So that a cache never mistakes our results for real ones.
EMULATED nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

EMULATED nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                                        int count, const char* const* headers,
                                        const char* const* names) {
  static const auto real = reinterpret_cast<decltype(&nvrtcCreateProgram)>(
      dlsym(dlopen("libnvrtc.so.13", RTLD_NOW | RTLD_NOLOAD), "nvrtcCreateProgram"));
  const nvrtcResult result = real(program, source, name, count, headers, names);
  const auto held = emulator::lock();
  sources[*program] = source;
  return result;
}

EMULATED nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  const auto held = emulator::lock();
  *size = sources.at(program).size() + 1;
  return NVRTC_SUCCESS;
}

EMULATED nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  const auto held = emulator::lock();
  std::memcpy(image, sources.at(program).c_str(), sources.at(program).size() + 1);
  return NVRTC_SUCCESS;
}

EMULATED nvrtcResult nvrtcGetLoweredName(nvrtcProgram, const char* expression, const char** name) {
  *name = expression;
  return NVRTC_SUCCESS;
}
