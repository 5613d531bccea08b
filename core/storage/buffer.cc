#include "storage/buffer.h"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdlib>

#include "base/accelerator.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/shape.h"

namespace moxie {
namespace {

// Larger blocks are mapped directly, so that freeing one really lowers the process's memory.
constexpr int64_t kSmallestMapping = int64_t{256} << 10;
// The pool may always keep this much, however little was ever in use at once.
constexpr int64_t kFreeAllowance = int64_t{8} << 20;
constexpr int kClassesPerOctave = 8;

// Reused and rounded-up blocks would hide faults from AddressSanitizer.
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kPooling = false;
#else
constexpr bool kPooling = true;
#endif

// Sizes are rounded up to one of eight steps in each power of two.
struct SizeClass {
  int index;
  int64_t bytes;

  explicit SizeClass(int64_t size) {
    const auto last_byte = static_cast<uint64_t>(std::max(size, kBufferAlignment) - 1);
    const int shift = static_cast<int>(std::bit_width(last_byte)) - 4;
    const auto step = static_cast<int>(last_byte >> shift);
    index = shift * kClassesPerOctave + step;
    bytes = int64_t{step + 1} << shift;
  }
};

// Keeps freed blocks for reuse, but never so many that the process holds much more than it once
// needed: changing shapes cannot make memory grow without end.
class HostPool final : public Allocator {
 public:
  explicit HostPool(Accelerators* pinned_for = nullptr) : pinned_for_(pinned_for) {}

  std::byte* allocate(int64_t size) override {
    const SizeClass size_class(size);
    const int64_t bytes = kPooling ? size_class.bytes : std::max<int64_t>(size, 1);
    const std::lock_guard lock(mutex_);
    void* data = pop(size_class.index);
    if (!data) {
      const int64_t needed = use_.live_bytes + size_class.bytes;
      const int64_t peak = std::max(peak_bytes_, needed);
      shrink_to(peak + peak / 16 + kFreeAllowance - needed);
      data = system_allocate(bytes);
    }
    if (!data) {
      shrink_to(0);
      data = system_allocate(bytes);
    }
    if (!data) return nullptr;
    use_.live_bytes += size_class.bytes;
    peak_bytes_ = std::max(peak_bytes_, use_.live_bytes);
    return static_cast<std::byte*>(data);
  }

  void free(std::byte* data, int64_t size) noexcept override {
    const SizeClass size_class(size);
    const std::lock_guard lock(mutex_);
    use_.live_bytes -= size_class.bytes;
    if (!kPooling) return system_free(data, size);
    IdleBlock*& first = idle_[size_class.index];
    first = new (data) IdleBlock{first, size_class.bytes};
    use_.cached_bytes += size_class.bytes;
  }

  void release() override {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
    peak_bytes_ = use_.live_bytes;
  }

  MemoryUse use() override {
    const std::lock_guard lock(mutex_);
    return use_;
  }

 private:
  // Lives in the block itself, so that freeing never allocates.
  struct IdleBlock {
    IdleBlock* next;
    int64_t bytes;
  };

  void* system_allocate(int64_t bytes) const {
    void* data = nullptr;
    if (bytes < kSmallestMapping || !kPooling) {
      return posix_memalign(&data, kBufferAlignment, bytes) == 0 ? data : nullptr;
    }
    data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return nullptr;
    madvise(data, bytes, MADV_HUGEPAGE);
    if (pinned_for_) pinned_for_->pin(data, bytes);
    return data;
  }

  void system_free(void* data, int64_t bytes) const {
    if (bytes < kSmallestMapping || !kPooling) return std::free(data);
    if (pinned_for_) pinned_for_->unpin(data);
    munmap(data, bytes);
  }

  IdleBlock* pop(int index) {
    IdleBlock* block = idle_[index];
    if (block) {
      idle_[index] = block->next;
      use_.cached_bytes -= block->bytes;
    }
    return block;
  }

  void shrink_to(int64_t limit) {
    for (int index = idle_.size() - 1; index >= 0 && use_.cached_bytes > limit;) {
      if (IdleBlock* block = pop(index)) {
        system_free(block, block->bytes);
      } else {
        --index;
      }
    }
  }

  Accelerators* pinned_for_;
  ProcessMutex mutex_;
  std::array<IdleBlock*, 64 * kClassesPerOctave> idle_{};
  MemoryUse use_;
  int64_t peak_bytes_ = 0;
};

// Memory that GPUs copy without the host's help.
struct PinnedPool {
  HostPool pool{accelerators()};
};

Allocator& pool_of(const Device& device) {
  if (!device.is_host()) return accelerator_of(device);
  if (device.kind == DeviceKind::kCpuPinned && accelerators()) return immortal<PinnedPool>().pool;
  return immortal<HostPool>();
}

}  // namespace

Buffer::Buffer(const Device& device, int64_t bytes) : size_(bytes), pool_(&pool_of(device)) {
  require_within(Limit::kArrayBytes, bytes);
  data_ = pool_->allocate(bytes);
  MOXIE_REQUIRE(data_, "out of memory: could not allocate {} bytes on {}", bytes, device);
}

Buffer::~Buffer() {
  if (data_) pool_->free(data_, size_);
}

MemoryUse memory_use(const Device& device) { return pool_of(device).use(); }

void release_cached_memory(const Device& device) { pool_of(device).release(); }

}  // namespace moxie
