// For small arrays, finding a call's kernels takes far longer than running them. So a call that
// keeps coming with the same attributes and types runs the kernels that it ran before.
#pragma once

#include "ops/eager_tracer.h"
#include "ops/operation.h"

namespace moxie {

class EagerPlan;

// One call's look into the plans that are kept.
class PlanLookup {
 public:
  // `destinations` are the outputs as `invoke` is given them. All must outlive this.
  PlanLookup(const Operation& operation, std::span<const Array> inputs,
             std::span<const Array> destinations, bool is_training);

  // New arrays; or none, if there is no plan or the inputs are in use.
  std::vector<Array> replay() const;
  // Whether the call has been seen before, and so a plan for it is likely to be used.
  bool wants_plan() const { return is_repeated_ && !plan_; }
  // Makes a plan, if the transcript is all that there was to the results.
  void keep(const EagerTracer::Transcript& transcript, std::span<const Array> results) const;

 private:
  const Operation& operation_;
  std::span<const Array> inputs_;
  std::span<const Array> destinations_;
  int64_t modes_;
  uint64_t hash_ = 0;
  bool is_repeated_ = false;
  std::shared_ptr<const EagerPlan> plan_;
};

}  // namespace moxie
