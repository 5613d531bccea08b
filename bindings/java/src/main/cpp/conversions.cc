#include "conversions.h"

#include <bit>

namespace moxie::jni {
namespace {

jsize length_of(jobject array) {
  if (!array) raise("java/lang/NullPointerException", "expected an array or a list, found null");
  return env()->GetArrayLength(static_cast<jarray>(array));
}

jsize java_length(size_t size) {
  if (size > INT32_MAX) raise("java/lang/OutOfMemoryError", "too large for a Java array");
  return static_cast<jsize>(size);
}

template <class T, class Array>
std::vector<T> read_numbers(jobject array, void (JNIEnv::*read)(Array, jsize, jsize, T*)) {
  std::vector<T> numbers(length_of(array));
  (env()->*read)(static_cast<Array>(array), 0, java_length(numbers.size()), numbers.data());
  check_pending();
  return numbers;
}

template <class T, class Array>
jobject new_numbers(const std::vector<T>& numbers, Array (JNIEnv::*make)(jsize),
                    void (JNIEnv::*write)(Array, jsize, jsize, const T*)) {
  const jsize length = java_length(numbers.size());
  Array array = (env()->*make)(length);
  check_pending();
  (env()->*write)(array, 0, length, numbers.data());
  check_pending();
  return array;
}

template <class List, class Item = typename List::value_type>
List read_objects(jobject array) {
  List items;
  for (jsize i = 0, length = length_of(array); i < length; ++i) {
    jobject item = env()->GetObjectArrayElement(static_cast<jobjectArray>(array), i);
    check_pending();
    items.push_back(Java<Item>::from(item));
    env()->DeleteLocalRef(item);
  }
  return items;
}

template <class List>
jobject new_objects(const List& items, jclass type) {
  jobjectArray array = env()->NewObjectArray(java_length(items.size()), type, nullptr);
  check_pending();
  jsize index = 0;
  for (const auto& item : items) {
    jobject object = Java<typename List::value_type>::to(item);
    env()->SetObjectArrayElement(array, index++, object);
    check_pending();
    env()->DeleteLocalRef(object);
  }
  return array;
}

}  // namespace

Texts::Texts(std::vector<std::string> strings) : strings_(std::move(strings)) {
  for (const std::string& text : strings_) pointers_.push_back(text.c_str());
}

void* Java<void*>::from(jlong token) { return std::bit_cast<void*>(token); }

jobject Java<jobject>::from(jobject object) { return object; }
jobject Java<jobject>::to(jobject const& value) { return value; }

// JNI's own functions for strings use a variant of UTF-8 that garbles emoji and rarer scripts.
std::string Java<std::string>::from(jobject object) {
  if (!object) raise("java/lang/NullPointerException", "expected a string, found null");
  jobject array = env()->CallObjectMethod(object, known().string_to_bytes, known().utf8);
  check_pending();
  const Bytes bytes = Java<Bytes>::from(array);
  env()->DeleteLocalRef(array);
  std::string text(bytes.begin(), bytes.end());
  if (text.find('\0') != std::string::npos) {
    raise("java/lang/IllegalArgumentException", "expected a string without NUL characters");
  }
  return text;
}

jobject Java<std::string>::to(const std::string& value) {
  jobject bytes = Java<Bytes>::to({value.begin(), value.end()});
  jobject text = env()->NewObject(known().string, known().string_from_bytes, bytes, known().utf8);
  check_pending();
  env()->DeleteLocalRef(bytes);
  return text;
}

jobject Java<std::optional<std::string>>::to(const std::optional<std::string>& value) {
  return value ? Java<std::string>::to(*value) : nullptr;
}

Strings Java<Strings>::from(jobject object) { return read_objects<Strings>(object); }
jobject Java<Strings>::to(const Strings& value) { return new_objects(value, known().string); }
Texts Java<Texts>::from(jobject object) { return Texts(read_objects<Strings>(object)); }

Handle Java<Handle>::from(jobject object) {
  if (!object) return {nullptr};
  jobject state = env()->GetObjectField(object, known().resource_state);
  const jlong token = env()->GetLongField(state, known().state_handle);
  env()->DeleteLocalRef(state);
  if (token == 0) call(object, "requireOpen");
  return {Java<void*>::from(token)};
}

Handles Java<Handles>::from(jobject object) { return read_objects<Handles, Handle>(object); }

jobject Java<NewHandles>::to(const NewHandles& value) {
  Longs tokens;
  for (void* token : value) tokens.push_back(Java<void*>::to(token));
  return Java<Longs>::to(tokens);
}

Bytes Java<Bytes>::from(jobject object) {
  return read_numbers(object, &JNIEnv::GetByteArrayRegion);
}
jobject Java<Bytes>::to(const Bytes& value) {
  return new_numbers(value, &JNIEnv::NewByteArray, &JNIEnv::SetByteArrayRegion);
}

Ints Java<Ints>::from(jobject object) { return read_numbers(object, &JNIEnv::GetIntArrayRegion); }
jobject Java<Ints>::to(const Ints& value) {
  return new_numbers(value, &JNIEnv::NewIntArray, &JNIEnv::SetIntArrayRegion);
}

Longs Java<Longs>::from(jobject object) {
  return read_numbers(object, &JNIEnv::GetLongArrayRegion);
}
jobject Java<Longs>::to(const Longs& value) {
  return new_numbers(value, &JNIEnv::NewLongArray, &JNIEnv::SetLongArrayRegion);
}

jobject Java<std::vector<double>>::to(const std::vector<double>& value) {
  return new_numbers(value, &JNIEnv::NewDoubleArray, &JNIEnv::SetDoubleArrayRegion);
}

Shapes Java<Shapes>::from(jobject object) { return read_objects<Shapes>(object); }
jobject Java<Shapes>::to(const Shapes& value) { return new_objects(value, known().longs); }

jobject array_of(std::initializer_list<jobject> objects) {
  return new_objects(objects, known().object);
}

NewHandles share_arrays(const NDArrayHandle* arrays, int64_t count) {
  NewHandles shared;
  for (int64_t i = 0; i < count; ++i) shared.push_back(get(MXShallowCopyNDArray, arrays[i]));
  return shared;
}

}  // namespace moxie::jni
