#pragma once

#include <memory>
#include <span>

#include "array/storage.h"
#include "base/dtype.h"
#include "base/function_ref.h"

namespace moxie {

class SparseContents;

// The numbers are MXNet's.
enum class StorageType : int { kUndefined = -1, kDense = 0, kRowSparse = 1, kCsr = 2 };

// A dense, row-major view on storage, or else a sparse array (array/sparse.h). Copies share the
// contents, so constness is that of the view.
class Array {
 public:
  // An array that is "none": it has no storage, and an unknown shape and type.
  Array() = default;
  // The contents are unspecified.
  explicit Array(const TensorType& type, const Device& device = {});
  Array(std::shared_ptr<Storage> storage, int64_t byte_offset, const TensorType& type);
  Array(std::shared_ptr<SparseContents> contents, const TensorType& type)
      : sparse_(std::move(contents)), type_(type) {}
  static Array zeros(const TensorType& type, const Device& device = {});

  bool is_none() const { return !storage_ && !sparse_; }
  // Whether the two are copies of one Array.
  bool is_same(const Array& other) const {
    return storage_ == other.storage_ && sparse_ == other.sparse_ &&
           byte_offset_ == other.byte_offset_ && type_ == other.type_;
  }
  bool is_sparse() const { return sparse_ != nullptr; }
  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  StorageType storage_type() const;

  // From here on, everything throws for an array that is none. Views, and whatever else needs the
  // storage, throw for a sparse one too; copying and waiting take any.
  const std::shared_ptr<Storage>& storage() const;
  SparseContents& sparse() const;
  const Device& device() const { return storage_ ? storage_->device() : device_without_storage(); }
  int64_t byte_offset() const { return byte_offset_; }
  // Valid only inside engine work that names the storage, and only for the array's device.
  std::byte* data() const { return storage()->data() + byte_offset_; }

  // Views. `slice` and `at` work on the first axis. A reshaped view may have fewer elements.
  Array slice(int64_t begin, int64_t end) const;
  Array at(int64_t index) const;
  Array reshaped(const Shape& shape) const;

  // Wait for earlier work, throw its failure if any, and lend the elements for the call. On a GPU
  // these lend a copy, and `write` costs a copy each way.
  void read(FunctionRef<void(std::span<const std::byte>)> reader) const;
  void write(FunctionRef<void(std::span<std::byte>)> writer) const;
  // As `read` and `write`. `count` is in elements, and must be the array's.
  void copy_to_host(void* destination, int64_t count) const;
  void copy_from_host(const void* source, int64_t count) const;

  // Queues a copy from an array of the same shape and dtype, whatever its storage type.
  void copy_from(const Array& source) const;
  Array clone(const Device& device) const;
  // Itself if that device's kernels can use it, and otherwise a clone.
  Array reachable_from(const Device& other) const;

  void wait_to_read() const;
  void wait_to_write() const;

  // A pointer that stays valid as long as the storage. Weights behind one are repacked on every
  // run.
  void* escape() const;

 private:
  const Device& device_without_storage() const;
  void require_host_buffer(const void* buffer, int64_t count) const;

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<SparseContents> sparse_;
  int64_t byte_offset_ = 0;
  TensorType type_{Shape::unknown(), DType::kUnknown};
};

}  // namespace moxie
