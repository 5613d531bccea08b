#include <fmt/ranges.h>

#include <map>

#include "backend/cuda/compiler.h"
#include "backend/cuda/services.h"
#include "base/text.h"

namespace moxie::cuda {
namespace {

std::vector<size_t> parameter_sizes(CUfunction function) {
  std::vector<size_t> sizes;
  for (size_t offset = 0, size = 0;
       cuFuncGetParamInfo(function, sizes.size(), &offset, &size) == CUDA_SUCCESS;) {
    sizes.push_back(size);
  }
  return sizes;
}

class Module final : public UserModule {
 public:
  Module(std::string source, std::vector<std::string> options, std::vector<std::string> exports)
      : source_(std::move(source)), options_(std::move(options)), exports_(std::move(exports)) {
    binary_for(architecture_of(0));  // so that a fault in the source shows at once
  }
  Module(const Module&) = delete;

  ~Module() override {
    for (const auto& [gpu, module] : loaded_) {
      try {
        const Gpu::Scope scope(*gpu);
        check(cuStreamSynchronize(gpu->stream()), "run the queued work");
        cuModuleUnload(module);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait fails in the same way
      }
    }
  }

  void launch(Accelerator& accelerator, const std::string& name, const Grid& grid,
              std::span<const std::span<const std::byte>> parameters) override {
    auto& gpu = static_cast<Gpu&>(accelerator);
    const Gpu::Scope scope(gpu);
    CUfunction function = find(gpu, name);
    std::vector<const void*> addresses;
    std::vector<size_t> sizes;
    for (const auto& parameter : parameters) {
      addresses.push_back(parameter.data());
      sizes.push_back(parameter.size());
    }
    const std::vector<size_t> expected = parameter_sizes(function);
    MOXIE_REQUIRE(sizes == expected,
                  "kernel {}: expected a signature with parameters of {} bytes, found {}",
                  quoted(name), expected, sizes);
    CompiledKernel(gpu, function).launch_with(grid, addresses);
  }

 private:
  const Binary& binary_for(int architecture) {
    if (!binaries_.contains(architecture)) {
      binaries_[architecture] = compile(source_, architecture, options_, exports_);
    }
    return binaries_[architecture];
  }

  CUfunction find(Gpu& gpu, const std::string& name) {
    const std::lock_guard lock(mutex_);
    const Binary& binary = binary_for(gpu.architecture());
    if (!loaded_.contains(&gpu)) {
      CUmodule module = nullptr;
      check(cuModuleLoadData(&module, binary.image.data()), "load a kernel");
      loaded_[&gpu] = module;
    }
    const size_t position = std::ranges::find(exports_, name) - exports_.begin();
    const std::string& symbol = position < exports_.size() ? binary.symbols[position] : name;
    CUfunction function = nullptr;
    const CUresult result = cuModuleGetFunction(&function, loaded_[&gpu], symbol.c_str());
    MOXIE_REQUIRE(result != CUDA_ERROR_NOT_FOUND,
                  "expected a kernel {} that is extern \"C\" or among the exports, found none",
                  quoted(name));
    check(result, "find a kernel");
    return function;
  }

  std::string source_;
  std::vector<std::string> options_;
  std::vector<std::string> exports_;
  std::mutex mutex_;
  std::map<int, Binary> binaries_;
  std::map<Gpu*, CUmodule> loaded_;
};

}  // namespace

std::shared_ptr<UserModule> Services::compile(std::string source, std::vector<std::string> options,
                                              std::vector<std::string> exports) {
  return std::make_shared<Module>(std::move(source), std::move(options), std::move(exports));
}

}  // namespace moxie::cuda
