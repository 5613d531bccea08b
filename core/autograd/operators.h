// Eager calls that go on the tape when the thread is recording.
#pragma once

#include "autograd/tape.h"
#include "ops/eager.h"

namespace moxie::autograd {

// The primitives that were applied to arrays, with the Values that their gradient rules need.
class RecordedCall : public Call {
 public:
  // `owner` keeps alive what the rules refer to. `name` is for errors, and lasts for ever.
  RecordedCall(Recording recording, std::shared_ptr<const void> owner, std::string_view name)
      : recording_(std::move(recording)), owner_(std::move(owner)), name_(name) {}

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const BackwardOptions& options) final;

 private:
  std::vector<Tracked> differentiate(std::span<const Tracked> gradients,
                                     const std::vector<bool>& needed,
                                     const BackwardOptions& options) const;

  Recording recording_;
  std::shared_ptr<const void> owner_;
  std::string_view name_;
};

// As moxie::invoke, in the thread's mode. A destination's origin changes only if it is recorded.
void invoke(const OperationPtr& operation, std::span<const Tracked> inputs,
            std::vector<Tracked>& outputs);

// `view` must be a slice or reshape of `whole`. Gives it its place on the tape.
Tracked track_view(const Tracked& whole, const Array& view);

}  // namespace moxie::autograd
