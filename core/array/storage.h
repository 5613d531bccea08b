#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/device.h"
#include "engine/engine.h"
#include "storage/buffer.h"

namespace moxie {

// The memory behind an array and its views, and the engine variable that orders work on it.
class Storage : public engine::Variable {
 public:
  // Memory that others can see too.
  struct Foreign {
    std::shared_ptr<std::byte> data;
    int descriptor = -1;  // of the file that is mapped there, if there is one
  };

  Storage(const Device& device, int64_t bytes);
  Storage(const Device& device, int64_t bytes, Foreign memory);

  const Device& device() const { return device_; }
  int64_t size() const { return size_; }
  // Unlike an address, never given to another storage.
  uint64_t id() const { return id_; }

  // Valid only inside engine work that names this storage: between two of those it may move.
  std::byte* data() const { return foreign_.data ? foreign_.data.get() : buffer_.data(); }

  // Once a host holds a bare pointer, the memory stays put and the version means nothing.
  void mark_escaped() { escaped_ = true; }
  bool has_escaped() const { return escaped_; }

  // Inside engine work that writes both: takes over the contents of an equally large storage, which
  // is left with unspecified ones.
  void take_contents(Storage& source);

  // Inside engine work that writes this: moves the contents, which must not have escaped.
  void move_to(Foreign memory);
  int descriptor() const { return foreign_.descriptor; }

 private:
  Device device_;
  int64_t size_;
  uint64_t id_;
  Buffer buffer_;
  Foreign foreign_;
  std::atomic<bool> escaped_{false};
};

}  // namespace moxie
