// The library as a whole, and the modes of autograd.
#pragma once

#include <moxie/cpp/options.h>

namespace moxie::inline v1 {

inline std::string version() { return detail::ask<const char*>(MoxieGetVersion); }
/// After this, a run repeats bit for bit at the same thread count and instruction set.
inline void seed(int value) { detail::check(MXRandomSeed(value)); }
/// The number of cores that the whole process may use.
inline void set_thread_count(int count) { detail::check(MXSetNumOMPThreads(count)); }
inline void wait_all() { detail::check(MXNDArrayWaitAll()); }

/// Calls `body`, writes a trace that Perfetto opens, and gives tables of time and memory.
template <class Body>
std::string profile(const std::string& trace_path, Body&& body) {
  const char* const key = "filename";
  const char* text = detail::c_string(trace_path);
  detail::check(MXSetProfilerConfig(1, &key, &text));
  detail::check(MXAggregateProfileStatsPrint(&text, 1));
  detail::check(MXSetProfilerState(1));
  try {
    body();
  } catch (...) {
    MXDumpProfile(1);
    throw;
  }
  detail::check(MXDumpProfile(1));
  detail::check(MXAggregateProfileStatsPrint(&text, 1));
  return text;
}

/// The modes of the calling thread.
struct Modes {
  bool recording = true;  ///< Operators are remembered for `Array::backward`.
  bool training = true;   ///< Dropout and batch normalization act as in training.
};

/// Sets the modes for as long as it lives.
class [[nodiscard]] AutogradScope {
 public:
  explicit AutogradScope(Modes modes = {})
      : was_recording_(detail::ask<int>(MXAutogradSetIsRecording, modes.recording)),
        was_training_(detail::ask<int>(MXAutogradSetIsTraining, modes.training)) {}
  AutogradScope(const AutogradScope&) = delete;
  AutogradScope& operator=(const AutogradScope&) = delete;
  ~AutogradScope() {
    MXAutogradSetIsRecording(was_recording_, &was_recording_);
    MXAutogradSetIsTraining(was_training_, &was_training_);
  }

 private:
  int was_recording_;
  int was_training_;
};

/// Calls `body` while recording and training, and gives its result.
template <class Body>
auto record(Body&& body) {
  const AutogradScope scope;
  return body();
}

}  // namespace moxie::inline v1
