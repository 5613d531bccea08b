#include "array/rows.h"

#include <cstring>

#include "base/error.h"
#include "base/parallel.h"

namespace moxie {
namespace {

int64_t row_bytes_of(const Array& array) {
  return TensorType{array.shape().from(1), array.dtype()}.bytes();
}

// The rows of a large table are all cache misses, so they are asked for well ahead.
template <class Move>
void for_each_position(std::span<const int64_t> positions, const std::byte* table,
                       int64_t row_bytes, const Move& move) {
  constexpr int64_t kAhead = 16;
  constexpr int64_t kLineBytes = 64;
  constexpr int64_t kBytesPerTask = 1 << 17;
  const int64_t count = std::ssize(positions);
  const int tasks = task_count(count * std::max(row_bytes, kLineBytes), kBytesPerTask);
  parallel_for(count, tasks, [&](int64_t begin, int64_t end, int /*task*/) {
    for (int64_t i = begin; i < end; ++i) {
      __builtin_prefetch(table + std::max<int64_t>(positions[std::min(i + kAhead, end - 1)], 0) *
                                     row_bytes);
      move(i);
    }
  });
}

void copy_row(std::byte* to, const std::byte* from, int64_t bytes) {
  // One number is the usual row, and then needs no call.
  bytes == sizeof(float) ? std::memcpy(to, from, sizeof(float)) : std::memcpy(to, from, bytes);
}

}  // namespace

Array pick_rows(const Array& source, std::span<const int64_t> positions) {
  TensorType type = source.type();
  type.shape[0] = std::ssize(positions);
  if (source.shape().count() == 0) return Array::zeros(type);
  const Array result(type);
  const int64_t bytes = row_bytes_of(source);
  source.read([&](std::span<const std::byte> from) {
    result.write([&](std::span<std::byte> to) {
      for_each_position(positions, from.data(), bytes, [&](int64_t i) {
        if (positions[i] >= 0) return copy_row(&to[i * bytes], &from[positions[i] * bytes], bytes);
        std::memset(&to[i * bytes], 0, bytes);
      });
    });
  });
  return result;
}

void put_rows(const Array& destination, std::span<const int64_t> positions, const Array& rows) {
  if (rows.shape().count() == 0) return;
  const int64_t bytes = row_bytes_of(destination);
  rows.read([&](std::span<const std::byte> from) {
    destination.write([&](std::span<std::byte> to) {
      for_each_position(positions, to.data(), bytes, [&](int64_t i) {
        copy_row(&to[positions[i] * bytes], &from[i * bytes], bytes);
      });
    });
  });
}

std::vector<int64_t> nonzero_rows(const Array& array) {
  const int64_t row_bytes = row_bytes_of(array);
  const int64_t last = size_of(array.dtype()) - 1;
  // -0.0 is zero too.
  const std::byte last_bits{static_cast<uint8_t>(is_floating(array.dtype()) ? 0x7F : 0xFF)};
  std::vector<int64_t> rows;
  array.read([&](std::span<const std::byte> bytes) {
    for (int64_t at = 0; at < std::ssize(bytes); ++at) {
      if (((at & last) == last ? bytes[at] & last_bits : bytes[at]) == std::byte{0}) continue;
      rows.push_back(at / row_bytes);
      at = (rows.back() + 1) * row_bytes - 1;
    }
  });
  return rows;
}

Array index_array(std::span<const int64_t> indices) {
  const Array array({{std::ssize(indices)}, DType::kInt64});
  array.copy_from_host(indices.data(), std::ssize(indices));
  return array;
}

std::vector<int64_t> index_list(const Array& array) {
  MOXIE_REQUIRE(array.dtype() == DType::kInt64, "expected indices of int64, found {}",
                array.dtype());
  std::vector<int64_t> indices(array.shape().count());
  array.copy_to_host(indices.data(), std::ssize(indices));
  return indices;
}

}  // namespace moxie
