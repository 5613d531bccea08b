#include "objects.h"

#include "base/process.h"

namespace moxie::capi {
namespace {

// Not a ProcessMutex, because its holder takes other locks: a fork has to get this one first.
class SymbolMutex {
 public:
  SymbolMutex() {
    on_fork(ForkStage::kFinishCalls,
            {[this] { lock(); }, [this] { unlock(); }, [this] { unlock(); }});
  }

  // A std::recursive_mutex could not be unlocked after a fork, where the thread has another id.
  void lock() {
    if (depth++ == 0) mutex_.lock();
  }
  void unlock() {
    if (--depth == 0) mutex_.unlock();
  }

 private:
  static inline thread_local int depth = 0;
  std::mutex mutex_;
};

}  // namespace

Array ArrayObject::array() const {
  const std::lock_guard lock(mutex_);
  return tracked_.array;
}

autograd::Tracked ArrayObject::tracked() const {
  const std::lock_guard lock(mutex_);
  return tracked_;
}

void ArrayObject::assign(autograd::Tracked tracked) {
  const std::lock_guard lock(mutex_);
  std::swap(tracked_, tracked);
}

Array array_of(NDArrayHandle handle) { return object_of<ArrayObject>(handle)->array(); }

std::vector<Array> arrays_of(const NDArrayHandle* handles, int64_t count, std::string_view name) {
  std::vector<Array> arrays;
  for (NDArrayHandle handle : list_of(handles, count, name)) arrays.push_back(array_of(handle));
  return arrays;
}

void return_array(NDArrayHandle* out, Array array) {
  return_handle(out, std::make_shared<ArrayObject>(std::move(array)));
}

std::vector<NDArrayHandle> new_array_handles(std::span<const Array> arrays) {
  std::vector<NDArrayHandle> handles(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!arrays[i].is_none()) return_array(&handles[i], arrays[i]);
  }
  return handles;
}

std::vector<autograd::Tracked> tracked_of(const NDArrayHandle* handles, int64_t count,
                                          std::string_view name) {
  const auto list = list_of(handles, count, name);
  std::vector<autograd::Tracked> arrays;
  arrays.reserve(list.size());
  for (NDArrayHandle handle : list) arrays.push_back(object_of<ArrayObject>(handle)->tracked());
  return arrays;
}

void return_tracked(NDArrayHandle* out, autograd::Tracked tracked) {
  return_handle(out,
                std::make_shared<ArrayObject>(std::move(tracked.array), std::move(tracked.origin)));
}

std::vector<NDArrayHandle> new_tracked_handles(std::span<const autograd::Tracked> arrays) {
  std::vector<NDArrayHandle> handles(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) return_tracked(&handles[i], arrays[i]);
  return handles;
}

GradientRequest request_from_code(uint32_t code) {
  if (code > 3) refuse("expected a gradient request from 0 to 3, found {}", code);
  return code == 2 ? GradientRequest::kWrite : static_cast<GradientRequest>(code);
}

SymbolLock::SymbolLock() { immortal<SymbolMutex>().lock(); }

SymbolLock::~SymbolLock() { immortal<SymbolMutex>().unlock(); }

void with_symbol(SymbolHandle handle, FunctionRef<void(Symbol&)> use) {
  const SymbolLock lock;
  use(object_of<SymbolObject>(handle)->symbol);
}

Symbol snapshot_of(SymbolHandle handle) {
  const SymbolLock lock;
  return object_of<SymbolObject>(handle)->symbol.clone();
}

void return_symbol(SymbolHandle* out, Symbol symbol) {
  return_handle(out, std::make_shared<SymbolObject>(std::move(symbol)));
}

}  // namespace moxie::capi
