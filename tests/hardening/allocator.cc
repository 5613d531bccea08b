#include "hardening/allocator.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's and glibc's names.
extern "C" {
extern const char __executable_start[];
extern const char etext[];
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

// Relaxed, so that they hide no race from ThreadSanitizer.
constexpr auto kRelaxed = std::memory_order_relaxed;
std::atomic<bool> is_short = false;
std::atomic<bool> shortage_lasts = false;
std::atomic<int64_t> countdown = 0;
std::atomic<int64_t> blocks = 0;

// oneDNN uses what it allocates without checking it, which we cannot mend.
bool is_within_onednn() {
  void* frames[32];
  return std::any_of(frames, frames + backtrace(frames, std::size(frames)), [](void* frame) {
    Dl_info info;
    return dladdr(frame, &info) && std::strstr(info.dli_fname, "libmoxie_dnnl");
  });
}

bool should_fail() {
  if (!is_short.load(kRelaxed)) return false;
  const int64_t left = countdown--;
  if (left > 0 || (left < 0 && !shortage_lasts) || is_within_onednn()) return false;
  errno = ENOMEM;
  return true;
}

}  // namespace

// A sanitizer has its own malloc, so with one only `new` fails.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr auto kSystemMalloc = std::malloc;
#else
constexpr auto kSystemMalloc = __libc_malloc;

void* malloc(size_t size) noexcept { return should_fail() ? nullptr : __libc_malloc(size); }

void* calloc(size_t count, size_t size) noexcept {
  return should_fail() ? nullptr : __libc_calloc(count, size);
}

void* realloc(void* block, size_t size) noexcept {
  return should_fail() ? nullptr : __libc_realloc(block, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return should_fail() ? nullptr : __libc_memalign(alignment, size);
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block ? 0 : ENOMEM;
}
#endif

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (should_fail()) return nullptr;
  blocks.fetch_add(1, kRelaxed);
  return kSystemMalloc(size);
}

void* operator new(size_t size) {
  const auto* caller = static_cast<const char*>(__builtin_return_address(0));
  if ((caller < +__executable_start || caller >= +etext) && should_fail()) throw std::bad_alloc();
  blocks.fetch_add(1, kRelaxed);
  return kSystemMalloc(size);
}

void operator delete(void* block) noexcept {
  if (block) blocks.fetch_sub(1, kRelaxed);
  std::free(block);
}

void operator delete(void* block, size_t /*size*/) noexcept { operator delete(block); }

namespace test {

Shortage::Shortage(int64_t first, bool lasts) {
  is_within_onednn();  // the first backtrace allocates
  countdown = first;
  shortage_lasts = lasts;
  is_short = true;
}

Shortage::~Shortage() { is_short = false; }

bool Shortage::has_struck() const { return countdown < 0; }

int64_t live_blocks() { return blocks; }

}  // namespace test
