#include "array/sparse.h"

#include <numeric>

#include "array/rows.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace moxie {
namespace {

using enum StorageType;

constexpr std::array<std::string_view, 3> kStorageNames = {"default", "row_sparse", "csr"};

Shape shape_of_values(StorageType storage, Shape shape, int64_t count) {
  if (storage == kCsr) return {count};
  shape[0] = count;
  return shape;
}

void require_storable(StorageType storage, const Shape& shape, const Device& device) {
  MOXIE_REQUIRE(storage == kCsr ? shape.rank() == 2 : shape.rank() >= 1,
                "expected {} for a {} array, found shape {}",
                storage == kCsr ? "two axes" : "an axis", storage, shape);
  MOXIE_REQUIRE(device.is_host(), ErrorKind::kNotImplemented,
                "sparse arrays are not implemented on GPUs");
  TensorType{shape}.bytes();  // as for a dense one, its size must not overflow
  if (storage == kCsr) require_index_room(shape[0]);
}

Array flattened(const Array& dense) { return dense.reshaped({dense.shape().count()}); }

// Of a csr pattern's entries, in a row-major matrix.
Indices offsets_of(const Pattern& pattern, int64_t width) {
  Indices offsets;
  offsets.reserve(pattern.indices.size());
  for (int64_t row = 0; row < pattern.run_count(); ++row) {
    for (const int64_t column : pattern.run(row)) offsets.push_back(row * width + column);
  }
  return offsets;
}

bool has_every_row(const Array& array, const SparseParts& parts) {
  return array.storage_type() == kRowSparse && parts.pattern->size() == array.shape()[0];
}

Array to_dense(const Array& array) {
  const SparseParts parts = parts_of(array);
  if (has_every_row(array, parts)) return parts.values;
  const Array dense = Array::zeros(array.type(), array.device());
  if (array.storage_type() == kCsr) {
    put_rows(flattened(dense), offsets_of(*parts.pattern, array.shape()[1]), parts.values);
  } else {
    put_rows(dense, parts.pattern->indices, parts.values);
  }
  return dense;
}

PatternPtr nonzero_pattern(const Array& dense, StorageType storage) {
  if (storage == kRowSparse) return std::make_shared<const Pattern>(nonzero_rows(dense));
  const int64_t width = dense.shape()[1];
  Indices columns = nonzero_rows(flattened(dense));
  Indices starts(dense.shape()[0] + 1);
  for (int64_t& offset : columns) {
    ++starts[offset / width + 1];
    offset %= width;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return std::make_shared<const Pattern>(std::move(columns), std::move(starts));
}

}  // namespace

void require_index_room(int64_t count) {
  require_within(Limit::kArrayBytes, checked_multiply(count, sizeof(int64_t)));
}

std::string_view format_as(StorageType storage) {
  return storage == kUndefined ? "undefined" : kStorageNames[static_cast<int>(storage)];
}

StorageType storage_from_name(std::string_view name) {
  const auto found = std::ranges::find(kStorageNames, name);
  MOXIE_REQUIRE(found != kStorageNames.end(),
                "expected the storage type 'default', 'row_sparse' or 'csr', found {}",
                quoted(name));
  return static_cast<StorageType>(found - kStorageNames.begin());
}

StorageType storage_from_code(int64_t code) {
  MOXIE_REQUIRE(code >= 0 && code < std::ssize(kStorageNames),
                "expected a storage type from 0 to 2, found {}", code);
  return static_cast<StorageType>(code);
}

Array zeros_stored_as(StorageType storage, const TensorType& type, const Device& device) {
  if (storage == kDense) return Array::zeros(type, device);
  require_storable(storage, type.shape, device);
  const Array values({shape_of_values(storage, type.shape, 0), type.dtype}, device);
  return sparse_array(storage, type.shape, {Pattern::empty(storage, type.shape), values}, device);
}

Array sparse_array(StorageType storage, const Shape& shape, SparseParts parts,
                   const Device& device) {
  const TensorType type{shape, parts.values.dtype()};
  return {std::make_shared<SparseContents>(storage, device, std::move(parts)), type};
}

SparseParts parts_of(const Array& array) {
  SparseContents& contents = array.sparse();
  const std::lock_guard lock(contents.mutex_);
  if (contents.is_checked_) return contents.parts_;
  in_context([&] { return fmt::format("{} array of shape {}", contents.storage, array.shape()); },
             [&] {
               contents.parts_.pattern->check(contents.storage, array.shape());
               const TensorType& found = contents.parts_.values.type();
               const TensorType wanted{shape_of_values(contents.storage, array.shape(),
                                                       contents.parts_.pattern->size()),
                                       array.dtype()};
               MOXIE_REQUIRE(found == wanted, "expected values of {} for its indices, found {}",
                             wanted, found);
             });
  contents.is_checked_ = true;
  return contents.parts_;
}

SparseParts unchecked_parts_of(const Array& array) {
  SparseContents& contents = array.sparse();
  const std::lock_guard lock(contents.mutex_);
  return contents.parts_;
}

void set_parts(const Array& array, SparseParts parts, bool are_checked) {
  SparseContents& contents = array.sparse();
  const std::lock_guard lock(contents.mutex_);
  std::swap(contents.parts_, parts);
  contents.is_checked_ = are_checked;
}

Array stored_as(const Array& array, StorageType storage) {
  if (array.is_none() || array.storage_type() == storage) return array;
  if (array.is_sparse()) return stored_as(to_dense(array), storage);
  require_storable(storage, array.shape(), array.device());
  const PatternPtr pattern = nonzero_pattern(array, storage);
  return sparse_array(storage, array.shape(), {pattern, values_at(array, storage, pattern)},
                      array.device());
}

Array values_at(const Array& array, StorageType storage, const PatternPtr& pattern) {
  if (array.storage_type() != storage) {
    const Array dense = stored_as(array, kDense);
    return storage == kCsr ? pick_rows(flattened(dense), offsets_of(*pattern, array.shape()[1]))
                           : pick_rows(dense, pattern->indices);
  }
  const SparseParts parts = parts_of(array);
  const Pattern& own = *parts.pattern;
  if (&own == pattern.get() ||
      (own.indices == pattern->indices && own.row_starts == pattern->row_starts)) {
    return parts.values;
  }
  if (has_every_row(array, parts)) return pick_rows(parts.values, pattern->indices);
  return pick_rows(parts.values, own.locate(*pattern));
}

Array with_every_row(const Array& array) {
  if (array.storage_type() != kRowSparse) return array;
  const SparseParts parts = parts_of(array);
  if (has_every_row(array, parts)) return parts.values;
  const Array dense = to_dense(array);
  Indices rows(array.shape()[0]);
  std::iota(rows.begin(), rows.end(), 0);
  set_parts(array, {std::make_shared<const Pattern>(std::move(rows)), dense});
  return dense;
}

Array take_rows(const Array& array, std::span<const int64_t> rows) {
  if (array.storage_type() != kCsr) {
    return stored_as(pick_rows(stored_as(array, kDense), rows), array.storage_type());
  }
  const SparseParts parts = parts_of(array);
  Indices starts{0};
  for (const int64_t row : rows) {
    starts.push_back(starts.back() + std::ssize(parts.pattern->run(row)));
  }
  require_index_room(starts.back());
  Indices entries(starts.back());
  Indices columns(starts.back());
  for (size_t i = 0; i < rows.size(); ++i) {
    std::iota(entries.begin() + starts[i], entries.begin() + starts[i + 1],
              parts.pattern->run_start(rows[i]));
    std::ranges::copy(parts.pattern->run(rows[i]), columns.begin() + starts[i]);
  }
  return sparse_array(kCsr, {std::ssize(rows), array.shape()[1]},
                      {std::make_shared<const Pattern>(std::move(columns), std::move(starts)),
                       pick_rows(parts.values, entries)},
                      array.device());
}

Array slice_rows(const Array& array, int64_t begin, int64_t end) {
  if (!array.is_sparse()) return array.slice(begin, end);
  Indices rows(end - begin);
  std::iota(rows.begin(), rows.end(), begin);
  return take_rows(array, rows);
}

Array stack_csr(std::span<const Array> arrays) {
  Indices starts{0};
  Indices columns;
  std::vector<Array> pieces;
  for (const Array& array : arrays) {
    const SparseParts parts = parts_of(array);
    for (const int64_t end : std::span(parts.pattern->row_starts).subspan(1)) {
      starts.push_back(std::ssize(columns) + end);
    }
    columns.insert(columns.end(), parts.pattern->indices.begin(), parts.pattern->indices.end());
    pieces.push_back(parts.values);
  }
  const Array values({{std::ssize(columns)}, arrays[0].dtype()});
  int64_t at = 0;
  for (const Array& piece : pieces) {
    values.slice(at, at + piece.shape()[0]).copy_from(piece);
    at += piece.shape()[0];
  }
  const Shape shape{std::ssize(starts) - 1, arrays[0].shape()[1]};
  return sparse_array(
      kCsr, shape, {std::make_shared<const Pattern>(std::move(columns), std::move(starts)), values},
      arrays[0].device());
}

}  // namespace moxie
