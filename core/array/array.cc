#include "array/array.h"

#include <cstring>

#include "base/error.h"

namespace moxie {

Array::Array(const TensorType& type, const Device& device)
    : storage_(std::make_shared<Storage>(device, type.bytes())), type_(type) {}

Array::Array(std::shared_ptr<Storage> storage, int64_t byte_offset, const TensorType& type)
    : storage_(std::move(storage)), byte_offset_(byte_offset), type_(type) {}

Array Array::zeros(const TensorType& type, const Device& device) {
  Array array(type, device);
  array.write([](std::span<std::byte> bytes) { std::memset(bytes.data(), 0, bytes.size()); });
  return array;
}

const std::shared_ptr<Storage>& Array::storage() const {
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
  engine::Variable* const variable[] = {storage().get()};
  engine::run_and_wait({.reads = variable}, [&] { reader({data(), size_t(type_.bytes())}); });
}

void Array::write(FunctionRef<void(std::span<std::byte>)> writer) const {
  engine::Variable* const variable[] = {storage().get()};
  engine::run_and_wait({.writes = variable}, [&] { writer({data(), size_t(type_.bytes())}); });
}

void Array::require_host_buffer(const void* buffer, int64_t count) const {
  storage();
  MOXIE_REQUIRE(count == shape().count(), "expected a buffer of {} elements for shape {}, found {}",
                shape().count(), shape(), count);
  MOXIE_REQUIRE(buffer || count == 0, "expected a buffer of {} elements, found null", count);
}

void Array::copy_to_host(void* destination, int64_t count) const {
  require_host_buffer(destination, count);
  read([&](std::span<const std::byte> bytes) {
    if (count > 0) std::memmove(destination, bytes.data(), bytes.size());
  });
}

void Array::copy_from_host(const void* source, int64_t count) const {
  require_host_buffer(source, count);
  write([&](std::span<std::byte> bytes) {
    if (count > 0) std::memmove(bytes.data(), source, bytes.size());
  });
}

void Array::copy_from(const Array& source) const {
  engine::Variable* const from[] = {source.storage().get()};
  engine::Variable* const to[] = {storage().get()};
  MOXIE_REQUIRE(source.type_ == type_, "expected to copy from an array of {}, found {}", type_,
                source.type_);
  engine::run({from, to}, [source, destination = *this] {
    std::memmove(destination.data(), source.data(), source.type_.bytes());
  });
}

Array Array::clone(const Device& device) const {
  storage();
  Array copy(type_, device);
  copy.copy_from(*this);
  return copy;
}

void Array::wait_to_read() const {
  read([](std::span<const std::byte>) {});
}

void Array::wait_to_write() const {
  write([](std::span<std::byte>) {});
}

void* Array::escape() const {
  void* pointer = nullptr;
  read([&](std::span<const std::byte>) {
    storage_->mark_escaped();
    pointer = data();
  });
  return pointer;
}

}  // namespace moxie
