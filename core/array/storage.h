#pragma once

#include <atomic>
#include <cstdint>

#include "base/device.h"
#include "engine/engine.h"
#include "storage/buffer.h"

namespace moxie {

// The memory behind an array and its views, and the engine variable that orders work on it.
class Storage : public engine::Variable {
 public:
  Storage(const Device& device, int64_t bytes);

  const Device& device() const { return device_; }
  int64_t size() const { return size_; }
  // Unlike an address, never given to another storage.
  uint64_t id() const { return id_; }

  // Valid only inside engine work that names this storage: between two of those it may move.
  std::byte* data() const { return buffer_.data(); }

  // Once a host holds a bare pointer, the memory stays put and the version means nothing.
  void mark_escaped() { escaped_ = true; }
  bool has_escaped() const { return escaped_; }

  // Inside engine work that writes both: takes over the contents of an equally large storage, which
  // is left with unspecified ones.
  void take_contents(Storage& source);

 private:
  Device device_;
  int64_t size_;
  uint64_t id_;
  Buffer buffer_;
  std::atomic<bool> escaped_{false};
};

}  // namespace moxie
