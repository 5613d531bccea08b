#include "backend/cuda/compiler.h"

#include <nvrtc.h>

#include <map>

#include "backend/cuda/disk_cache.h"
#include "base/process.h"

namespace moxie::cuda {
namespace {

void check(nvrtcResult result) {
  MOXIE_REQUIRE(result == NVRTC_SUCCESS, "NVRTC failed: {}", nvrtcGetErrorString(result));
}

std::string text_of(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) {
  size_t size = 0;
  check(measure(program, &size));
  std::string text(size, '\0');
  check(get(program, text.data()));
  return text;
}

// They stay for good, since a graph or the queue may hold their functions. Sources differ by
// expression and dtype, and not by extent, so their number levels off.
struct Modules {
  std::mutex mutex;
  std::map<std::pair<int, std::string>, CUmodule> by_gpu_and_source;
};

CUmodule module_of(const Gpu& gpu, const std::string& source) {
  auto& modules = immortal<Modules>();
  const std::lock_guard lock(modules.mutex);
  CUmodule& module = modules.by_gpu_and_source[{gpu.id(), source}];
  if (module) return module;
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  const std::string image = cached_on_disk(
      fmt::format("// NVRTC {}.{}, sm_{}\n{}", major, minor, gpu.architecture(), source),
      [&] { return compile(source, gpu.architecture(), {"--std=c++20"}).image; });
  cuda::check(cuModuleLoadData(&module, image.data()), "load a kernel");
  return module;
}

}  // namespace

Binary compile(const std::string& source, int architecture, std::vector<std::string> options,
               std::span<const std::string> names) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  for (const std::string& name : names) check(nvrtcAddNameExpression(program, name.c_str()));
  options.push_back(fmt::format("--gpu-architecture=sm_{}", architecture));
  std::vector<const char*> arguments;
  for (const std::string& option : options) arguments.push_back(option.c_str());
  if (nvrtcCompileProgram(program, std::ssize(arguments), arguments.data()) != NVRTC_SUCCESS) {
    fail("a GPU kernel did not compile:\n{}",
         text_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
  }
  Binary binary{text_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)};
  for (const std::string& name : names) {
    const char* symbol = nullptr;
    check(nvrtcGetLoweredName(program, name.c_str(), &symbol));
    binary.symbols.emplace_back(symbol);
  }
  return binary;
}

CompiledKernel::CompiledKernel(Gpu& gpu, const std::string& source, const char* name)
    : gpu_(&gpu), function_(nullptr) {
  const Gpu::Scope scope(gpu);
  cuda::check(cuModuleGetFunction(&function_, module_of(gpu, source), name), "find a kernel");
}

void CompiledKernel::launch_with(const Grid& grid, std::span<const void* const> parameters) const {
  const Gpu::Scope scope(*gpu_);
  const auto& [blocks, threads, shared_bytes] = grid;
  cuda::check(
      cuLaunchKernel(function_, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2],
                     shared_bytes, gpu_->stream(), const_cast<void**>(parameters.data()), nullptr),
      "launch a kernel");
}

}  // namespace moxie::cuda
