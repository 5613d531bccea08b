// The hook through which Programs report the time of each kernel, and eager calls their own.
#pragma once

#include <string_view>

namespace moxie {

struct KernelEvent {
  std::string_view node;  // the name of the graph node that the kernel computes (the last of them)
  std::string_view kernel;  // the implementation, such as "winograd 4x4"
  double seconds;
  double flops;  // of the mathematical definition; 0 for kernels that only move or map data
};

class ProfileSink {
 public:
  virtual ~ProfileSink() = default;
  // Called on whichever thread ran the kernel.
  virtual void record(const KernelEvent& event) = 0;
  // The time until an eager call returned.
  virtual void record_call(std::string_view /*name*/, double /*seconds*/) {}
};

// Null turns profiling off. A sink must live for the rest of the process.
void set_profile_sink(ProfileSink* sink);
ProfileSink* profile_sink();

}  // namespace moxie
