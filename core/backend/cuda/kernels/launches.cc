#include "backend/cuda/kernels/launches.h"

#include <unordered_map>

#include "backend/cuda/kernels/device_files.h"
#include "base/process.h"

namespace moxie::cuda {
namespace {

constexpr int64_t kScratchAlignment = 64;

using Files = decltype(device_files());

// Puts each file in the place of its first #include, and takes it out of `files`.
std::string with_includes(std::string_view text, Files& files) {
  constexpr std::string_view kDirective = "#include \"";
  std::string result;
  for (size_t at = 0; (at = text.find(kDirective)) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + kDirective.size());
    const std::string_view name = text.substr(0, text.find('"'));
    if (const auto file = files.extract(name)) result += with_includes(file.mapped(), files);
    text.remove_prefix(name.size() + 1);
  }
  return result.append(text);
}

// Eager calls plan again and again, and an outline is much shorter than its source.
struct Outlines {
  std::mutex mutex;
  std::unordered_map<int, std::unordered_map<std::string, CompiledKernel>> by_gpu;
};

CompiledKernel kernel_of(Gpu& gpu, const std::string& outline) {
  auto& outlines = immortal<Outlines>();
  const std::lock_guard lock(outlines.mutex);
  auto& known = outlines.by_gpu[gpu.id()];
  if (const auto found = known.find(outline); found != known.end()) return found->second;
  Files files = device_files();
  return known.try_emplace(outline, gpu, with_includes(outline, files)).first->second;
}

}  // namespace

std::string_view device_type(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
      return "float";
    case DType::kFloat64:
      return "double";
    case DType::kFloat16:
      return "Half";
    case DType::kBFloat16:
      return "BFloat";
    case DType::kUInt8:
      return "unsigned char";
    case DType::kInt8:
      return "signed char";
    case DType::kInt32:
      return "int";
    case DType::kInt64:
      return "Word";
    case DType::kBool:
      return "Boolean";
    case DType::kUnknown:
      break;
  }
  fail("expected a known dtype");
}

std::string_view bits_type(DType dtype) {
  constexpr std::string_view kTypes[] = {"unsigned char", "short", "int", "Word"};
  return kTypes[std::countr_zero(static_cast<uint64_t>(size_of(dtype)))];
}

Call& Call::type(std::string_view name, std::string_view type) {
  return code(fmt::format("using {} = {};", name, type));
}

Call& Call::constant(std::string_view name, int64_t value) {
  return code(fmt::format("constexpr int {} = {};", name, value));
}

Call& Call::code(std::string_view text) {
  definitions_.append(text).push_back('\n');
  return *this;
}

Call& Call::index_type(int64_t reach) { return type("Int", is_narrow(reach) ? "int" : "Word"); }

void Call::append(const Address& address) {
  addresses_.emplace_back(words_.size(), address);
  append(0);
}

// Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
void Call::append(Divisor divisor) {
  const auto value = static_cast<uint64_t>(divisor.value);
  const uint64_t shift = std::bit_width(value - 1);
  const uint64_t multiplier = (((uint64_t{1} << shift) - value) << 32) / value + 1;
  pass(value, is_narrow(divisor.value) ? shift << 32 | multiplier : 0);
}

Grid grid_of(int64_t threads) {
  const int64_t blocks = ceil_div(threads, kThreads);
  MOXIE_REQUIRE(blocks <= INT32_MAX, "expected at most 2^39 elements on a GPU, found {}", threads);
  return {{static_cast<unsigned>(blocks), 1, 1},
          {static_cast<unsigned>(std::min(round_up(threads, kWarp), kThreads)), 1, 1}};
}

Launches& Launches::start(KernelPlan& plan, Gpu& gpu, std::string name) {
  const auto launches = std::make_shared<Launches>(gpu, std::move(name));
  plan.kernel = launches;
  return *launches;
}

void Launches::add(const Call& call, const Grid& grid) {
  const std::string outline = fmt::format(
      "#include \"numbers.cuh\"\n{}#include \"{}\"\nstatic_assert(sizeof(Parameters) == {});\n",
      call.definitions_, call.file_, call.words_.size() * sizeof(uint64_t));
  launches_.push_back({kernel_of(gpu_, outline), grid, call.words_, call.addresses_});
}

Address Launches::reserve_scratch(int64_t bytes) {
  const Address address{Address::Base::kScratch, 0, scratch_bytes_};
  scratch_bytes_ = checked_add(scratch_bytes_, round_up(bytes, kScratchAlignment));
  return address;
}

CUdeviceptr Launches::keep(std::span<const std::byte> table) {
  const int64_t bytes = std::ssize(table);
  std::byte* const data = gpu_.allocate(bytes);
  MOXIE_REQUIRE(data, "out of memory: could not allocate {} bytes on gpu({})", bytes, gpu_.id());
  tables_.emplace_back(data, [gpu = &gpu_, bytes](std::byte* own) { gpu->free(own, bytes); });
  gpu_.upload(data, table.data(), bytes);
  return address_of(data);
}

void Launches::run(const KernelArguments& arguments) const {
  std::vector<uint64_t> words;
  for (const Launch& launch : launches_) {
    words = launch.words;
    for (const auto& [word, address] : launch.addresses) {
      const auto& [base, index, offset] = address;
      words[word] = offset + address_of(base == Address::Base::kInput    ? arguments.inputs[index]
                                        : base == Address::Base::kOutput ? arguments.outputs[index]
                                                                         : arguments.scratch);
    }
    launch.kernel.launch(launch.grid, words.front());
  }
}

}  // namespace moxie::cuda
