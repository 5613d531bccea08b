// How our kernels are put together. A file in device/ defines `run(Parameters)`. A Call gives it
// the definitions that it is compiled with and the members of that struct, and a primitive's kernel
// is a list of calls.
#pragma once

#include <bit>
#include <concepts>
#include <string>
#include <vector>

#include "backend/cuda/compiler.h"
#include "backend/cuda/cuda_backend.h"

namespace moxie::cuda {

// A pointer that is known only when the kernel runs.
struct Address {
  enum class Base { kInput, kOutput, kScratch };
  Base base;
  int index = 0;
  int64_t offset = 0;  // in bytes

  static Address input(int index) { return {Base::kInput, index}; }
  static Address output(int index = 0) { return {Base::kOutput, index}; }
  Address operator+(int64_t bytes) const { return {base, index, offset + bytes}; }
};

// A positive number that the device divides by.
struct Divisor {
  int64_t value;
};

// The device's name for a dtype, and for any dtype of that size where elements are only moved.
std::string_view device_type(DType dtype);
std::string_view bits_type(DType dtype);

// The threads of a block, as kThreads in numbers.cuh.
inline constexpr int64_t kThreads = 256;
inline constexpr int64_t kWarp = 32;

// Up to this many elements, the time goes in launching. So one general kernel serves every layout.
inline constexpr int64_t kFewElements = 1 << 16;

class Call {
 public:
  explicit Call(std::string_view file) : file_(file) {}

  // Each new set of definitions is compiled anew, so no extent belongs among them.
  Call& type(std::string_view name, std::string_view type);
  Call& type(std::string_view name, DType dtype) { return type(name, device_type(dtype)); }
  Call& constant(std::string_view name, int64_t value);
  Call& code(std::string_view text);
  // Defines Int, with 32 bits if indices and offsets up to `reach` leave room in them.
  Call& index_type(int64_t reach);

  // Appends members to Parameters. Each takes 8 bytes, except that a Divisor takes 16.
  template <class... Values>
  Call& pass(const Values&... values) {
    (append(values), ...);
    return *this;
  }
  // Passes a Complaint, which the next wait throws as "`text`, found VALUE".
  Call& complaint(Gpu& gpu, ErrorKind kind, const std::string& text) {
    return pass(address_of(gpu.complaint()), gpu.complaint_number(kind, text));
  }

 private:
  friend class Launches;

  void append(std::integral auto value) { words_.push_back(static_cast<uint64_t>(value)); }
  void append(float value) { append(std::bit_cast<uint32_t>(value)); }
  void append(double value) { append(std::bit_cast<uint64_t>(value)); }
  void append(const Address& address);
  void append(Divisor divisor);

  std::string_view file_;
  std::string definitions_;
  std::vector<uint64_t> words_;
  std::vector<std::pair<size_t, Address>> addresses_;  // and which word each is
};

// Whether Int has 32 bits.
constexpr bool is_narrow(int64_t reach) { return reach <= 1 << 30; }

constexpr int64_t power_of_two_from(int64_t least) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
}

// At least this many threads, in whole warps.
Grid grid_of(int64_t threads);

class Launches final : public Kernel {
 public:
  // Becomes the plan's kernel.
  static Launches& start(KernelPlan& plan, Gpu& gpu, std::string name);
  Launches(Gpu& gpu, std::string name) : gpu_(gpu), name_(std::move(name)) {}

  Gpu& gpu() const { return gpu_; }
  // Compiles the call, if it is the first of its kind.
  void add(const Call& call, const Grid& grid);
  Address reserve_scratch(int64_t bytes);
  // Copies a table to the GPU, for as long as this lives.
  CUdeviceptr keep(std::span<const std::byte> table);

  void run(const KernelArguments& arguments) const override;
  std::string name() const override { return name_; }
  int64_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  struct Launch {
    CompiledKernel kernel;
    Grid grid;
    std::vector<uint64_t> words;
    std::vector<std::pair<size_t, Address>> addresses;
  };

  Gpu& gpu_;
  std::string name_;
  std::vector<Launch> launches_;
  std::vector<std::shared_ptr<std::byte>> tables_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace moxie::cuda
