// Operators that are written in Java. CustomOperatorBridge is the other end of these callbacks.
#include <algorithm>

#include "conversions.h"

namespace moxie::jni {
namespace {

// A Java object behind an MXCallbackList, whose first callback deletes it.
struct Peer {
  template <class... Functions>
  static void give(MXCallbackList* list, jobject object, Functions... functions) {
    const auto erase = [](auto function) {
      return reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(function));
    };
    auto* peer = new Peer{env()->NewGlobalRef(object), {erase(destroy), erase(functions)...}};
    peer->contexts.assign(peer->callbacks.size(), peer);
    *list = {static_cast<int>(peer->callbacks.size()), peer->callbacks.data(),
             peer->contexts.data()};
  }

  static int destroy(void* state) {
    env()->DeleteGlobalRef(of(state));
    delete static_cast<Peer*>(state);
    return 1;
  }

  static jobject of(void* state) { return static_cast<Peer*>(state)->object; }

  jobject object;
  std::vector<int (*)()> callbacks;
  std::vector<void*> contexts;
};

// What the callbacks point the library to, which it copies at once.
thread_local Strings kept_names;
thread_local std::vector<char*> kept_pointers;
thread_local std::vector<Ints> kept_shapes;

template <class Extent>
Shapes shapes_from(int count, const int* ranks, Extent** extents) {
  Shapes shapes;
  for (int i = 0; i < count; ++i)
    shapes.emplace_back(extents[i], extents[i] + std::max(ranks[i], 0));
  return shapes;
}

template <int kWhich>
int list_names(char*** names, void* state) {
  return in_callback([&] {
    kept_names = call<Strings>(Peer::of(state), "names", kWhich);
    kept_pointers.clear();
    for (std::string& name : kept_names) kept_pointers.push_back(name.data());
    kept_pointers.push_back(nullptr);
    *names = kept_pointers.data();
  });
}

int infer_shapes(int count, int* ranks, int** extents, void* state) {
  return in_callback([&] {
    const auto shapes = call<Shapes>(Peer::of(state), "shapes", shapes_from(count, ranks, extents));
    kept_shapes.resize(count);
    for (int i = 0; i < count; ++i) {
      kept_shapes[i].assign(shapes.at(i).begin(), shapes.at(i).end());
      ranks[i] = static_cast<int>(kept_shapes[i].size());
      extents[i] = kept_shapes[i].data();
    }
  });
}

int infer_types(int count, int* dtypes, void* state) {
  return in_callback([&] {
    const auto found = call<Ints>(Peer::of(state), "types", Ints(dtypes, dtypes + count));
    for (int i = 0; i < count; ++i) dtypes[i] = found.at(i);
  });
}

int declare_dependencies(const int* heads, const int* /*inputs*/, const int* /*outputs*/,
                         int* count, int** needed, void* state) {
  return in_callback([&] {
    *count = call<Ints>(Peer::of(state), "headCount").at(0);
    *needed = const_cast<int*>(heads);
  });
}

template <bool kIsForward>
int run(int count, void** arrays, int* tags, const int* /*requests*/, int is_training,
        void* state) {
  return in_callback([&] {
    call(Peer::of(state), "run", kIsForward, NewHandles(arrays, arrays + count),
         Ints(tags, tags + count), is_training != 0);
  });
}

int create_kernel(const char* context, int count, unsigned** extents, const int* ranks,
                  const int* dtypes, MXCallbackList* list, void* state) {
  return in_callback([&] {
    Peer::give(list,
               call<jobject>(Peer::of(state), "kernel", std::string(context),
                             shapes_from(count, ranks, extents), Ints(dtypes, dtypes + count)),
               run<true>, run<false>);
  });
}

jobject registry = nullptr;

int create_operator(const char* type, int count, const char** keys, const char** values,
                    MXCallbackList* list) {
  return in_callback([&] {
    Peer::give(list,
               call<jobject>(registry, "create", std::string(type), Strings(keys, keys + count),
                             Strings(values, values + count)),
               list_names<0>, list_names<1>, list_names<2>, infer_shapes, declare_dependencies,
               create_kernel, infer_types);
  });
}

const Natives natives(kNative,
                      {
                          method("customSetRegistry",
                                 [](jobject object) { registry = env()->NewGlobalRef(object); }),
                          method("customRegister",
                                 [](const std::string& type) {
                                   check(MXCustomOpRegister(type.c_str(), create_operator));
                                 }),
                      });

}  // namespace
}  // namespace moxie::jni
