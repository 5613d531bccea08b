#pragma once

#include <mxnet-cpp/shape.h>

namespace mxnet {
namespace cpp {

/// A dense row-major array. Copies share its elements.
class NDArray : public ::moxie::ownership::Handle<NDArrayHandle, MXNDArrayFree> {
  using List = std::vector<NDArray>;
  using Map = std::map<std::string, NDArray>;

 public:
  /// Without contents, until an operator writes to it.
  NDArray() : Handle(moxie_detail::ask<NDArrayHandle>(MXNDArrayCreateNone)) {}
  explicit NDArray(const NDArrayHandle& handle) : Handle(handle) {}
  /// Full of zeros.
  NDArray(const Shape& shape, const Context& context, bool delay_alloc = true, int dtype = 0)
      : NDArray(allocate(shape, context, delay_alloc, dtype)) {
    if (shape.ndim() > 0 && shape.Size() > 0) *this = 0;
  }
  NDArray(const std::vector<mx_uint>& shape, const Context& context, bool delay_alloc = true,
          int dtype = 0)
      : NDArray(Shape(shape), context, delay_alloc, dtype) {}
  NDArray(const mx_float* data, const Shape& shape, const Context& context)
      : NDArray(allocate(shape, context)) {
    SyncCopyFromCPU(data, shape.Size());
  }
  NDArray(const std::vector<mx_float>& data, const Shape& shape, const Context& context)
      : NDArray(allocate(shape, context)) {
    SyncCopyFromCPU(data.data(), std::min(data.size(), shape.Size()));
  }
  NDArray(const mx_float* data, size_t size)
      : NDArray(allocate(Shape(static_cast<index_t>(size)), Context::cpu())) {
    SyncCopyFromCPU(data, size);
  }
  explicit NDArray(const std::vector<mx_float>& data) : NDArray(data.data(), data.size()) {}
  // Moving copies, since programs go on using what they have moved from.
  NDArray(const NDArray&) = default;
  NDArray& operator=(const NDArray&) = default;

  /// Fills the array.
  NDArray& operator=(mx_float scalar) { return overwrite("_set_value", {}, {{"src", scalar}}); }

#define MOXIE_ARITHMETIC(SIGN, ASSIGN, BOTH, SCALAR)                                               \
  NDArray operator SIGN(const NDArray& b) const { return compute(BOTH, {handle(), b.handle()}); }  \
  NDArray operator SIGN(mx_float b) const { return compute(SCALAR, {handle()}, {{"scalar", b}}); } \
  NDArray& operator ASSIGN(const NDArray& b) { return overwrite(BOTH, {handle(), b.handle()}); }   \
  NDArray& operator ASSIGN(mx_float b) { return overwrite(SCALAR, {handle()}, {{"scalar", b}}); }
  MOXIE_ARITHMETIC(+, +=, "broadcast_add", "_plus_scalar")
  MOXIE_ARITHMETIC(-, -=, "broadcast_sub", "_minus_scalar")
  MOXIE_ARITHMETIC(*, *=, "broadcast_mul", "_mul_scalar")
  MOXIE_ARITHMETIC(/, /=, "broadcast_div", "_div_scalar")
  MOXIE_ARITHMETIC(%, %=, "broadcast_mod", "_mod_scalar")
#undef MOXIE_ARITHMETIC

  NDArray ArgmaxChannel() const { return compute("argmax_channel", {handle()}); }
  static void SampleGaussian(mx_float mu, mx_float sigma, NDArray* out) {
    CHECK_NOTNULL(out)->overwrite("_random_normal", {}, {{"loc", mu}, {"scale", sigma}});
  }
  static void SampleUniform(mx_float begin, mx_float end, NDArray* out) {
    CHECK_NOTNULL(out)->overwrite("_random_uniform", {}, {{"low", begin}, {"high", end}});
  }

  /// These four need an array of float32. A size of 0 stands for the array's.
  void SyncCopyFromCPU(const mx_float* data, size_t size) {
    moxie_detail::check(
        MoxieArrayCopyFromBuffer(handle(), data, MOXIE_FLOAT32, static_cast<int64_t>(size)));
  }
  void SyncCopyFromCPU(const std::vector<mx_float>& data) {
    SyncCopyFromCPU(data.data(), data.size());
  }
  void SyncCopyToCPU(mx_float* data, size_t size = 0) const {
    moxie_detail::check(MoxieArrayCopyToBuffer(handle(), data, MOXIE_FLOAT32,
                                               static_cast<int64_t>(size > 0 ? size : Size())));
  }
  void SyncCopyToCPU(std::vector<mx_float>* data, size_t size = 0) const {
    CHECK_NOTNULL(data)->resize(size > 0 ? size : Size());
    SyncCopyToCPU(data->data(), data->size());
  }
  NDArray CopyTo(NDArray* other) const {
    return CHECK_NOTNULL(other)->overwrite("_copyto", {handle()});
  }
  NDArray Copy(const Context& context) const {
    NDArray copy(allocate(Shape(GetShape()), context, true, GetDType()));
    return CopyTo(&copy);
  }

  /// The place of an element in row-major order. Further axes must have the extent 1.
  size_t Offset(size_t h = 0, size_t w = 0) const { return offset_of({h, w}); }
  size_t Offset(size_t c, size_t h, size_t w) const { return offset_of({c, h, w}); }
  mx_float At(size_t index) const { return element(offset_of({index})); }
  mx_float At(size_t h, size_t w) const { return element(Offset(h, w)); }
  mx_float At(size_t c, size_t h, size_t w) const { return element(Offset(c, h, w)); }

  /// These two share the elements.
  NDArray Slice(mx_uint begin, mx_uint end) const {
    return NDArray(moxie_detail::ask<NDArrayHandle>(MXNDArraySlice, handle(), begin, end));
  }
  NDArray Reshape(const Shape& new_shape) const {
    std::vector<int> extents(new_shape.data(), new_shape.data() + new_shape.ndim());
    return NDArray(moxie_detail::ask<NDArrayHandle>(
        MXNDArrayReshape, handle(), static_cast<int>(extents.size()), extents.data()));
  }

  void WaitToRead() const { moxie_detail::check(MXNDArrayWaitToRead(handle())); }
  void WaitToWrite() const { moxie_detail::check(MXNDArrayWaitToWrite(handle())); }
  static void WaitAll() { moxie_detail::check(MXNDArrayWaitAll()); }

  /// Appends to the list and sets in the map, either of which may be null.
  static void Load(const std::string& file_name, List* array_list = nullptr,
                   Map* array_map = nullptr) {
    deliver(read(file_name), array_list, array_map);
  }
  static Map LoadToMap(const std::string& file_name) { return read(file_name).named(file_name); }
  static List LoadToList(const std::string& file_name) { return read(file_name).arrays; }
  static void LoadFromBuffer(const void* buffer, size_t size, List* array_list = nullptr,
                             Map* array_map = nullptr) {
    deliver(read(buffer, size), array_list, array_map);
  }
  static Map LoadFromBufferToMap(const void* buffer, size_t size) {
    return read(buffer, size).named("the buffer");
  }
  static List LoadFromBufferToList(const void* buffer, size_t size) {
    return read(buffer, size).arrays;
  }
  static void Save(const std::string& file_name, const Map& array_map) {
    moxie_detail::save_named(file_name, array_map);
  }
  static void Save(const std::string& file_name, const List& array_list) {
    moxie_detail::check(MXNDArraySave(moxie_detail::c_string(file_name),
                                      static_cast<mx_uint>(array_list.size()),
                                      moxie_detail::handles_of(array_list).data(), nullptr));
  }

  size_t Size() const { return Shape(GetShape()).Size(); }
  std::vector<mx_uint> GetShape() const {
    mx_uint rank = 0;
    const auto extents = moxie_detail::ask<const mx_uint*>(MXNDArrayGetShape, handle(), &rank);
    return {extents, extents + rank};
  }
  int GetDType() const { return moxie_detail::ask<int>(MXNDArrayGetDType, handle()); }
  /// The elements themselves, whatever their dtype. It waits for them.
  const mx_float* GetData() const {
    return static_cast<mx_float*>(moxie_detail::ask<void*>(MXNDArrayGetData, handle()));
  }
  Context GetContext() const {
    int type = 0;
    const int id = moxie_detail::ask<int>(MXNDArrayGetContext, handle(), &type);
    return {static_cast<DeviceType>(type), id};
  }
  NDArrayHandle GetHandle() const { return handle(); }

  /// As in "[1, 2, ]".
  friend std::ostream& operator<<(std::ostream& out, const NDArray& array) {
    std::vector<mx_float> values;
    array.as_float().SyncCopyToCPU(&values);
    out << '[';
    for (const mx_float value : values) out << value << ", ";
    return out << ']';
  }

 private:
  using Loaded = moxie_detail::Loaded<NDArray>;

  static NDArrayHandle allocate(const Shape& shape, const Context& context, bool delay_alloc = true,
                                int dtype = 0) {
    return moxie_detail::ask<NDArrayHandle>(MXNDArrayCreateEx, shape.data(), shape.ndim(),
                                            context.GetDeviceType(), context.GetDeviceId(),
                                            delay_alloc, dtype);
  }
  static NDArray compute(const char* op, const moxie_detail::RawHandles& inputs,
                         const ::moxie::Options& attributes = {}) {
    return moxie_detail::invoke<NDArray>(op, inputs, attributes).at(0);
  }
  NDArray& overwrite(const char* op, const moxie_detail::RawHandles& inputs,
                     const ::moxie::Options& attributes = {}) {
    moxie_detail::invoke<NDArray>(op, inputs, attributes, {handle()});
    return *this;
  }
  NDArray as_float() const {
    return GetDType() == MOXIE_FLOAT32 ? *this
                                       : compute("Cast", {handle()}, {{"dtype", "float32"}});
  }

  size_t offset_of(const std::vector<size_t>& index) const {
    const std::vector<mx_uint> shape = GetShape();
    bool fits = index.size() <= shape.size();
    size_t offset = 0;
    for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
      fits = axis < index.size() ? index[axis] < shape[axis] : shape[axis] == 1;
      if (axis < index.size()) offset = offset * shape[axis] + index[axis];
    }
    if (!fits) moxie_detail::fail("expected an index into the shape ", shape, ", found ", index);
    return offset;
  }
  // Not by GetData, after which the library would have to repack a weight on every run.
  mx_float element(size_t offset) const {
    const NDArray flat = Reshape(Shape(static_cast<index_t>(-1)));
    const auto index = static_cast<int64_t>(offset);
    const NDArray one(moxie_detail::ask<NDArrayHandle>(MXNDArrayAt64, flat.handle(), index));
    mx_float value = 0;
    one.as_float().SyncCopyToCPU(&value, 1);
    return value;
  }

  static Loaded read(const std::string& path) {
    return Loaded(MXNDArrayLoad, moxie_detail::c_string(path));
  }
  static Loaded read(const void* buffer, size_t size) {
    return Loaded(MXNDArrayLoadFromBuffer, buffer, size);
  }
  static void deliver(const Loaded& loaded, List* list, Map* map) {
    if (list) list->insert(list->end(), loaded.arrays.begin(), loaded.arrays.end());
    for (size_t i = 0; map && i < loaded.names.size(); ++i) {
      (*map)[loaded.names[i]] = loaded.arrays[i];
    }
  }
};

}  // namespace cpp
}  // namespace mxnet
