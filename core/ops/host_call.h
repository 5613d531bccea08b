// The primitive that runs the host's own code: custom operators and monitors.
#pragma once

#include "array/array.h"
#include "backend/primitives.h"

namespace moxie {

// It has no kernel. It runs on the thread that called into the library, outside the engine, so it
// may call operators and wait for arrays. Its operands are row-major, and may be empty.
struct HostCall : Primitive {
  // What some calls keep between them, such as the forward and backward pass of one node. Eager
  // calls use the site itself; each executor has one of its own in the place of each.
  using Site = std::shared_ptr<void>;

  std::shared_ptr<Site> site;  // null for the one that holds an executor's monitor
  bool is_forward = true;      // then it runs whether or not its outputs are used
  bool is_urgent = false;      // then it runs as soon as its inputs are known

  // An input that is a bound array, or a call's own operand, is that very array.
  virtual void run(Site& state, const Device& device, std::span<const Array> inputs,
                   std::span<const Array> outputs) const = 0;
  std::string describe() const final { return "host call"; }
};

inline bool must_run(const Primitive& primitive) {
  const auto* call = primitive.as<HostCall>();
  return call && call->is_forward;
}

}  // namespace moxie
