#include "backend/cuda/gpu.h"

#include <algorithm>

#include "backend/cuda/cuda_backend.h"

namespace moxie::cuda {
namespace {

// The driver puts a copy this small into the stream's own commands, and does not wait.
constexpr int64_t kLargestInlineUpload = 64 << 10;

thread_local CUstream captured_stream = nullptr;

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(cuDeviceGetAttribute(&value, attribute, device), "describe the GPU");
  return value;
}

CUmemoryPool make_pool(int id) {
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, id}};
  CUmemoryPool pool = nullptr;
  check(cuMemPoolCreate(&pool, &properties), "create a memory pool");
  // Or every wait would give the idle memory back.
  cuuint64_t keep = UINT64_MAX;
  check(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
        "create a memory pool");
  return pool;
}

}  // namespace

void check(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = "unknown error";
  const bool is_known = cuGetErrorString(result, &reason) == CUDA_SUCCESS;
  fail("CUDA failed to {}: {} ({})", doing, is_known ? reason : "error", static_cast<int>(result));
}

// None of our streams waits for the default one, which is the host's.
Owned<CUstream> make_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  return {stream, cuStreamDestroy};
}

int architecture_of(int id) {
  CUdevice device = 0;
  check(cuDeviceGet(&device, id), "open the GPU");
  return 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

Gpu::Scope::Scope(const Gpu& gpu) { check(cuCtxPushCurrent(gpu.context_), "select the GPU"); }

Gpu::Scope::~Scope() {
  CUcontext ours = nullptr;
  cuCtxPopCurrent(&ours);
}

// Memory that is first used on the given stream, and last on the compute stream.
class Gpu::Temporary {
 public:
  Temporary(Gpu& gpu, CUstream stream, int64_t bytes)
      : gpu_(gpu), data_(gpu.allocate_on(stream, bytes)), bytes_(bytes) {
    MOXIE_REQUIRE(data_, "out of memory: could not allocate {} bytes on gpu({})", bytes, gpu.id_);
  }
  Temporary(const Temporary&) = delete;
  ~Temporary() { gpu_.free(data_, bytes_); }

  CUdeviceptr address() const { return address_of(data_); }

 private:
  Gpu& gpu_;
  std::byte* data_;
  int64_t bytes_;
};

Gpu::Gpu(int id) : id_(id), architecture_(architecture_of(id)) {
  CUdevice device = 0;
  check(cuDeviceGet(&device, id), "open the GPU");
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size(), device), "describe the GPU");
  name_ = name.data();
  multiprocessors_ = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  check(cuDevicePrimaryCtxRetain(&context_, device), "open the GPU");

  const Scope scope(*this);
  pool_ = make_pool(id);
  for (CUstream* stream : {&compute_, &uploads_, &downloads_}) *stream = make_stream().release();
  complaint_ = allocate(sizeof(Complaint));
  MOXIE_REQUIRE(complaint_, "out of memory: gpu({}) has none left", id);
  clear(complaint_, sizeof(Complaint));
  backend_ = make_backend(*this);
}

CUstream Gpu::stream() const { return captured_stream ? captured_stream : compute_; }

void Gpu::order(CUstream earlier, CUstream later) const {
  const Scope scope(*this);
  CUevent created = nullptr;
  check(cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "create an event");
  const Owned<CUevent> event(created, cuEventDestroy);
  check(cuEventRecord(event.get(), earlier), "record an event");
  check(cuStreamWaitEvent(later, event.get(), 0), "order two streams");
}

std::byte* Gpu::allocate_on(CUstream stream, int64_t bytes) {
  const Scope scope(*this);
  const size_t size = std::max<int64_t>(bytes, 1);
  CUdeviceptr address = 0;
  CUresult result = cuMemAllocFromPoolAsync(&address, size, pool_, stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    release();
    result = cuMemAllocFromPoolAsync(&address, size, pool_, stream);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocate memory");
  live_bytes_ += bytes;
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::byte* Gpu::allocate(int64_t bytes) { return allocate_on(compute_, bytes); }

// This fails only once the GPU is lost, the process is ending or has forked, and then nothing
// helps.
void Gpu::free(std::byte* data, int64_t bytes) noexcept {
  live_bytes_ -= bytes;
  if (cuCtxPushCurrent(context_) != CUDA_SUCCESS) return;
  cuMemFreeAsync(address_of(data), compute_);
  CUcontext ours = nullptr;
  cuCtxPopCurrent(&ours);
}

MemoryUse Gpu::use() {
  const Scope scope(*this);
  cuuint64_t reserved = 0;
  check(cuMemPoolGetAttribute(pool_, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved),
        "measure the memory pool");
  const int64_t live = live_bytes_;
  return {live, std::max<int64_t>(static_cast<int64_t>(reserved) - live, 0)};
}

void Gpu::release() {
  const Scope scope(*this);
  check(cuStreamSynchronize(compute_), "run the queued work");
  check(cuMemPoolTrimTo(pool_, 0), "release memory");
}

Accelerator::Capacity Gpu::capacity() {
  const Scope scope(*this);
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(cuMemGetInfo(&free_bytes, &total_bytes), "measure the memory");
  return {free_bytes, total_bytes};
}

void Gpu::upload(std::byte* to, const std::byte* from_host, int64_t bytes) {
  const Scope scope(*this);
  if (bytes <= kLargestInlineUpload) {
    // The source may be pinned, and then the driver would read it later.
    const std::vector pageable(from_host, from_host + bytes);
    return check(cuMemcpyHtoDAsync(address_of(to), pageable.data(), bytes, compute_),
                 "copy to the GPU");
  }
  // Queued kernels may still be using `to`. Going through new memory overlaps the copy with them.
  const Temporary arrival(*this, uploads_, bytes);
  const CUresult result = cuMemcpyHtoDAsync(arrival.address(), from_host, bytes, uploads_);
  order(uploads_, compute_);
  check(result, "copy to the GPU");
  check(cuMemcpyDtoDAsync(address_of(to), arrival.address(), bytes, compute_), "copy on the GPU");
  check(cuStreamSynchronize(uploads_), "copy to the GPU");
}

void Gpu::download(std::byte* to_host, const std::byte* from, int64_t bytes) {
  const Scope scope(*this);
  order(compute_, downloads_);
  if (bytes > 0) {
    check(cuMemcpyDtoHAsync(to_host, address_of(from), bytes, downloads_), "copy from the GPU");
  }
  check(cuStreamSynchronize(downloads_), "run the queued work");
  throw_any_complaint();
}

void Gpu::wait() { download(nullptr, nullptr, 0); }

void Gpu::throw_any_complaint() {
  const std::lock_guard lock(mutex_);
  if (complaints_.empty()) return;
  const auto fetch = [this] {
    Complaint copy{};
    check(cuMemcpyDtoHAsync(&copy, address_of(complaint_), sizeof copy, downloads_),
          "copy from the GPU");
    check(cuStreamSynchronize(downloads_), "copy from the GPU");
    return copy;
  };
  if (fetch().number == 0) return;
  // A kernel that another thread queued may not have written its value yet.
  order(compute_, downloads_);
  const Complaint found = fetch();
  clear(complaint_, sizeof found);
  order(compute_, downloads_);
  const auto& [kind, text] = complaints_.at(found.number - 1);
  fail(kind, "{}, found {}", text, found.value);
}

int32_t Gpu::complaint_number(ErrorKind kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  const auto index = std::ranges::find(complaints_, std::pair(kind, text)) - complaints_.begin();
  if (index == std::ssize(complaints_)) complaints_.emplace_back(kind, text);
  return static_cast<int32_t>(index) + 1;
}

void Gpu::copy(std::byte* to, Accelerator& source, const std::byte* from, int64_t bytes) {
  const Scope scope(*this);
  const auto copy_here = [&](CUdeviceptr destination, CUdeviceptr origin) {
    check(cuMemcpyDtoDAsync(destination, origin, bytes, compute_), "copy on the GPU");
  };
  if (const auto& other = static_cast<const Gpu&>(source); &other != this) {
    other.order(other.compute_, compute_);
    check(cuMemcpyPeerAsync(address_of(to), context_, address_of(from), other.context_, bytes,
                            compute_),
          "copy between GPUs");
    order(compute_, other.compute_);
  } else if (std::abs(to - from) >= bytes) {
    copy_here(address_of(to), address_of(from));
  } else if (to != from) {
    const Temporary between(*this, compute_, bytes);
    copy_here(between.address(), address_of(from));
    copy_here(address_of(to), between.address());
  }
}

void Gpu::clear(std::byte* data, int64_t bytes) {
  const Scope scope(*this);
  if (bytes > 0) check(cuMemsetD8Async(address_of(data), 0, bytes, stream()), "clear memory");
}

// Other threads go on using the compute stream, so the capture has a stream of its own.
std::function<void()> Gpu::capture(FunctionRef<void()> launch) {
  // Two at once could be joined through the streams inside cuDNN's one handle.
  const std::lock_guard lock(capture_mutex_);
  const Scope scope(*this);
  const Owned<CUstream> stream = make_stream();
  check(cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_RELAXED), "start a graph");
  captured_stream = stream.get();
  std::exception_ptr failure;
  try {
    launch();
  } catch (...) {
    failure = std::current_exception();
  }
  captured_stream = nullptr;
  CUgraph captured = nullptr;
  const CUresult result = cuStreamEndCapture(stream.get(), &captured);
  const Owned<CUgraph> graph(captured, cuGraphDestroy);
  if (failure) std::rethrow_exception(failure);
  check(result, "finish a graph");

  CUgraphExec instance = nullptr;
  check(cuGraphInstantiate(&instance, graph.get(), 0), "prepare a graph");
  return [this, owned = std::shared_ptr<CUgraphExec_st>(instance, cuGraphExecDestroy)] {
    const Scope replay_scope(*this);
    check(cuGraphLaunch(owned.get(), compute_), "launch a graph");
  };
}

}  // namespace moxie::cuda
