// The JVM as seen from native code: environments, exceptions, references and callbacks.
#pragma once

#include <jni.h>
#include <moxie/moxie.h>
#include <nnvm/c_api.h>

#include <functional>
#include <string>

namespace moxie::jni {

// Thrown while a Java exception is pending. It is caught where control goes back to the JVM.
struct Pending {};

// This thread's. One of the library's own threads is attached for good.
JNIEnv* env();

inline void check_pending() {
  if (env()->ExceptionCheck()) throw Pending{};
}

[[noreturn]] void raise(const char* class_name, const std::string& message);

// After a call of the library: throws what a callback threw during it, or else its own error.
void check(int status);

// Runs a callback's body, and says whether it returned. Its exception waits for `check`.
bool in_callback(const std::function<void()>& body);

// Inside a catch block: makes sure that a Java exception is pending.
void translate_exception();

// A reference that can be a callback's user data. The Java side must keep the object reachable.
inline void* weak(jobject object) { return env()->NewWeakGlobalRef(object); }
inline void release_weak(void* reference) {
  env()->DeleteWeakGlobalRef(static_cast<jweak>(reference));
}

// What is looked up once, as the library loads.
struct Known {
  jclass object;
  jclass string;
  jclass longs;
  jobject utf8;
  jmethodID string_from_bytes;
  jmethodID string_to_bytes;
  jfieldID resource_state;
  jfieldID state_handle;
};
const Known& known();

// A static object of this type adds native methods to a Java class.
struct Natives {
  struct Method {
    const char* name;
    std::string signature;
    void* function;
  };
  Natives(const char* class_name, std::initializer_list<Method> methods);
};

}  // namespace moxie::jni
