// Native methods and callbacks in C++ types. A method's JNI signature follows from its types:
//
//   method("symbolToJson", [](Handle symbol) { return std::string(get<const char*>(...)); })
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "runtime.h"

namespace moxie::jni {

// That of a NativeResource, which the JVM keeps reachable during the call. It may be null.
struct Handle {
  void* token;
  template <class T>
  operator T*() const {
    return static_cast<T*>(token);
  }
};

struct Handles : std::vector<void*> {
  template <class T>
  std::vector<T> as() const {
    std::vector<T> typed;
    for (void* token : *this) typed.push_back(static_cast<T>(token));
    return typed;
  }
};

// Handles that become Java's to free. A single one is a void*.
using NewHandles = std::vector<void*>;

// Strings, and pointers to them as the C ABI takes them.
class Texts {
 public:
  explicit Texts(std::vector<std::string> strings);
  Texts(const Texts&) = delete;
  int size() const { return static_cast<int>(pointers_.size()); }
  const char** data() const { return const_cast<const char**>(pointers_.data()); }
  const char** data_or_null() const { return pointers_.empty() ? nullptr : data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<const char*> pointers_;
};

using Strings = std::vector<std::string>;
using Ints = std::vector<int>;
using Longs = std::vector<int64_t>;
using Shapes = std::vector<Longs>;
using Bytes = std::vector<signed char>;

// Type is the JNI type, kSignature its spelling, and `from` and `to` convert.
template <class T>
struct Java;

template <class T, class J, char kLetter>
struct Primitive {
  using Type = J;
  static constexpr char kSignature[] = {kLetter, 0};
  static T from(J value) { return static_cast<T>(value); }
  static J to(T value) { return static_cast<J>(value); }
};

template <>
struct Java<bool> : Primitive<bool, jboolean, 'Z'> {};
template <>
struct Java<int> : Primitive<int, jint, 'I'> {};
template <>
struct Java<int64_t> : Primitive<int64_t, jlong, 'J'> {};
template <>
struct Java<double> : Primitive<double, jdouble, 'D'> {};

template <>
struct Java<void> {
  using Type = void;
  static constexpr const char* kSignature = "V";
};

template <>
struct Java<void*> {
  using Type = jlong;
  static constexpr const char* kSignature = "J";
  static void* from(jlong token);
  static jlong to(void* token) { return reinterpret_cast<jlong>(token); }
};

// Not every one of these goes both ways.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define MOXIE_JAVA_OBJECT(T, signature)                  \
  template <>                                            \
  struct Java<T> {                                       \
    using Type = jobject;                                \
    static constexpr const char* kSignature = signature; \
    static T from(jobject object);                       \
    static jobject to(T const& value);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

MOXIE_JAVA_OBJECT(jobject, "Ljava/lang/Object;");
MOXIE_JAVA_OBJECT(std::string, "Ljava/lang/String;");
MOXIE_JAVA_OBJECT(std::optional<std::string>, "Ljava/lang/String;");
MOXIE_JAVA_OBJECT(Strings, "[Ljava/lang/String;");
MOXIE_JAVA_OBJECT(Texts, "[Ljava/lang/String;");
MOXIE_JAVA_OBJECT(Handle, "Lai/moxie/javaapi/NativeResource;");
MOXIE_JAVA_OBJECT(Handles, "[Lai/moxie/javaapi/NativeResource;");
MOXIE_JAVA_OBJECT(NewHandles, "[J");
MOXIE_JAVA_OBJECT(Bytes, "[B");
MOXIE_JAVA_OBJECT(Ints, "[I");
MOXIE_JAVA_OBJECT(Longs, "[J");
MOXIE_JAVA_OBJECT(std::vector<double>, "[D");
MOXIE_JAVA_OBJECT(Shapes, "[[J");

jobject array_of(std::initializer_list<jobject> objects);

// Several results, none of a primitive type.
template <class... T>
struct Java<std::tuple<T...>> {
  using Type = jobject;
  static constexpr const char* kSignature = "[Ljava/lang/Object;";
  static jobject to(const std::tuple<T...>& parts) {
    return std::apply([](const T&... part) { return array_of({Java<T>::to(part)...}); }, parts);
  }
};

template <class Result, class... Args>
std::string signature_of() {
  return (std::string("(") + ... + Java<std::decay_t<Args>>::kSignature) + ")" +
         Java<Result>::kSignature;
}

template <class Body, class Result, class... Args>
Natives::Method make_method(const char* name, Result (Body::* /*call*/)(Args...) const) {
  using Returned = typename Java<Result>::Type;
  const auto entry = +[](JNIEnv*, jclass, typename Java<std::decay_t<Args>>::Type... args) {
    try {
      if constexpr (std::is_void_v<Result>) {
        return Body{}(Java<std::decay_t<Args>>::from(args)...);
      } else {
        return Java<Result>::to(Body{}(Java<std::decay_t<Args>>::from(args)...));
      }
    } catch (...) {
      translate_exception();
      return Returned();
    }
  };
  return {name, signature_of<Result, Args...>(), reinterpret_cast<void*>(entry)};
}

// A static native method, from a lambda without captures.
template <class Body>
Natives::Method method(const char* name, Body /*body*/) {
  return make_method<Body>(name, &Body::operator());
}

// Calls a method of a Java object that returns nothing, a double or an object.
template <class Result = void, class... Args>
Result call(void* reference, const char* name, const Args&... args) {
  JNIEnv& jvm = *env();
  jobject object = jvm.NewLocalRef(static_cast<jobject>(reference));
  if (!object) raise("java/lang/IllegalStateException", "a callback has outlived its owner");
  jmethodID id =
      jvm.GetMethodID(jvm.GetObjectClass(object), name, signature_of<Result, Args...>().c_str());
  check_pending();
  if constexpr (std::is_void_v<Result>) {
    jvm.CallVoidMethod(object, id, Java<Args>::to(args)...);
    check_pending();
  } else if constexpr (std::is_same_v<Result, double>) {
    const double result = jvm.CallDoubleMethod(object, id, Java<Args>::to(args)...);
    check_pending();
    return result;
  } else {
    jobject result = jvm.CallObjectMethod(object, id, Java<Args>::to(args)...);
    check_pending();
    return Java<Result>::from(result);
  }
}

// Calls a function of the library whose last parameter receives its result.
template <class Result = void*, class Function, class... Args>
Result get(Function function, const Args&... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

// Likewise for one whose last two receive a count and a list, which is copied.
template <class List, class Count, class Pointer, class Function, class... Args>
List get_list(Function function, const Args&... args) {
  Count count = 0;
  Pointer items = nullptr;
  check(function(args..., &count, &items));
  return count > 0 ? List(items, items + count) : List();
}

// New handles for arrays that the library has only lent.
NewHandles share_arrays(const NDArrayHandle* arrays, int64_t count);

// Shapes in one list, as MXNet's functions take them.
template <class Offset, class Extent>
struct PackedShapes {
  explicit PackedShapes(const Shapes& shapes) {
    for (const Longs& shape : shapes) {
      extents.insert(extents.end(), shape.begin(), shape.end());
      offsets.push_back(extents.size());
    }
  }
  std::vector<Offset> offsets{0};
  std::vector<Extent> extents;
};

// Shapes as Moxie's own functions take them, which must outlive this.
struct RankedShapes {
  explicit RankedShapes(const Shapes& shapes) {
    for (const Longs& shape : shapes) {
      ranks.push_back(static_cast<int>(shape.size()));
      extents.push_back(shape.data());
    }
  }
  Ints ranks;
  std::vector<const int64_t*> extents;
};

inline constexpr const char* kNative = "ai/moxie/javaapi/Native";

}  // namespace moxie::jni
