// One GPU: its context, streams and memory pool.
#pragma once

#include <cuda.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/accelerator.h"
#include "base/error.h"

namespace moxie::cuda {

// Throws unless the driver's call succeeded. `doing` completes "CUDA failed to".
void check(CUresult result, const char* doing);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

// In the current context.
Owned<CUstream> make_stream();

// 90 for sm_90. Does not start the GPU.
int architecture_of(int id);

// Where a kernel reports a bad value, which the next wait then throws. The first thread to change
// `number` from 0, with atomicCAS, writes the value.
struct Complaint {
  int32_t number;
  int32_t unused;
  double value;
};

class Gpu final : public Accelerator {
 public:
  // Makes the GPU's context current, as every call of the driver, cuDNN and cuBLASLt needs. The
  // host's own context comes back afterwards.
  class Scope {
   public:
    explicit Scope(const Gpu& gpu);
    Scope(const Scope&) = delete;
    ~Scope();
  };

  explicit Gpu(int id);

  int id() const { return id_; }
  const std::string& name() const { return name_; }
  int architecture() const { return architecture_; }
  int multiprocessors() const { return multiprocessors_; }

  // Where this thread's kernels go. While a kernel runs, this may be a stream that is being
  // captured, so it may only launch and copy: it must not allocate, wait or touch host memory.
  CUstream stream() const;
  // What is queued on `later` from now on follows all that `earlier`, one of ours, has now.
  void order(CUstream earlier, CUstream later) const;

  // A number above 0 for a Complaint, which is then thrown as "`text`, found VALUE".
  int32_t complaint_number(ErrorKind kind, const std::string& text);
  // The address of the one Complaint.
  std::byte* complaint() const { return complaint_; }

  std::byte* allocate(int64_t bytes) override;
  void free(std::byte* data, int64_t bytes) noexcept override;
  MemoryUse use() override;
  void release() override;
  Capacity capacity() override;
  void upload(std::byte* to, const std::byte* from_host, int64_t bytes) override;
  void download(std::byte* to_host, const std::byte* from, int64_t bytes) override;
  void wait() override;
  void copy(std::byte* to, Accelerator& source, const std::byte* from, int64_t bytes) override;
  void clear(std::byte* data, int64_t bytes) override;
  const Backend& backend() override { return *backend_; }
  std::function<void()> capture(FunctionRef<void()> launch) override;

 private:
  class Temporary;

  std::byte* allocate_on(CUstream stream, int64_t bytes);
  void throw_any_complaint();

  int id_;
  std::string name_;
  int architecture_ = 0;
  int multiprocessors_ = 0;
  CUcontext context_ = nullptr;
  CUmemoryPool pool_ = nullptr;
  CUstream compute_ = nullptr;
  CUstream uploads_ = nullptr;
  CUstream downloads_ = nullptr;
  std::byte* complaint_ = nullptr;
  std::atomic<int64_t> live_bytes_{0};
  std::mutex capture_mutex_;
  std::mutex mutex_;  // for the complaints
  std::vector<std::pair<ErrorKind, std::string>> complaints_;
  std::shared_ptr<const Backend> backend_;
};

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace moxie::cuda
