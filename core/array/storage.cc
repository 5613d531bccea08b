#include "array/storage.h"

#include "base/accelerator.h"

namespace moxie {
namespace {

std::atomic<uint64_t> last_id{0};

}  // namespace

Storage::Storage(const Device& device, int64_t bytes)
    : device_(device), size_(bytes), id_(++last_id), buffer_(device, bytes) {}

Storage::Storage(const Device& device, int64_t bytes, Foreign memory)
    : device_(device), size_(bytes), id_(++last_id), foreign_(std::move(memory)), escaped_(true) {}

void Storage::move_to(Foreign memory) {
  copy_bytes(memory.data.get(), device_, data(), device_, size_);
  foreign_ = std::move(memory);
  buffer_ = {};
  mark_escaped();
}

void Storage::take_contents(Storage& source) {
  if (has_escaped() || source.has_escaped()) {
    copy_bytes(data(), device_, source.data(), source.device_, size_);
  } else {
    buffer_.swap(source.buffer_);
  }
}

}  // namespace moxie
