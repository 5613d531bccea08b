// Arrays, their element types and their devices.
#pragma once

#include <moxie/cpp/calls.h>

#include <ranges>
#include <span>

namespace moxie::inline v1 {

/// Extents, in row-major order.
using Shape = std::vector<int64_t>;
using Shapes = std::map<std::string, Shape>;

enum class DType {
  kFloat32 = MOXIE_FLOAT32,
  kFloat64 = MOXIE_FLOAT64,
  kFloat16 = MOXIE_FLOAT16,
  kUInt8 = MOXIE_UINT8,
  kInt32 = MOXIE_INT32,
  kInt8 = MOXIE_INT8,
  kInt64 = MOXIE_INT64,
  kBool = MOXIE_BOOL,
  kBFloat16 = MOXIE_BFLOAT16,
};

inline std::ostream& operator<<(std::ostream& out, DType dtype) {
  constexpr const char* kNames[] = {"float32", "float64", "float16", "uint8",
                                    "int32",   "int8",    "int64",   "bool"};
  const auto number = static_cast<size_t>(dtype);
  if (number < std::size(kNames)) return out << kNames[number];
  return out << (dtype == DType::kBFloat16 ? "bfloat16" : "an unknown dtype");
}

/// The dtype of a C++ type. The 16-bit floats have none: convert them with `astype`.
template <class T>
consteval DType dtype_of() {
  if constexpr (std::same_as<T, float>) return DType::kFloat32;
  if constexpr (std::same_as<T, double>) return DType::kFloat64;
  if constexpr (std::same_as<T, uint8_t>) return DType::kUInt8;
  if constexpr (std::same_as<T, int32_t>) return DType::kInt32;
  if constexpr (std::same_as<T, int8_t>) return DType::kInt8;
  if constexpr (std::same_as<T, int64_t>) return DType::kInt64;
  if constexpr (std::same_as<T, bool>) return DType::kBool;
  throw "no dtype has elements of this type";
}

/// A span, vector or array of elements.
template <class R>
concept Buffer = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                 std::is_arithmetic_v<std::ranges::range_value_t<R>>;

struct Device {
  static Device cpu(int id = 0) { return {1, id}; }
  static Device gpu(int id = 0) { return {2, id}; }
  bool operator==(const Device&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Device& device) {
    return out << (device.type == 2 ? "gpu(" : "cpu(") << device.id << ')';
  }

  int type = 1;
  int id = 0;
};

/// What a backward pass does with an array's gradient.
enum class GradientMode { kWrite = 1, kAdd = 3 };

/// Which elements an array stores: all, some whole rows, or some entries of a matrix.
enum class Storage { kDense, kRowSparse, kCsr };

/// An array, dense unless it is made otherwise. Copies, slices and reshapes share its elements, as
/// pointers do; `copy` does not.
class Array : public ownership::Handle<NDArrayHandle, MXNDArrayFree> {
 public:
  using Handle::Handle;

  static Array full(const Shape& shape, double value, DType dtype = {}, Device device = {}) {
    Array array = allocate(shape, dtype, device);
    array.fill(value);
    return array;
  }
  static Array zeros(const Shape& shape, DType dtype = {}, Device device = {}) {
    return full(shape, 0, dtype, device);
  }
  /// Copies the elements, and takes their type. Without a shape, there is one axis.
  template <Buffer R>
  static Array from(const R& values, const Shape& shape = {}, Device device = {}) {
    Array array = allocate(shape.empty() ? Shape{std::ranges::ssize(values)} : shape,
                           dtype_of<std::ranges::range_value_t<R>>(), device);
    array.copy_from(values);
    return array;
  }
  /// A list in braces gives float32.
  static Array from(std::initializer_list<float> values, const Shape& shape = {}) {
    return from(std::span(values), shape);
  }

  /// Row i has the values from indptr[i] up to indptr[i + 1], in the ascending columns `indices`.
  static Array csr(const Array& values, const Array& indices, const Array& indptr,
                   const Shape& shape) {
    return detail::invoke<Array>("_csr_from_parts",
                                 {values.handle(), indices.handle(), indptr.handle()},
                                 {{"shape", shape}})
        .at(0);
  }
  /// Stores these rows, at ascending positions.
  static Array row_sparse(const Array& rows, const Array& indices, const Shape& shape) {
    return detail::invoke<Array>("_row_sparse_from_parts", {rows.handle(), indices.handle()},
                                 {{"shape", shape}})
        .at(0);
  }
  /// Copies of what those two take.
  std::vector<Array> sparse_parts() const {
    if (storage() == Storage::kDense) detail::fail("expected a sparse array, found a dense one");
    return detail::invoke<Array>(storage() == Storage::kCsr ? "_csr_parts" : "_row_sparse_parts",
                                 {handle()}, {});
  }

  Storage storage() const {
    return static_cast<Storage>(detail::ask<int>(MXNDArrayGetStorageType, handle()));
  }
  Shape shape() const { return detail::shape_of(handle()); }
  int64_t size() const { return detail::product(shape()); }
  DType dtype() const { return static_cast<DType>(detail::ask<int>(MXNDArrayGetDType, handle())); }
  Device device() const {
    Device device;
    detail::check(MXNDArrayGetContext(handle(), &device.type, &device.id));
    return device;
  }

  /// The buffer of these two must have the array's type and number of elements.
  template <Buffer R>
  void copy_from(const R& values) const {
    transfer(MoxieArrayCopyFromBuffer, values);
  }
  template <Buffer R>
  void copy_to(R&& values) const {
    transfer(MoxieArrayCopyToBuffer, values);
  }
  template <class T = float>
  std::vector<T> to_vector() const {
    std::vector<T> values(static_cast<size_t>(size()));
    copy_to(values);
    return values;
  }
  /// The only element.
  template <class T = float>
  T item() const {
    T value[1] = {};
    copy_to(value);
    return value[0];
  }

  /// These two overwrite the elements.
  void assign(const Array& source) const {
    detail::invoke<Array>("_copyto", {source.handle()}, {}, {handle()});
  }
  void fill(double value) const {
    detail::invoke<Array>("_set_value", {}, {{"src", value}}, {handle()});
  }

  Array copy() const { return copy(device()); }
  Array copy(Device device) const {
    if (storage() != Storage::kDense && device == this->device()) {
      return detail::invoke<Array>("_copy", {handle()}, {}).at(0);
    }
    Array result = allocate(shape(), dtype(), device);
    result.assign(*this);
    return result;
  }
  Array astype(DType dtype) const {
    return detail::invoke<Array>("Cast", {handle()}, {{"dtype", dtype}}).at(0);
  }

  /// In the shape, 0 keeps an extent and -1 takes what is left.
  Array reshape(Shape shape) const {
    Array result = view(MXNDArrayReshape64, static_cast<int>(shape.size()), shape.data(), false);
    if (result.size() != size()) detail::fail("cannot reshape ", this->shape(), " to ", shape);
    return result;
  }
  /// These two select along the first axis.
  Array slice(int64_t begin, int64_t end) const { return view(MXNDArraySlice64, begin, end); }
  Array operator[](int64_t index) const { return view(MXNDArrayAt64, index); }

  /// Makes backward passes compute `gradient()`.
  void attach_gradient(GradientMode mode = GradientMode::kWrite) const {
    const Array gradient = zeros(shape(), dtype(), device());
    NDArrayHandle handles[] = {handle(), gradient.handle()};
    auto request = static_cast<uint32_t>(mode);
    detail::check(MXAutogradMarkVariables(1, &handles[0], &request, &handles[1]));
  }
  Array gradient() const {
    Array gradient = view(MXNDArrayGetGrad);
    if (!gradient.handle()) detail::fail("the array has no gradient; call attach_gradient first");
    return gradient;
  }
  /// Differentiates what `record` saw, starting from `head` or else from ones.
  void backward(const Array& head = {}, bool retain_graph = false) const {
    NDArrayHandle handles[] = {handle(), head.handle()};
    detail::check(MXAutogradBackward(1, &handles[0], &handles[1], retain_graph));
  }
  /// The same elements, through which no gradient flows.
  Array detach() const { return view(MXNDArrayDetach); }

  /// Waits for the elements, and throws if computing them failed.
  void wait() const { detail::check(MXNDArrayWaitToRead(handle())); }

  /// As in "float32(2, 2) [1, 2, 3, 4]". It shows at most 100 elements.
  friend std::ostream& operator<<(std::ostream& out, const Array& array) {
    const int64_t shown = std::min<int64_t>(array.size(), 100);
    if (array.storage() != Storage::kDense) {
      return out << "sparse " << array.dtype() << detail::text_of(array.shape()) << " of "
                 << array.sparse_parts()[0];
    }
    out << array.dtype() << detail::text_of(array.shape()) << " [";
    const Array first = array.reshape({-1}).slice(0, shown).astype(DType::kFloat64);
    const char* separator = "";
    for (const double value : first.to_vector<double>()) {
      out << std::exchange(separator, ", ") << value;
    }
    return out << (shown < array.size() ? ", ...]" : "]");
  }

 private:
  static Array allocate(const Shape& shape, DType dtype, Device device) {
    return Array(detail::ask<NDArrayHandle>(MXNDArrayCreateEx64, shape.data(),
                                            static_cast<int>(shape.size()), device.type, device.id,
                                            0, static_cast<int>(dtype)));
  }
  template <class Function, class... Arguments>
  Array view(Function function, Arguments... arguments) const {
    return Array(detail::ask<NDArrayHandle>(function, handle(), arguments...));
  }
  template <class Function, class R>
  void transfer(Function function, R& values) const {
    constexpr auto kType = static_cast<int>(dtype_of<std::ranges::range_value_t<R>>());
    detail::check(function(handle(), std::ranges::data(values), kType, std::ranges::ssize(values)));
  }
};

using Arrays = std::vector<Array>;
using NamedArrays = std::map<std::string, Array>;

/// These two read and write MXNet's .params format.
inline NamedArrays load_arrays(const std::string& path) {
  return detail::Loaded<Array>(MXNDArrayLoad, detail::c_string(path)).named(path);
}
inline void save_arrays(const std::string& path, const NamedArrays& arrays) {
  detail::save_named(path, arrays);
}

namespace detail {

// Calls a function of the library whose last parameters receive a count and as many new handles.
template <class Object = Array, class Function, class... Arguments>
std::vector<Object> ask_all(Function function, Arguments... arguments) {
  int64_t count = 0;
  const auto handles = ask<const RawOf<Object>*>(function, arguments..., &count);
  return adopt<Object>(handles, count);
}

}  // namespace detail
}  // namespace moxie::inline v1
