#pragma once

#include <memory>
#include <span>

#include "array/storage.h"
#include "base/dtype.h"
#include "base/function_ref.h"

namespace moxie {

// The numbers are MXNet's. Only dense arrays are implemented.
enum class StorageType : int { kUndefined = -1, kDense = 0, kRowSparse = 1, kCsr = 2 };

// A dense, row-major view on storage. Copies share the storage, so constness is that of the view.
class Array {
 public:
  // An array that is "none": it has no storage, and an unknown shape and type.
  Array() = default;
  // The contents are unspecified.
  explicit Array(const TensorType& type, const Device& device = {});
  Array(std::shared_ptr<Storage> storage, int64_t byte_offset, const TensorType& type);
  static Array zeros(const TensorType& type, const Device& device = {});

  bool is_none() const { return !storage_; }
  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  StorageType storage_type() const {
    return storage_ ? StorageType::kDense : StorageType::kUndefined;
  }

  // From here on, everything throws for an array that is none.
  const std::shared_ptr<Storage>& storage() const;
  const Device& device() const { return storage()->device(); }
  int64_t byte_offset() const { return byte_offset_; }
  // Valid only inside engine work that names the storage.
  std::byte* data() const { return storage()->data() + byte_offset_; }

  // Views. `slice` and `at` work on the first axis. A reshaped view may have fewer elements.
  Array slice(int64_t begin, int64_t end) const;
  Array at(int64_t index) const;
  Array reshaped(const Shape& shape) const;

  // Wait for earlier work, throw its failure if any, and lend the elements for the call.
  void read(FunctionRef<void(std::span<const std::byte>)> reader) const;
  void write(FunctionRef<void(std::span<std::byte>)> writer) const;
  // As `read` and `write`. `count` is in elements, and must be the array's.
  void copy_to_host(void* destination, int64_t count) const;
  void copy_from_host(const void* source, int64_t count) const;

  // Queues a copy from an array of the same shape and type.
  void copy_from(const Array& source) const;
  Array clone(const Device& device) const;

  void wait_to_read() const;
  void wait_to_write() const;

  // A pointer that stays valid as long as the storage. Weights behind one are repacked on every
  // run.
  void* escape() const;

 private:
  void require_host_buffer(const void* buffer, int64_t count) const;

  std::shared_ptr<Storage> storage_;
  int64_t byte_offset_ = 0;
  TensorType type_{Shape::unknown(), DType::kUnknown};
};

}  // namespace moxie
