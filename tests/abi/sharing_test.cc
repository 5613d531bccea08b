#include <dlpack/dlpack.h>
#include <fcntl.h>
#include <unistd.h>

#include "abi/common.h"

using namespace test;

TEST_CASE("shared memory lasts as long as any array on it", "[sharing]") {
  Array first = Array::of({2, 2}, {1, 2, 3, 4});
  int process = 0;
  int descriptor = -1;
  ok(MXNDArrayGetSharedMemHandle(first.get(), &process, &descriptor));
  const int duplicate = dup(descriptor);
  const auto open = [&](int extent) {
    return make<Array>(MXNDArrayCreateFromSharedMemEx, process, duplicate, &extent, 1, kFloat32);
  };
  CHECK_THROWS_WITH(open(5), ContainsSubstring("expected 20 bytes for float32 (5,), found 16"));
  Array second = open(4);
  invoke("negative", {first}, {}, {first});
  first = {};
  CHECK(fcntl(descriptor, F_GETFD) == -1);
  CHECK(second.values() == Floats{-1, -2, -3, -4});
  second = {};
  CHECK_THROWS_WITH(open(4), ContainsSubstring("Bad file descriptor"));
}

TEST_CASE("a DLPack tensor is borrowed only if it can be an array", "[sharing]") {
  Floats numbers = {0, 1, 2, 3, 4};
  int64_t shape[] = {2, 2};
  int64_t strides[] = {1, 2};
  int deletions = 0;
  DLManagedTensor tensor{
      {numbers.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, sizeof(float)},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  const auto borrow = [&] { return make<Array>(MXNDArrayFromDLPack, &tensor); };
  CHECK_THROWS_WITH(borrow(), ContainsSubstring("row-major"));
  std::swap(strides[0], strides[1]);
  tensor.dl_tensor.dtype.code = kDLComplex;
  CHECK_THROWS_WITH(borrow(), ContainsSubstring("DLPack type"));
  tensor.dl_tensor.dtype.code = kDLFloat;

  Array array = borrow();
  invoke("square", {array}, {}, {array});
  void* const exported = make<void*>(MXNDArrayToDLPack, array.get());
  CHECK(numbers == Floats{0, 1, 4, 9, 16});
  array = {};
  CHECK(static_cast<DLManagedTensor*>(exported)->dl_tensor.data == &numbers[1]);
  CHECK(deletions == 0);
  ok(MXNDArrayCallDLPackDeleter(exported));
  CHECK(deletions == 1);
}
