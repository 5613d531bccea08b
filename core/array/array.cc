#include "array/array.h"

#include <cstring>

#include "array/sparse.h"
#include "base/accelerator.h"
#include "base/error.h"

namespace moxie {
namespace {

void when_readable(const Array& array, FunctionRef<void()> work) {
  engine::Variable* const variable[] = {array.storage().get()};
  engine::run_and_wait({.reads = variable}, work);
}

void when_writable(const Array& array, FunctionRef<void()> work) {
  engine::Variable* const variable[] = {array.storage().get()};
  engine::run_and_wait({.writes = variable}, work);
}

void wait_for(const Device& device) {
  if (!device.is_host()) accelerator_of(device).wait();
}

// Inside engine work.
Buffer host_copy_of(const Array& array) {
  Buffer copy({DeviceKind::kCpuPinned}, array.type().bytes());
  copy_bytes(copy.data(), {}, array.data(), array.device(), copy.size());
  return copy;
}

}  // namespace

Array::Array(const TensorType& type, const Device& device)
    : storage_(std::make_shared<Storage>(device, type.bytes())), type_(type) {}

Array::Array(std::shared_ptr<Storage> storage, int64_t byte_offset, const TensorType& type)
    : storage_(std::move(storage)), byte_offset_(byte_offset), type_(type) {}

Array Array::zeros(const TensorType& type, const Device& device) {
  Array array(type, device);
  when_writable(array, [&] {
    if (!device.is_host()) return accelerator_of(device).clear(array.data(), type.bytes());
    std::memset(array.data(), 0, type.bytes());
  });
  return array;
}

StorageType Array::storage_type() const {
  if (sparse_) return sparse_->storage;
  return storage_ ? StorageType::kDense : StorageType::kUndefined;
}

SparseContents& Array::sparse() const {
  MOXIE_REQUIRE(sparse_, "expected a sparse array, found the storage type {}", storage_type());
  return *sparse_;
}

const Device& Array::device_without_storage() const {
  return sparse_ ? sparse_->device : storage()->device();
}

const std::shared_ptr<Storage>& Array::storage() const {
  MOXIE_REQUIRE(!sparse_, "expected a dense array, found a {} one; convert it with cast_storage",
                sparse_->storage);
  MOXIE_REQUIRE(storage_, "expected an array with contents, found one that has no shape yet");
  return storage_;
}

Array Array::slice(int64_t begin, int64_t end) const {
  const auto& shared = storage();
  MOXIE_REQUIRE(shape().rank() > 0, "expected an array with an axis to slice, found a scalar");
  MOXIE_REQUIRE(begin >= 0 && begin <= end && end <= shape()[0],
                "expected a slice within [0, {}) for shape {}, found [{}, {})", shape()[0], shape(),
                begin, end);
  TensorType type = type_;
  type.shape[0] = begin;
  const int64_t skipped = type.bytes();
  type.shape[0] = end - begin;
  return {shared, byte_offset_ + skipped, type};
}

Array Array::at(int64_t index) const {
  MOXIE_REQUIRE(shape().rank() > 0 && index >= 0 && index < shape()[0], ErrorKind::kIndex,
                "index {} is outside the first axis of shape {}", index, shape());
  return slice(index, index + 1).reshaped(shape().from(1));
}

Array Array::reshaped(const Shape& new_shape) const {
  const auto& shared = storage();
  MOXIE_REQUIRE(new_shape.count() <= shape().count(),
                "cannot view the {} elements of shape {} as shape {}", shape().count(), shape(),
                new_shape);
  return {shared, byte_offset_, {new_shape, dtype()}};
}

void Array::read(FunctionRef<void(std::span<const std::byte>)> reader) const {
  when_readable(*this, [&] {
    const auto size = static_cast<size_t>(type_.bytes());
    device().is_host() ? reader({data(), size}) : reader({host_copy_of(*this).data(), size});
  });
}

void Array::write(FunctionRef<void(std::span<std::byte>)> writer) const {
  when_writable(*this, [&] {
    const auto size = static_cast<size_t>(type_.bytes());
    if (device().is_host()) return writer({data(), size});
    const Buffer copy = host_copy_of(*this);
    writer({copy.data(), size});
    copy_bytes(data(), device(), copy.data(), {}, copy.size());
  });
}

void Array::require_host_buffer(const void* buffer, int64_t count) const {
  storage();
  MOXIE_REQUIRE(count == shape().count(), "expected a buffer of {} elements for shape {}, found {}",
                shape().count(), shape(), count);
  MOXIE_REQUIRE(buffer || count == 0, "expected a buffer of {} elements, found null", count);
}

void Array::copy_to_host(void* destination, int64_t count) const {
  if (sparse_) return stored_as(*this, StorageType::kDense).copy_to_host(destination, count);
  require_host_buffer(destination, count);
  when_readable(*this, [&] {
    copy_bytes(static_cast<std::byte*>(destination), {}, data(), device(), type_.bytes());
  });
}

void Array::copy_from_host(const void* source, int64_t count) const {
  require_host_buffer(source, count);
  when_writable(*this, [&] {
    copy_bytes(data(), device(), static_cast<const std::byte*>(source), {}, type_.bytes());
  });
}

void Array::copy_from(const Array& source) const {
  source.device();
  device();
  MOXIE_REQUIRE(source.type_ == type_, "expected to copy from an array of {}, found {}", type_,
                source.type_);
  if (sparse_) {
    SparseParts parts = parts_of(stored_as(source.reachable_from(device()), sparse_->storage));
    if (source.sparse_) parts.values = parts.values.clone(device());
    return set_parts(*this, std::move(parts));
  }
  if (source.sparse_) return copy_from(stored_as(source, StorageType::kDense));
  engine::Variable* const from[] = {source.storage_.get()};
  engine::Variable* const to[] = {storage_.get()};
  engine::run({from, to}, [source, destination = *this] {
    copy_bytes(destination.data(), destination.device(), source.data(), source.device(),
               source.type_.bytes());
  });
}

Array Array::clone(const Device& device) const {
  this->device();
  Array copy = sparse_ ? zeros_stored_as(sparse_->storage, type_, device) : Array(type_, device);
  copy.copy_from(*this);
  return copy;
}

Array Array::reachable_from(const Device& other) const {
  return device().shares_memory_with(other) ? *this : clone(other);
}

void Array::wait_to_read() const {
  if (sparse_) return unchecked_parts_of(*this).values.wait_to_read();
  when_readable(*this, [this] { wait_for(device()); });
}

void Array::wait_to_write() const {
  if (sparse_) return unchecked_parts_of(*this).values.wait_to_write();
  when_writable(*this, [this] { wait_for(device()); });
}

void* Array::escape() const {
  void* pointer = nullptr;
  when_readable(*this, [&] {
    wait_for(device());
    storage_->mark_escaped();
    pointer = data();
  });
  return pointer;
}

}  // namespace moxie
