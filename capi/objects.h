// What NDArray and Symbol handles stand for. Every part of the ABI passes these two.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "array/array.h"
#include "graph/symbol.h"
#include "handles.h"
#include "mxnet/c_api/types.h"

namespace moxie::capi {

// What belongs to the handle rather than to the storage.
class ArrayObject {
 public:
  static constexpr std::string_view kKind = "an NDArray";

  explicit ArrayObject(Array array) : array_(std::move(array)) {}

  Array array() const;
  // Gives contents to a handle that was made without any.
  void fill(Array array);

  std::atomic<bool> has_fresh_gradient{false};

 private:
  mutable std::mutex mutex_;
  Array array_;
};

Array array_of(NDArrayHandle handle);
std::vector<Array> arrays_of(const NDArrayHandle* handles, int64_t count, std::string_view name);
void return_array(NDArrayHandle* out, Array array);
// A new handle for each array, and null for one that is none.
std::vector<NDArrayHandle> new_array_handles(std::span<const Array> arrays);

// Symbols share nodes, so changing one can change another: hold a SymbolLock to use any.
struct SymbolObject {
  static constexpr std::string_view kKind = "a Symbol";

  Symbol symbol;
};

class SymbolLock {
 public:
  SymbolLock();

 private:
  std::lock_guard<std::mutex> lock_;
};

// Holds the lock for the call.
void with_symbol(SymbolHandle handle, FunctionRef<void(Symbol&)> use);
// A copy that shares no node, and so needs no lock.
Symbol snapshot_of(SymbolHandle handle);
void return_symbol(SymbolHandle* out, Symbol symbol);

}  // namespace moxie::capi
