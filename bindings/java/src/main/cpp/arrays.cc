// Arrays, operators on them, and autograd.
#include <dlpack/dlpack.h>

#include "conversions.h"

namespace moxie::jni {
namespace {

// The collector waits while the elements are pinned, so all other waiting is done before.
template <class Copy>
void copy_elements(Handle array, jobject elements, int dtype, Copy copy) {
  if (!elements) raise("java/lang/NullPointerException", "expected the elements, found null");
  check(MXNDArrayWaitToWrite(array));
  auto* const java_array = static_cast<jarray>(elements);
  const jsize count = env()->GetArrayLength(java_array);
  void* const pinned = env()->GetPrimitiveArrayCritical(java_array, nullptr);
  if (!pinned) throw Pending{};
  const int status = copy(array, pinned, dtype, count);
  env()->ReleasePrimitiveArrayCritical(java_array, pinned, 0);
  check(status);
}

void* wrap_buffer(jobject buffer, Longs shape, int code, int bits) {
  DLManagedTensor tensor{{env()->GetDirectBufferAddress(buffer),
                          {kDLCPU, 0},
                          static_cast<int>(shape.size()),
                          {static_cast<uint8_t>(code), static_cast<uint8_t>(bits), 1},
                          shape.data()},
                         env()->NewGlobalRef(buffer),
                         [](DLManagedTensor* self) {
                           env()->DeleteGlobalRef(static_cast<jobject>(self->manager_ctx));
                         }};
  void* array = nullptr;
  const int status = MXNDArrayFromDLPackEx(&tensor, true, &array);
  if (status != 0) tensor.deleter(&tensor);
  check(status);
  return array;
}

template <class Load, class... Source>
std::tuple<Strings, NewHandles> load_arrays(Load load, Source... source) {
  uint32_t count = 0;
  uint32_t name_count = 0;
  void** arrays = nullptr;
  const char** names = nullptr;
  check(load(source..., &count, &arrays, &name_count, &names));
  return {Strings(names, names + name_count), NewHandles(arrays, arrays + count)};
}

// Gives no handles if it was given arrays to write to.
template <class Invoke>
NewHandles invoke_into(Handles& outputs, const Invoke& invoke) {
  auto count = static_cast<int>(outputs.size());
  void** results = outputs.empty() ? nullptr : outputs.data();
  check(invoke(&count, &results));
  return outputs.empty() ? NewHandles(results, results + count) : NewHandles();
}

NewHandles backward(Handles heads, Handles head_gradients, Handles variables, bool retain_graph,
                    bool create_graph, bool is_training) {
  void** gradients = nullptr;
  int* storage_types = nullptr;
  head_gradients.resize(heads.size());
  check(MXAutogradBackwardEx(heads.size(), heads.data(), head_gradients.data(), variables.size(),
                             variables.data(), retain_graph, create_graph, is_training, &gradients,
                             &storage_types));
  NewHandles found(gradients, gradients + variables.size());
  return found;
}

const Natives natives(
    kNative,
    {
        method("arrayCreate",
               [](const Longs& shape, int device_type, int device_id, int dtype) {
                 return get(MXNDArrayCreateEx64, shape.data(), shape.size(), device_type, device_id,
                            0, dtype);
               }),
        method("arrayShape",
               [](Handle array) {
                 return get_list<Longs, int, const int64_t*>(MXNDArrayGetShapeEx64, array);
               }),
        method("arrayDType", [](Handle array) { return get<int>(MXNDArrayGetDType, array); }),
        method("arrayStorage",
               [](Handle array) { return get<int>(MXNDArrayGetStorageType, array); }),
        method("arrayContext",
               [](Handle array) {
                 Ints context(2);
                 check(MXNDArrayGetContext(array, context.data(), &context[1]));
                 return context;
               }),
        method("arrayWrite",
               [](Handle array, jobject elements, int dtype) {
                 copy_elements(array, elements, dtype, MoxieArrayCopyFromBuffer);
               }),
        method("arrayRead",
               [](Handle array, jobject elements, int dtype) {
                 copy_elements(array, elements, dtype, MoxieArrayCopyToBuffer);
               }),
        method("arrayWrap",
               [](jobject buffer, Longs shape, int code, int bits) {
                 return wrap_buffer(buffer, std::move(shape), code, bits);
               }),
        method("arrayMap",
               [](Handle array, int bytes) {
                 jobject buffer = env()->NewDirectByteBuffer(get(MXNDArrayGetData, array), bytes);
                 check_pending();
                 return buffer;
               }),
        method("arraySlice", [](Handle array, int64_t begin,
                                int64_t end) { return get(MXNDArraySlice64, array, begin, end); }),
        method("arrayAt", [](Handle array, int64_t i) { return get(MXNDArrayAt64, array, i); }),
        method("arrayReshape",
               [](Handle array, Longs shape) {
                 return get(MXNDArrayReshape64, array, shape.size(), shape.data(), false);
               }),
        method("arrayShare", [](Handle array) { return get(MXShallowCopyNDArray, array); }),
        method("arrayDetach", [](Handle array) { return get(MXNDArrayDetach, array); }),
        method("arrayWait", [](Handle array) { check(MXNDArrayWaitToRead(array)); }),
        method("waitAll", [] { check(MXNDArrayWaitAll()); }),
        method("arraysSave",
               [](const std::string& path, Handles arrays, const Texts& names) {
                 check(MXNDArraySave(path.c_str(), arrays.size(), arrays.data(),
                                     names.data_or_null()));
               }),
        method("arraysLoad",
               [](const std::string& path) { return load_arrays(MXNDArrayLoad, path.c_str()); }),
        method("arraysParse",
               [](const Bytes& bytes) {
                 return load_arrays(MXNDArrayLoadFromBuffer, bytes.data(), bytes.size());
               }),
        method("arraySerialize",
               [](Handle array) {
                 return get_list<Bytes, size_t, const char*>(MXNDArraySaveRawBytes, array);
               }),
        method("arrayDeserialize",
               [](const Bytes& bytes) {
                 return get(MXNDArrayLoadFromRawBytes, bytes.data(), bytes.size());
               }),

        method("operatorNamed",
               [](const std::string& name) { return get(NNGetOpHandle, name.c_str()); }),
        method("invoke",
               [](void* op, Handles inputs, const Texts& keys, const Texts& values,
                  Handles outputs) {
                 return invoke_into(outputs, [&](int* count, void*** results) {
                   return MXImperativeInvoke(op, inputs.size(), inputs.data(), count, results,
                                             keys.size(), keys.data(), values.data());
                 });
               }),
        method("cachedOpCreate", [](Handle symbol) { return get(MXCreateCachedOp, symbol); }),
        method("cachedOpInvoke",
               [](Handle op, Handles inputs) {
                 return get_list<NewHandles, int, void**>(MXInvokeCachedOp, op, inputs.size(),
                                                          inputs.data());
               }),

        method("setRecording", [](bool on) { return get<int>(MXAutogradSetIsRecording, on) != 0; }),
        method("setTraining", [](bool on) { return get<int>(MXAutogradSetIsTraining, on) != 0; }),
        method("isRecording", [] { return get<bool>(MXAutogradIsRecording); }),
        method("isTraining", [] { return get<bool>(MXAutogradIsTraining); }),
        method("markVariable",
               [](Handle array, Handle gradient, int request) {
                 auto code = static_cast<uint32_t>(request);
                 check(MXAutogradMarkVariables(1, &array.token, &code, &gradient.token));
               }),
        method("arrayGradient", [](Handle array) { return get(MXNDArrayGetGrad, array); }),
        method("backward",
               [](Handles heads, Handles head_gradients, Handles variables, bool retain_graph,
                  bool create_graph, bool is_training) {
                 return backward(std::move(heads), std::move(head_gradients), std::move(variables),
                                 retain_graph, create_graph, is_training);
               }),
    });

}  // namespace
}  // namespace moxie::jni
