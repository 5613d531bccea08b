#pragma once

#include <cstddef>
#include <cstdint>

namespace moxie {

struct MemoryUse {
  int64_t live_bytes = 0;
  int64_t cached_bytes = 0;
};

// A pool of one kind of memory. Safe for any thread.
class Allocator {
 public:
  virtual ~Allocator() = default;
  // Null only if the memory cannot be had.
  virtual std::byte* allocate(int64_t bytes) = 0;
  virtual void free(std::byte* data, int64_t bytes) noexcept = 0;
  virtual MemoryUse use() = 0;
  // Returns idle memory to the system.
  virtual void release() = 0;
};

}  // namespace moxie
