#include "array/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"

namespace moxie {
namespace {

[[noreturn]] void fail_with(int code) {
  fail("shared memory: {}", std::generic_category().message(code));
}

// Nothing can be mapped from an empty file.
int64_t file_size_for(int64_t bytes) { return std::max<int64_t>(bytes, 1); }

Storage::Foreign map_file(int descriptor, int64_t bytes) {
  const int64_t size = file_size_for(bytes);
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) fail_with(errno);
  const auto release = [descriptor, size](std::byte* data) {
    munmap(data, size);
    close(descriptor);
  };
  return {{static_cast<std::byte*>(address), release}, descriptor};
}

Storage::Foreign map_new_file(int64_t bytes) {
  const int descriptor = memfd_create("moxie", MFD_CLOEXEC);
  if (descriptor < 0) fail_with(errno);
  try {
    // Reserving the pages turns a lack of memory into an error, where a write would be a SIGBUS.
    if (const int code = posix_fallocate(descriptor, 0, file_size_for(bytes))) fail_with(code);
    return map_file(descriptor, bytes);
  } catch (...) {
    close(descriptor);
    throw;
  }
}

}  // namespace

int share_between_processes(const Array& array) {
  Storage& storage = *array.storage();
  MOXIE_REQUIRE(storage.device().is_host(),
                "cannot share an array on {} between processes; copy it to the CPU first",
                storage.device());
  MOXIE_REQUIRE(array.byte_offset() == 0,
                "cannot share a view that starts inside another array; copy it first");
  int descriptor = -1;
  array.write([&](std::span<std::byte>) {
    if (storage.descriptor() < 0) {
      MOXIE_REQUIRE(!storage.has_escaped(),
                    "cannot move an array to shared memory while a pointer to it is held; copy it");
      storage.move_to(map_new_file(storage.size()));
    }
    descriptor = storage.descriptor();
  });
  return descriptor;
}

Array open_shared_array(int descriptor, const TensorType& type) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail_with(errno);
  const int64_t bytes = type.bytes();
  MOXIE_REQUIRE(status.st_size >= file_size_for(bytes),
                "shared memory: expected {} bytes for {}, found {}", bytes, type, status.st_size);
  const Device device{DeviceKind::kCpuShared};
  return {std::make_shared<Storage>(device, bytes, map_file(descriptor, bytes)), 0, type};
}

}  // namespace moxie
