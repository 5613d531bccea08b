// For a body that is a composite, but has a primitive of its own on some devices.
#pragma once

#include "ops/value.h"

namespace moxie {

// A tracer whose work is going to be compiled, perhaps in mixed precision.
class CompilingTracer : public Tracer {
 public:
  explicit CompilingTracer(bool is_training, const Device& device = {},
                           DType precision = DType::kFloat32)
      : Tracer(is_training), device_(device), precision_(precision) {}

  Device device() const final { return device_; }
  DType precision() const { return precision_; }

 private:
  Device device_;
  DType precision_;
};

// The dtype that the current tracer's kernels may find an activation in.
DType storage_type(const Value& activation);

// The type of a record: what a kernel leaves for that of its gradient. The back end replaces the
// shape by that which it needs, so a record must go straight from the one primitive to the other.
inline TensorType record_type() { return {{1}, DType::kUInt8}; }

// The gradient of a primitive whose first outputs are those of `composite`. It is `rule`, unless it
// is itself being differentiated: then it is that of the composite, which is computed again.
GradientRule first_order_only(GradientRule rule, std::function<Values(const Values&)> composite);

}  // namespace moxie
