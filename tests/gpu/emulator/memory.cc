// Memory pools and copies.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "emulator.h"

using emulator::broken;
using emulator::enqueue;
using emulator::host_address;

namespace {

// In the top bits of a device's address, which no host's address may have.
constexpr uint64_t kMark = uint64_t{0x6D5A} << 48;
constexpr uint64_t kAddressBits = (uint64_t{1} << 48) - 1;
constexpr size_t kCapacity = size_t{2} << 30;
constexpr size_t kAlignment = 256;
constexpr size_t kPage = 4096;
constexpr int kPoison = 0xFF;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// It ends just before a page that cannot be touched.
struct Block {
  CUmemoryPool pool;
  size_t bytes;
  std::byte* data;

  size_t padded() const { return round_up(bytes, kAlignment); }
  size_t mapped() const { return round_up(bytes, kPage) + kPage; }
  uint64_t address() const { return kMark | reinterpret_cast<uint64_t>(data); }
};

// By address, idle ones included.
auto& blocks = *new std::map<uint64_t, Block>();
auto& pinned = *new std::map<const void*, size_t>();

bool is_pinned(const void* pointer) {
  auto after = pinned.upper_bound(pointer);
  if (after == pinned.begin()) return false;
  const auto [start, bytes] = *--after;
  return pointer < static_cast<const std::byte*>(start) + bytes;
}

}  // namespace

struct CUmemPoolHandle_st {
  size_t reserved = 0;
  // A block is used again only on the stream that freed it, the latest first.
  std::map<std::pair<CUstream, size_t>, std::vector<Block>> idle;
};

bool emulator::is_device_address(uint64_t address) { return (address & ~kAddressBits) == kMark; }

std::byte* emulator::host_address(uint64_t address, size_t bytes) {
  const auto held = lock();
  auto after = blocks.upper_bound(address);
  if (!is_device_address(address) || after == blocks.begin()) broken("not a device's address");
  const auto& [start, block] = *--after;
  if (address + bytes > start + block.bytes) broken("an access passes the end of an allocation");
  return block.data + (address - start);
}

EMULATED CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps*) {
  *pool = new CUmemPoolHandle_st();
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) {
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  if (which != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) return CUDA_ERROR_NOT_SUPPORTED;
  const auto held = emulator::lock();
  *static_cast<cuuint64_t*>(value) = pool->reserved;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  const auto held = emulator::lock();
  emulator::current_device();
  *free_bytes = *total_bytes = kCapacity;
  for (const auto& [address, block] : blocks) *free_bytes -= std::min(*free_bytes, block.bytes);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                          CUstream stream) {
  const auto held = emulator::lock();
  emulator::require_no_capture(stream);
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (auto& idle = pool->idle[{stream, bytes}]; !idle.empty()) {
    *address = idle.back().address();
    idle.pop_back();
    return CUDA_SUCCESS;
  }
  if (bytes > kCapacity - pool->reserved) return CUDA_ERROR_OUT_OF_MEMORY;
  Block block{pool, bytes};
  void* mapping =
      mmap(nullptr, block.mapped(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  std::byte* const guard = static_cast<std::byte*>(mapping) + block.mapped() - kPage;
  mprotect(guard, kPage, PROT_NONE);
  block.data = guard - block.padded();
  std::memset(block.data, kPoison, block.padded());
  pool->reserved += bytes;
  *address = block.address();
  blocks[*address] = block;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const auto held = emulator::lock();
  emulator::require_no_capture(stream);
  const Block block = blocks.at(address);
  enqueue(stream, [block] {
    const auto is_poison = [](std::byte each) { return each == std::byte{kPoison}; };
    if (!std::all_of(block.data + block.bytes, block.data + block.padded(), is_poison)) {
      broken("a kernel wrote past the end of an allocation");
    }
    std::memset(block.data, kPoison, block.bytes);
  });
  block.pool->idle[{stream, block.bytes}].push_back(block);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t) {
  const auto held = emulator::lock();
  for (const auto& [key, idle] : pool->idle) {
    emulator::finish(key.first);
    for (const Block& block : idle) {
      munmap(block.data + block.padded() + kPage - block.mapped(), block.mapped());
      pool->reserved -= block.bytes;
      blocks.erase(block.address());
    }
  }
  pool->idle.clear();
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemHostRegister(void* data, size_t bytes, unsigned) {
  const auto held = emulator::lock();
  emulator::current_device();
  pinned[data] = bytes;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemHostUnregister(void* data) {
  const auto held = emulator::lock();
  return pinned.erase(data) > 0 ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

EMULATED CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes,
                                    CUstream stream) {
  const auto held = emulator::lock();
  emulator::require_no_capture(stream);
  std::byte* const target = host_address(to, bytes);
  if (is_pinned(from)) {
    enqueue(stream, [=] { std::memcpy(target, from, bytes); });
  } else {
    const auto* const first = static_cast<const std::byte*>(from);
    enqueue(stream, [target, staged = std::vector(first, first + bytes)] {
      std::ranges::copy(staged, target);
    });
  }
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  emulator::require_no_capture(stream);
  enqueue(stream, [=, source = host_address(from, bytes)] { std::memcpy(to, source, bytes); });
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                                    CUstream stream) {
  if (to < from + bytes && from < to + bytes) broken("the two ranges of a copy overlap");
  enqueue(stream, [bytes, target = host_address(to, bytes), source = host_address(from, bytes)] {
    std::memcpy(target, source, bytes);
  });
  return CUDA_SUCCESS;
}

EMULATED CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext,
                                    size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

EMULATED CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes,
                                  CUstream stream) {
  enqueue(stream, [=, target = host_address(to, bytes)] { std::memset(target, value, bytes); });
  return CUDA_SUCCESS;
}
