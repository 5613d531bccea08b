// Thin C++ wrappers over the C ABI. A call that fails throws its message, so that
// CHECK_THROWS_WITH sees exactly what a user would.
#pragma once

#include <mxnet/c_api.h>
#include <nnvm/c_api.h>

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

using Shape = std::vector<int64_t>;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;
using Attributes = std::map<std::string, std::string>;

enum DType { kFloat32, kFloat64, kFloat16, kUInt8, kInt32, kInt8, kInt64, kBool, kBFloat16 = 12 };
inline constexpr int kCpu = 1;
inline constexpr int kGpu = 2;
// Where these wrappers make arrays, executors and predictors.
inline thread_local int device_kind = kCpu;

inline void ok(int status) {
  if (status != 0) throw std::runtime_error(MXGetLastError());
}

// The message of a call that failed, and nothing for one that did not.
inline std::string error_of(int status) { return status == -1 ? MXGetLastError() : ""; }

// Owns a handle, together with its copies.
template <int (*Free)(void*)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(void* handle) : handle_(handle, Free) {}
  void* get() const { return handle_.get(); }

 private:
  std::shared_ptr<void> handle_;
};

// Calls a function whose last parameter receives a handle, and wraps that in a T.
template <class T, class Function, class... Arguments>
T make(Function function, Arguments... arguments) {
  void* handle = nullptr;
  ok(function(arguments..., &handle));
  return T(handle);
}

template <class T>
std::vector<T> adopt(void* const* handles, size_t count) {
  return std::vector<T>(handles, handles + count);
}

template <class T>
std::vector<void*> handles_of(const std::vector<T>& objects) {
  std::vector<void*> handles;
  for (const T& object : objects) handles.push_back(object.get());
  return handles;
}

// These two point into their argument.
inline std::vector<const char*> c_strings(const Names& names) {
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

struct KeyValues {
  explicit KeyValues(const Attributes& attributes) : count(attributes.size()) {
    for (const auto& [key, value] : attributes) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
  }
  uint32_t count;
  std::vector<const char*> keys;
  std::vector<const char*> values;
};

inline int64_t count_of(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

inline void* operator_named(const std::string& name) {
  return make<void*>(NNGetOpHandle, name.c_str());
}

class Array : public Handle<MXNDArrayFree> {
 public:
  using Handle::Handle;

  static Array none() { return make<Array>(MXNDArrayCreateNone); }
  static Array empty(const Shape& shape, int dtype = kFloat32) {
    return make<Array>(MXNDArrayCreateEx64, shape.data(), int(shape.size()), device_kind, 0, 0,
                       dtype);
  }
  // T must be as large as the dtype, here and in `set` and `values`.
  template <class T = float>
  static Array of(const Shape& shape, const std::vector<T>& values, int dtype = kFloat32) {
    const Array array = empty(shape, dtype);
    array.set(values);
    return array;
  }
  static Array filled(const Shape& shape, float value) {
    return of(shape, Floats(count_of(shape), value));
  }

  Shape shape() const {
    int rank = 0;
    const int64_t* extents = nullptr;
    ok(MXNDArrayGetShapeEx64(get(), &rank, &extents));
    return rank > 0 ? Shape(extents, extents + rank) : Shape();
  }
  int dtype() const {
    int dtype = 0;
    ok(MXNDArrayGetDType(get(), &dtype));
    return dtype;
  }
  template <class T = float>
  void set(const std::vector<T>& values) const {
    ok(MXNDArraySyncCopyFromCPU(get(), values.data(), values.size()));
  }
  template <class T = float>
  std::vector<T> values() const {
    std::vector<T> values(count_of(shape()));
    ok(MXNDArraySyncCopyToCPU(get(), values.data(), values.size()));
    return values;
  }
};

using Arrays = std::vector<Array>;
using NamedArrays = std::map<std::string, Array>;

// Returns new arrays, or else `outputs` after writing to them.
inline Arrays invoke(const std::string& name, const Arrays& inputs,
                     const Attributes& attributes = {}, const Arrays& outputs = {}) {
  KeyValues text(attributes);
  std::vector<void*> destinations = handles_of(outputs);
  int count = int(outputs.size());
  void** results = outputs.empty() ? nullptr : destinations.data();
  ok(MXImperativeInvoke(operator_named(name), int(inputs.size()), handles_of(inputs).data(), &count,
                        &results, int(text.count), text.keys.data(), text.values.data()));
  return outputs.empty() ? adopt<Array>(results, count) : outputs;
}

inline void save_arrays(const std::string& path, const NamedArrays& arrays) {
  std::vector<const char*> names;
  std::vector<void*> handles;
  for (const auto& [name, array] : arrays) {
    names.push_back(name.c_str());
    handles.push_back(array.get());
  }
  ok(MXNDArraySave(path.c_str(), handles.size(), handles.data(), names.data()));
}

// Arrays without names are named by their position.
inline NamedArrays load_arrays(const std::string& path) {
  uint32_t count = 0;
  uint32_t name_count = 0;
  void** handles = nullptr;
  const char** names = nullptr;
  ok(MXNDArrayLoad(path.c_str(), &count, &handles, &name_count, &names));
  NamedArrays arrays;
  for (uint32_t i = 0; i < count; ++i) {
    arrays[name_count > 0 ? names[i] : std::to_string(i)] = Array(handles[i]);
  }
  return arrays;
}

// Turns NumPy-shape mode on for this thread while it lives.
class NumpyShapes {
 public:
  NumpyShapes() { MXSetIsNumpyShape(1, &previous_); }
  NumpyShapes(const NumpyShapes&) = delete;
  ~NumpyShapes() { MXSetIsNumpyShape(previous_, &previous_); }

 private:
  int previous_ = 0;
};

}  // namespace test
