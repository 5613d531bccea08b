// Compiles kernels for the host, and launches them.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <string>

#include "blocks.h"
#include "emulator.h"

using emulator::broken;

struct CUfunc_st {
  int device;
  std::string source;
  void (*run)(Machine*, void**) = nullptr;
  std::vector<size_t> sizes;
};

struct CUmod_st {
  int device;
  std::string source;
  std::map<std::string, CUfunc_st> functions;
};

namespace {

namespace fs = std::filesystem;

std::string for_host(const std::string& source) {
  static const std::regex dynamic(R"(extern __shared__ (?:__align__\(\d+\) )?([\w ]+) (\w+)\[\];)");
  static const std::regex assembly(
      R"re(asm\("([\w.]+) [^"]*"\s*:\s*"=\w"\((.*?)\)\s*:\s*"\w"\((.*?)\)\);)re");
  std::string result;
  std::string rest = std::regex_replace(source, dynamic, "$1* const $2 = ($1*)machine->shared;");
  for (std::smatch found; std::regex_search(rest, found, assembly); rest = found.suffix()) {
    std::string instruction = found[1];
    std::ranges::replace(instruction, '.', '_');
    result += found.prefix().str() + "ptx_" + instruction + found.format("($2, $3);");
  }
  return result + rest;
}

void compile(CUfunc_st& function) {
  const fs::path prelude = fs::path(EMULATOR_SOURCES) / "device_code.inc";
  std::string text;
  std::getline(std::ifstream(prelude), text, '\0');
  text += for_host(function.source);
  const char* const cache = std::getenv("MOXIE_CACHE_DIR");
  if (!cache) broken("MOXIE_CACHE_DIR must name a folder");
  fs::create_directories(cache);
  const std::string path = fs::path(cache) / std::to_string(std::hash<std::string>()(text));
  if (!fs::exists(path + ".so")) {
    const std::string own = path + "-" + std::to_string(getpid());
    std::ofstream(own + ".cc") << text;
    // A misaligned access is an error on a GPU.
    const std::string command =
        "c++ -std=c++20 -O1 -pipe -w -fPIC -shared -nostdlib -fwrapv "
        "-fno-strict-aliasing -fno-gnu-unique -fsanitize=alignment,bounds "
        "-fsanitize-undefined-trap-on-error "
        "-I'" EMULATOR_SOURCES "' '" +
        own + ".cc' -o '" + own + ".so' -lm -lgcc";
    // NOLINTNEXTLINE(bugprone-command-processor): a test names the folder.
    if (std::system(command.c_str()) != 0) broken("the host's compiler refused " + own + ".cc");
    fs::rename(own + ".cc", path + ".cc");
    fs::rename(own + ".so", path + ".so");
  }
  void* const library = dlopen((path + ".so").c_str(), RTLD_NOW);
  if (!library) broken(dlerror());
  function.run = reinterpret_cast<decltype(function.run)>(dlsym(library, "emulated_run"));
  function.sizes.resize(1024);
  const auto describe = reinterpret_cast<int (*)(size_t*)>(dlsym(library, "emulated_describe"));
  function.sizes.resize(describe(function.sizes.data()));
}

// A copy of a parameter, with whatever looks like a device's address made the host's.
std::vector<uint64_t> translated(const void* parameter, size_t bytes) {
  std::vector<uint64_t> words(bytes / 8 + 1);
  std::memcpy(words.data(), parameter, bytes);
  for (uint64_t& word : words) {
    if (!emulator::is_device_address(word)) continue;
    word = reinterpret_cast<uint64_t>(emulator::host_address(word));
  }
  return words;
}

}  // namespace

// NVRTC asks for the driver's cache, and crashes if this is missing.
EMULATED CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }

EMULATED CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = new CUmod_st{emulator::current_device(), static_cast<const char*>(image)};
  return CUDA_SUCCESS;
}

// Queued work does not refer to it.
EMULATED CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const auto held = emulator::lock();
  const std::string expression = name;
  if (module->source.find(expression.substr(0, expression.find('<'))) == std::string::npos) {
    return CUDA_ERROR_NOT_FOUND;
  }
  const std::string entries =
      "\nextern \"C\" int emulated_describe(size_t* sizes) { return emulated_sizes(&" + expression +
      ", sizes); }\nextern \"C\" void emulated_run(Machine* given, void** values) { machine = "
      "given; "
      "emulated_call(&" +
      expression + ", values); }\n";
  *function =
      &module->functions.try_emplace(name, module->device, module->source + entries).first->second;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t*, size_t* size) {
  const auto held = emulator::lock();
  if (!function->run) compile(*function);
  if (index >= function->sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *size = function->sizes[index];
  return CUDA_SUCCESS;
}

EMULATED CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, CUstream stream,
                                 void** parameters, void**) {
  const auto held = emulator::lock();
  if (function->device != emulator::current_device() ||
      function->device != emulator::device_of(stream)) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  const uint64_t threads = uint64_t{threads_x} * threads_y * threads_z;
  if (threads == 0 || threads > 1024 || threads_z > 64 || blocks_x == 0 || blocks_x > INT32_MAX ||
      blocks_y == 0 || blocks_y > 65535 || blocks_z == 0 || blocks_z > 65535 ||
      shared_bytes > 48 << 10) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (emulator::is_idle()) return CUDA_SUCCESS;
  if (!function->run) compile(*function);
  std::vector<std::vector<uint64_t>> values;
  for (const size_t bytes : function->sizes) values.push_back(translated(*parameters++, bytes));
  emulator::enqueue(stream, [=, run = function->run]() mutable {
    std::vector<void*> addresses;
    for (auto& value : values) addresses.push_back(value.data());
    emulator::run_blocks({blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z},
                         shared_bytes, [&](Machine& machine) { run(&machine, addresses.data()); });
  });
  return CUDA_SUCCESS;
}
