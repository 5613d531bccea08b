// Pooled memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/allocator.h"
#include "base/device.h"

namespace moxie {

inline constexpr int64_t kBufferAlignment = 64;

// Owns uninitialized memory on a device, and hands it back to the device's pool when destroyed.
class Buffer {
 public:
  Buffer() = default;
  // Throws if the memory cannot be had.
  Buffer(const Device& device, int64_t bytes);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  // Null only for a default-constructed buffer.
  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(pool_, other.pool_);
  }

 private:
  std::byte* data_ = nullptr;
  int64_t size_ = 0;
  Allocator* pool_ = nullptr;
};

MemoryUse memory_use(const Device& device);

// Returns the pool's idle memory to the system.
void release_cached_memory(const Device& device);

}  // namespace moxie
