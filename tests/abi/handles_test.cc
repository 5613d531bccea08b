#include <moxie/moxie.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "abi/common.h"

using namespace test;

// tests/hardening/test_misuse.py does this to every function.
TEST_CASE("a bad handle's error says what was expected and what was found") {
  void* const freed = Array::none().get();
  const Symbol symbol = Symbol::variable("x");
  int local = 0;
  const std::pair<void*, std::string> bad_handles[] = {{nullptr, "null"},
                                                       {freed, "one that has been freed"},
                                                       {&local, "0x"},
                                                       {symbol.get(), "a Symbol handle"},
                                                       {operator_named("relu"), "an operator"}};
  for (const auto& [handle, found] : bad_handles) {
    CHECK_THAT(
        error_of(MXNDArrayWaitToRead(handle)),
        StartsWith("MXNetError: MXNDArrayWaitToRead: expected an NDArray handle, found " + found));
  }
}

TEST_CASE("functions of missing features say so") {
  const Array array = Array::none();
  CHECK_THAT(error_of(MXSymbolGrad(array.get(), 0, nullptr, nullptr)),
             StartsWith("NotImplementedError: MXSymbolGrad"));
  CHECK_THAT(error_of(MXLoadTVMOp("library.so")), StartsWith("NotImplementedError"));
}

TEST_CASE("a freed handle does not come back to life when its slot is reused") {
  void* const freed = Array::filled({1}, 1).get();
  const Array next = Array::filled({1}, 2);
  CHECK(next.get() != freed);
  CHECK_THAT(error_of(MXNDArrayFree(freed)), ContainsSubstring("freed"));
  CHECK(next.values() == Floats{2});
}

TEST_CASE("a null result pointer is an error that leaks no handle") {
  const Array array = Array::filled({2}, 1);
  const Executor executor = Executor::simple_bind(dense_layer(), {{"data", {1, 2}}});
  const int64_t before = live_handles();
  void** handles = nullptr;
  for (const int status : {MXNDArrayCreateNone(nullptr), MXNDArrayAt(array.get(), 0, nullptr),
                           MXSymbolCreateVariable("x", nullptr), MXGetVersion(nullptr),
                           MXExecutorOutputs(executor.get(), nullptr, &handles)}) {
    CHECK(status == -1);
  }
  CHECK_THAT(MXGetLastError(),
             ContainsSubstring("MXExecutorOutputs: expected a pointer for 'out_size'"));
  CHECK(live_handles() == before);
}

TEST_CASE("a handle may be freed while another thread uses it") {
  for (int round = 0; round < 50; ++round) {
    const Array array = Array::filled({1000}, 7);
    void* const handle = make<void*>(MXShallowCopyNDArray, array.get());
    std::atomic<bool> has_started = false;
    Floats values(1000);
    std::string error;
    std::thread user([&] {
      while (MXNDArraySyncCopyToCPU(handle, values.data(), values.size()) == 0) has_started = true;
      error = MXGetLastError();
    });
    while (!has_started) std::this_thread::yield();
    CHECK(MXNDArrayFree(handle) == 0);
    user.join();
    CHECK(values.back() == 7);
    CHECK_THAT(error, ContainsSubstring("freed"));
  }
}
