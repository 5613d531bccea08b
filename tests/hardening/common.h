#pragma once

#include <cstdlib>

#include "abi/common.h"
#include "support/training.h"

namespace test {

// `make test-long` sets MOXIE_TEST_LONG.
inline int64_t short_or_long(int64_t in_short_run, int64_t in_long_run) {
  return std::getenv("MOXIE_TEST_LONG") ? in_long_run : in_short_run;
}

// Makes this thread record while it lives.
struct Recording {
  Recording() { MXAutogradSetIsRecording(1, &previous); }
  Recording(const Recording&) = delete;
  ~Recording() { MXAutogradSetIsRecording(previous, &previous); }
  int previous = 0;
};

// Returns the array that receives the gradient.
inline Array attach_gradient(const Array& variable) {
  const Array gradient = Array::filled(variable.shape(), 0);
  void* handles[] = {variable.get(), gradient.get()};
  uint32_t request = kWriteGradient;
  ok(MXAutogradMarkVariables(1, handles, &request, handles + 1));
  return gradient;
}

inline void backward(const Array& head, bool create_graph = false) {
  void* handle = head.get();
  ok(MXAutogradBackwardEx(1, &handle, nullptr, 0, nullptr, create_graph, create_graph, 1, nullptr,
                          nullptr));
}

inline Array call_cached(const Symbol& symbol, const Arrays& inputs) {
  const auto cached = make<Handle<MXFreeCachedOp>>(MXCreateCachedOp, symbol.get());
  int count = 0;
  void** outputs = nullptr;
  ok(MXInvokeCachedOp(cached.get(), int(inputs.size()), handles_of(inputs).data(), &count,
                      &outputs));
  return adopt<Array>(outputs, count)[0];
}

}  // namespace test
