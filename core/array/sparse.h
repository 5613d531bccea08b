// Sparse arrays: a pattern, and a dense array of the values at its places. They live on the host.
// Their sizes depend on the data, so all work on them is done at once and not queued.
#pragma once

#include <mutex>

#include "array/pattern.h"

namespace moxie {

struct SparseParts {
  PatternPtr pattern;
  Array values;  // one for each entry of csr, and a row for each of row_sparse
};

// What the copies of a sparse Array share. Writing to the array replaces its parts.
class SparseContents {
 public:
  SparseContents(StorageType kind, const Device& place, SparseParts parts)
      : storage(kind), device(place), parts_(std::move(parts)) {}

  const StorageType storage;
  const Device device;

 private:
  friend SparseParts parts_of(const Array&);
  friend SparseParts unchecked_parts_of(const Array&);
  friend void set_parts(const Array&, SparseParts, bool);

  std::mutex mutex_;
  SparseParts parts_;
  bool is_checked_ = true;
};

// "default", "row_sparse" or "csr".
std::string_view format_as(StorageType storage);
StorageType storage_from_name(std::string_view name);
StorageType storage_from_code(int64_t code);

// Lists of indices are held to the limit on the size of an array.
void require_index_room(int64_t count);

// Of any storage type.
Array zeros_stored_as(StorageType storage, const TensorType& type, const Device& device = {});
// The parts must fit, and nobody else may keep the values.
Array sparse_array(StorageType storage, const Shape& shape, SparseParts parts,
                   const Device& device = {});

// A user sets the parts one by one, so they are checked when they are first used, by `parts_of`.
SparseParts parts_of(const Array& array);
SparseParts unchecked_parts_of(const Array& array);
void set_parts(const Array& array, SparseParts parts, bool are_checked = true);

// The dense array that holds an array's numbers, which for a dense one is itself.
inline Array values_of(const Array& array) {
  return array.is_sparse() ? unchecked_parts_of(array).values : array;
}

// For reading: the same numbers, in what may be the array's own memory.
Array stored_as(const Array& array, StorageType storage);
// Likewise, the values that an array of any storage type has at the places of such a pattern.
Array values_at(const Array& array, StorageType storage, const PatternPtr& pattern);

// A dense array on the memory of a dense or row_sparse one, which from now on stores every row.
Array with_every_row(const Array& array);

// A new array of the same storage type, from rows in any order.
Array take_rows(const Array& array, std::span<const int64_t> rows);
// As Array::slice, but of a sparse array it is a copy.
Array slice_rows(const Array& array, int64_t begin, int64_t end);
// The rows of csr arrays of one width and dtype.
Array stack_csr(std::span<const Array> arrays);

}  // namespace moxie
