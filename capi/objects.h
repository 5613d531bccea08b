// What NDArray and Symbol handles stand for. Every part of the ABI passes these two.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "autograd/tape.h"
#include "graph/symbol.h"
#include "handles.h"
#include "mxnet/c_api/types.h"

namespace moxie::capi {

// What belongs to the handle rather than to the storage.
class ArrayObject {
 public:
  static constexpr std::string_view kKind = "an NDArray";

  explicit ArrayObject(Array array, autograd::Origin origin = {})
      : tracked_{std::move(array), std::move(origin)} {}

  Array array() const;
  autograd::Tracked tracked() const;
  // Gives the handle contents, if it was made without any, or a new place on the tape.
  void assign(autograd::Tracked tracked);

 private:
  mutable std::mutex mutex_;
  autograd::Tracked tracked_;
};

Array array_of(NDArrayHandle handle);
std::vector<Array> arrays_of(const NDArrayHandle* handles, int64_t count, std::string_view name);
void return_array(NDArrayHandle* out, Array array);
// A new handle for each array, and null for one that is none.
std::vector<NDArrayHandle> new_array_handles(std::span<const Array> arrays);

// The same, with each array's place on the tape.
std::vector<autograd::Tracked> tracked_of(const NDArrayHandle* handles, int64_t count,
                                          std::string_view name);
void return_tracked(NDArrayHandle* out, autograd::Tracked tracked);
std::vector<NDArrayHandle> new_tracked_handles(std::span<const autograd::Tracked> arrays);

GradientRequest request_from_code(uint32_t code);

// Symbols share nodes, so changing one can change another: hold a SymbolLock to use any.
struct SymbolObject {
  static constexpr std::string_view kKind = "a Symbol";

  Symbol symbol;
};

// A thread may hold several, since a custom operator's callbacks may use symbols.
class SymbolLock {
 public:
  SymbolLock();
  SymbolLock(const SymbolLock&) = delete;
  ~SymbolLock();
};

// Holds the lock for the call.
void with_symbol(SymbolHandle handle, FunctionRef<void(Symbol&)> use);
// A copy that shares no node, and so needs no lock.
Symbol snapshot_of(SymbolHandle handle);
void return_symbol(SymbolHandle* out, Symbol symbol);

}  // namespace moxie::capi
