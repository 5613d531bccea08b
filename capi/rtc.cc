// Users' own CUDA kernels.
#include "mxnet/c_api/rtc.h"
#include "backend/gpu_services.h"
#include "base/text.h"
#include "objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct ModuleObject {
  static constexpr std::string_view kKind = "a CUDA module";

  std::shared_ptr<UserModule> module;
};

struct KernelObject {
  static constexpr std::string_view kKind = "a CUDA kernel";

  struct Parameter {
    bool is_array;
    bool is_const;
    DType dtype;
  };

  std::shared_ptr<UserModule> module;
  std::string name;
  std::vector<Parameter> parameters;
};

void call(const KernelObject& kernel, const Device& device, void** arguments, const Grid& grid) {
  Accelerator& gpu = accelerator_of(device);
  const size_t count = kernel.parameters.size();
  const std::span given = list_of(arguments, count, "args");
  std::vector<Array> arrays(count);
  std::vector<engine::Variable*> reads;
  std::vector<engine::Variable*> writes;
  std::vector<std::byte*> addresses(count);
  std::vector<std::span<const std::byte>> values;
  for (size_t i = 0; i < count; ++i) {
    const auto& [is_array, is_const, dtype] = kernel.parameters[i];
    if (!is_array) {
      values.push_back(bytes_of(given[i], size_of(dtype), "args"));
      continue;
    }
    const Array& array = arrays[i] = array_of(given[i]);
    require_reachable(array.device(), device);
    MOXIE_REQUIRE(array.dtype() == dtype, ErrorKind::kType,
                  "kernel {}, argument {}: expected an array of {}, found {}", quoted(kernel.name),
                  i, dtype, array.dtype());
    (is_const ? reads : writes).push_back(array.storage().get());
    values.push_back(std::as_bytes(std::span(&addresses[i], 1)));
  }
  engine::run_and_wait({reads, writes}, [&] {
    for (size_t i = 0; i < count; ++i)
      addresses[i] = arrays[i].is_none() ? nullptr : arrays[i].data();
    kernel.module->launch(gpu, kernel.name, grid, values);
  });
}

}  // namespace

int MXRtcCudaModuleCreate(const char* source, int num_options, const char** options,
                          int num_exports, const char** exports, CudaModuleHandle* out) {
  return guard([&] {
    return_handle(out, std::make_shared<ModuleObject>(
                           gpu_services().compile(std::string(text_of(source, "source")),
                                                  strings_of(options, num_options, "options"),
                                                  strings_of(exports, num_exports, "exports"))));
  });
}

int MXRtcCudaModuleFree(CudaModuleHandle handle) {
  return guard([&] { free_handle<ModuleObject>(handle); });
}

int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char* name, int num_args, int* is_ndarray,
                          int* is_const, int* arg_types, CudaKernelHandle* out) {
  return guard([&] {
    KernelObject kernel{object_of<ModuleObject>(handle)->module,
                        std::string(text_of(name, "name"))};
    const std::span are_arrays = list_of(is_ndarray, num_args, "is_ndarray");
    const std::span are_const = list_of(is_const, num_args, "is_const");
    const std::span dtypes = list_of(arg_types, num_args, "arg_types");
    for (size_t i = 0; i < dtypes.size(); ++i) {
      kernel.parameters.push_back(
          {are_arrays[i] != 0, are_const[i] != 0, dtype_from_code(dtypes[i])});
    }
    return_handle(out, std::make_shared<KernelObject>(std::move(kernel)));
  });
}

int MXRtcCudaKernelFree(CudaKernelHandle handle) {
  return guard([&] { free_handle<KernelObject>(handle); });
}

int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void** args, uint32_t grid_dim_x,
                        uint32_t grid_dim_y, uint32_t grid_dim_z, uint32_t block_dim_x,
                        uint32_t block_dim_y, uint32_t block_dim_z, uint32_t shared_mem) {
  return guard([&] {
    const auto kernel = object_of<KernelObject>(handle);
    call(*kernel, {DeviceKind::kGpu, dev_id}, args,
         {{grid_dim_x, grid_dim_y, grid_dim_z},
          {block_dim_x, block_dim_y, block_dim_z},
          shared_mem});
  });
}
