#include "runtime.h"

#include <utility>
#include <vector>

#include "conversions.h"

namespace moxie::jni {
namespace {

JavaVM* machine = nullptr;
Known looked_up;
thread_local jobject thrown_in_callback = nullptr;

std::vector<std::pair<const char*, Natives::Method>>& all_natives() {
  static std::vector<std::pair<const char*, Natives::Method>> natives;
  return natives;
}

template <class T>
T checked(T result) {
  check_pending();
  return result;
}

jclass find_class(const char* name) { return checked(env()->FindClass(name)); }

template <class T>
T for_ever(T object) {
  return static_cast<T>(env()->NewGlobalRef(object));
}

void look_up() {
  JNIEnv& jvm = *env();
  Known& k = looked_up;
  k.object = for_ever(find_class("java/lang/Object"));
  k.string = for_ever(find_class("java/lang/String"));
  k.longs = for_ever(find_class("[J"));
  jclass charsets = find_class("java/nio/charset/StandardCharsets");
  jfieldID utf8 = checked(jvm.GetStaticFieldID(charsets, "UTF_8", "Ljava/nio/charset/Charset;"));
  k.utf8 = for_ever(jvm.GetStaticObjectField(charsets, utf8));
  k.string_from_bytes =
      checked(jvm.GetMethodID(k.string, "<init>", "([BLjava/nio/charset/Charset;)V"));
  k.string_to_bytes =
      checked(jvm.GetMethodID(k.string, "getBytes", "(Ljava/nio/charset/Charset;)[B"));
  k.resource_state = checked(jvm.GetFieldID(find_class("ai/moxie/javaapi/NativeResource"), "state",
                                            "Lai/moxie/javaapi/NativeResource$State;"));
  k.state_handle =
      checked(jvm.GetFieldID(find_class("ai/moxie/javaapi/NativeResource$State"), "handle", "J"));
}

void register_natives() {
  for (auto& [class_name, method] : all_natives()) {
    const JNINativeMethod entry{const_cast<char*>(method.name), method.signature.data(),
                                method.function};
    jclass owner = find_class(class_name);
    checked(env()->RegisterNatives(owner, &entry, 1));
    env()->DeleteLocalRef(owner);
  }
}

}  // namespace

JNIEnv* env() {
  void* found = nullptr;
  if (machine->GetEnv(&found, JNI_VERSION_10) == JNI_EDETACHED) {
    machine->AttachCurrentThreadAsDaemon(&found, nullptr);
  }
  return static_cast<JNIEnv*>(found);
}

const Known& known() { return looked_up; }

void raise(const char* class_name, const std::string& message) {
  jclass type = find_class(class_name);
  jmethodID make = checked(env()->GetMethodID(type, "<init>", "(Ljava/lang/String;)V"));
  jobject error = checked(env()->NewObject(type, make, Java<std::string>::to(message)));
  env()->Throw(static_cast<jthrowable>(error));
  throw Pending{};
}

void check(int status) {
  if (jobject error = std::exchange(thrown_in_callback, nullptr)) {
    env()->Throw(static_cast<jthrowable>(error));
    env()->DeleteGlobalRef(error);
    throw Pending{};
  }
  if (status != 0) raise("ai/moxie/javaapi/MoxieException", MXGetLastError());
}

void translate_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    env()->ThrowNew(env()->FindClass("java/lang/OutOfMemoryError"), error.what());
  } catch (const Pending&) {
    return;
  }
}

bool in_callback(const std::function<void()>& body) {
  if (thrown_in_callback) return false;
  // A long call, such as a fit, would otherwise collect the references of all its callbacks.
  const bool has_frame = env()->PushLocalFrame(32) == JNI_OK;
  try {
    if (has_frame) body();
  } catch (...) {
    translate_exception();
  }
  if (jthrowable error = env()->ExceptionOccurred()) {
    env()->ExceptionClear();
    thrown_in_callback = env()->NewGlobalRef(error);
  }
  if (has_frame) env()->PopLocalFrame(nullptr);
  return !thrown_in_callback;
}

Natives::Natives(const char* class_name, std::initializer_list<Method> methods) {
  for (const Method& method : methods) all_natives().emplace_back(class_name, method);
}

}  // namespace moxie::jni

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* machine, void* /*reserved*/) {
  moxie::jni::machine = machine;
  try {
    moxie::jni::look_up();
    moxie::jni::register_natives();
  } catch (...) {
    moxie::jni::translate_exception();
  }
  return JNI_VERSION_10;
}
